package language

import (
	"errors"
	"math"
	"math/rand/v2"
	"path"
	"slices"
	"testing"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
)

// agree checks that a kernel which maps in[i] to out[i] does on each device what it does when called.
func agree[In any, Out comparable](t *testing.T, in []In,
	native func(i int, in []In, out []Out),
	op func(braid.Range, *braid.Array[In], *braid.Array[Out]) braid.Op,
) {
	t.Helper()
	want, scratch := make([]Out, len(in)), slices.Clone(in)
	for i := range in {
		native(i, scratch, want)
	}
	Each(t, func(t *testing.T, dev *braid.Device) {
		out := Zeros[Out](t, dev, len(in))
		OK(t, Run(t, dev, op(out.Range(), Array(t, dev, in), out)))
		for i, got := range Get(t, dev, out) {
			if got != want[i] {
				t.Fatalf("input %d, %v, gives\n%v, want\n%v", i, in[i], got, want[i])
			}
		}
	})
}

// draws returns the same n random values each time.
func draws[T any](n int, draw func(*rand.Rand) T) []T {
	r := rand.New(rand.NewPCG(4, uint64(n)))
	return Sequence(n, func(int) T { return draw(r) })
}

func upTo(n int) []int { return Sequence(n, func(i int) int { return i }) }

// runsGo reports whether a subtest of [Each] has the device that calls kernels rather than compiling them.
func runsGo(t *testing.T) bool { return path.Base(t.Name()) == "cpu" }

func faultOf(t *testing.T, err error) *braid.Fault {
	t.Helper()
	fault, ok := errors.AsType[*braid.Fault](err)
	if !ok {
		t.Fatalf("got error %v, want a fault", err)
	}
	return fault
}

func count(b bool) int {
	if b {
		return 1
	}
	return 0
}

// bitsOf makes all NaNs alike.
func bitsOf(x float64) uint64 {
	if math.IsNaN(x) {
		return math.MaxUint64
	}
	return math.Float64bits(x)
}
