package idioms

import (
	"testing"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/kernel"
)

type mixed struct {
	small  int8
	odd    bool
	half   int16
	single float32
	double float64
	last   [3]uint8
}

// An offer has a value of each kind that a lane shuffles.
type offer struct {
	mixed   mixed
	complex complex64
	odd     bool
	vector  [3]float32
	large   [35]int16
	nothing struct{}
	partial [2]int64
}

func offerOf(lane int) (o offer) {
	x := float32(lane) / 3
	o.mixed = mixed{int8(-lane), lane%2 == 1, int16(-300 * lane), -x, float64(lane) / 7, [3]uint8{1, uint8(lane), 255}}
	o.complex = complex(x, -1)
	o.odd = lane%2 == 1
	o.vector = [3]float32{x, 2, -x}
	o.large[lane%35] = int16(lane)
	o.partial = [2]int64{int64(lane), -int64(lane)}
	return o
}

//braid:kernel
func shuffles(t kernel.Thread, out []offer) {
	own := offerOf(t.Rank())
	got := offer{
		mixed:   kernel.ShuffleXor(t, own.mixed, 5),
		complex: kernel.ShuffleUp(t, own.complex, 2),
		odd:     kernel.ShuffleDown(t, own.odd, 1),
		vector:  kernel.Shuffle(t, own.vector, 7),
		large:   kernel.ShuffleDown(t, own.large, 3),
		nothing: kernel.Shuffle(t, own.nothing, 0),
	}
	if t.Lane()%3 != 0 {
		got.partial = kernel.ShuffleDown(t, own.partial, 1)
	}
	out[t.Rank()] = got
}

func TestShufflesOfAnyPlainValue(t *testing.T) {
	const threads = 41
	want := Sequence(threads, func(me int) offer {
		lane := me % kernel.WarpSize
		from := func(other int) offer {
			if other < 0 || other >= kernel.WarpSize || me-lane+other >= threads {
				return offerOf(me)
			}
			return offerOf(me - lane + other)
		}
		o := offer{mixed: from(lane ^ 5).mixed, complex: from(lane - 2).complex, odd: from(lane + 1).odd, vector: from(7).vector, large: from(lane + 3).large}
		switch lane % 3 {
		case 1:
			o.partial = from(lane + 1).partial
		case 2: // the next lane does not take part
			o.partial = from(lane).partial
		}
		return o
	})
	Each(t, func(t *testing.T, dev *braid.Device) {
		out := Zeros[offer](t, dev, threads)
		OK(t, Run(t, dev, shufflesOp(braid.Blocks(1).Threads(threads), out)))
		Holds(t, dev, out, want...)
	})
}
