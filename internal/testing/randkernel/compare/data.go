package compare

// This file makes the arrays that kernels read and write.

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/internal/testing/devicetest"
)

// The extents of the arrays, which the generator aims its indices at.
const (
	PadA    = 4 // how much longer a is than out
	LenB    = 256
	LenC    = 61
	LenF    = 32
	RowsM   = 7
	ColsM   = 13
	ColsOwn = 6

	MaxOut = 310_000 // the most elements that a launch may write to out
)

// inputs are the arrays that all launches on a device share.
type inputs struct {
	dev *braid.Device
	a   *braid.Array[int64]
	b   *braid.Array[uint8]
	c   *braid.Array[int32]
	f   *braid.Array[float64]
	m   *braid.Array[int16]
	in  *braid.Array[Record]
	arg Record
}

// edgeFloats are the values at which arithmetic and conversions most often go wrong.
var edgeFloats = []float64{
	math.NaN(), math.Inf(1), math.Inf(-1), 0, math.Copysign(0, -1), 5e-324, -1e-40, math.MaxFloat64,
	math.MaxFloat32, 0.5, -1.5, 2.5, 1<<24 + 1, 1 << 31, -1 << 63, 1 << 53,
}

// integers returns a mix of random bits, small numbers and neighbours of powers of two.
func integers[T int16 | int32 | int64](rng *rand.Rand, n int) []T {
	return devicetest.Sequence(n, func(int) T {
		near := T(rng.IntN(3) - 1)
		switch rng.IntN(4) {
		case 0:
			return T(rng.IntN(70) - 4)
		case 1:
			width := 8 << rng.IntN(4)
			return T(1)<<(width-rng.IntN(2)) + near
		}
		return T(rng.Uint64())
	})
}

// newInputs makes the inputs on a device. They depend only on the seed.
func newInputs(t *testing.T, dev *braid.Device, seed uint64) *inputs {
	rng := rand.New(rand.NewPCG(seed, 0))
	floats := devicetest.Sequence(LenF, func(int) float64 { return math.Ldexp(rng.Float64()-0.5, rng.IntN(24)-4) })
	for i, v := range edgeFloats {
		floats[2*i] = v
	}
	// The matrix is a view, so that its rows have gaps between them.
	framed := devicetest.Array(t, dev, integers[int16](rng, (RowsM+2)*(ColsM+2)), RowsM+2, ColsM+2)
	everyByte := devicetest.Sequence(LenB, func(i int) uint8 { return uint8(i*167 + 13) })
	return &inputs{
		dev: dev,
		a:   devicetest.Array(t, dev, integers[int64](rng, MaxOut+PadA)),
		b:   devicetest.Array(t, dev, everyByte),
		c:   devicetest.Array(t, dev, integers[int32](rng, LenC)),
		f:   devicetest.Array(t, dev, floats),
		m:   framed.View(framed.Range().Inner(1)),
		in:  devicetest.Array(t, dev, devicetest.Sequence(LenIn, func(int) Record { return newRecord(rng) })),
		arg: newRecord(rng),
	}
}

// outputs are the arrays that one launch writes.
type outputs struct {
	out, total output[uint64]
	own        output[uint16]
	tallies    output[Tally]
	records    output[Record] // has no array unless the kernel has a RecordOp
}

// newOutputs makes the outputs for a launch of k that may write so many rows.
func newOutputs(t *testing.T, dev *braid.Device, k Kernel, rows int) outputs {
	o := outputs{
		out:     newOutput[uint64](t, dev, rows),
		own:     newOutput[uint16](t, dev, rows, ColsOwn),
		total:   newOutput[uint64](t, dev, 1),
		tallies: newTallies(t, dev),
	}
	if k.RecordOp != nil {
		o.records = newOutput[Record](t, dev, rows)
	}
	return o
}

// downloads returns the ops that copy the outputs to the host.
func (o outputs) downloads() []braid.Op {
	ops := []braid.Op{o.out.download(), o.own.download(), o.total.download(), o.tallies.download()}
	if o.records.array != nil {
		ops = append(ops, o.records.download())
	}
	return ops
}

// difference describes the first downloaded element that is not as in want. It is empty if there is none.
func (o outputs) difference(want outputs) string {
	return cmp.Or(
		o.out.difference("out", want.out),
		o.own.difference("own", want.own),
		o.records.difference("res", want.records),
		spelled(o.tallies).difference("tallies", spelled(want.tallies)),
		o.total.difference("total", want.total))
}

// An output is an array and the slice that it is downloaded to.
type output[T comparable] struct {
	array *braid.Array[T]
	host  []T
}

func newOutput[T comparable](t *testing.T, dev *braid.Device, extents ...int) output[T] {
	a := devicetest.Zeros[T](t, dev, extents...)
	t.Cleanup(func() { devicetest.OK(t, a.Close()) })
	return output[T]{array: a, host: make([]T, a.Len())}
}

func (o output[T]) download() braid.Op { return braid.Download(o.host, o.array) }

// difference describes the first element that is not as in want. It is empty if there is none.
func (o output[T]) difference(name string, want output[T]) string {
	for i, v := range o.host {
		if v != want.host[i] {
			return fmt.Sprintf("element %d of %s is %#v, want %#v", i, name, v, want.host[i])
		}
	}
	return ""
}
