package idioms

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/internal/compile/ir"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
)

// A constructor is that of a kernel which maps in[i] to out[i].
type constructor[In, Out any] = func(r braid.Range, in *braid.Array[In], out *braid.Array[Out]) braid.Op

// agree checks that a kernel does on each device what it does when called, and returns its IR.
func agree[In any, Out comparable](t *testing.T, in []In, native func(i int, in []In, out []Out), op constructor[In, Out]) *ir.Kernel {
	t.Helper()
	want, scratch := make([]Out, len(in)), slices.Clone(in)
	for i := range in {
		native(i, scratch, want)
	}
	Each(t, func(t *testing.T, dev *braid.Device) {
		out := Zeros[Out](t, dev, len(in))
		OK(t, Run(t, dev, op(out.Range(), Array(t, dev, in), out)))
		Holds(t, dev, out, want...)
	})
	return irOf(t, op(braid.Span(0, 1), braid.Temp[In](1), braid.Temp[Out](1)))
}

func irOf(t *testing.T, op braid.Op) *ir.Kernel { return Distinct(t, op).Code.IR }

// costs checks a kernel's local memory, and that it has too few instructions to handle a large array part by part.
func costs(t *testing.T, k *ir.Kernel, localBytes int) {
	t.Helper()
	const fewInstructions = 250
	if got := k.BytesOf(ir.Local); got != localBytes || k.Values > fewInstructions {
		t.Errorf("%s has %d bytes of local memory and %d instructions, want %d and few:\n%v", k.Name, got, k.Values, localBytes, k)
	}
}

// faults checks that an error is a fault with some words.
func faults(t *testing.T, err error, words string) {
	t.Helper()
	if fault, ok := errors.AsType[*braid.Fault](err); !ok || !strings.Contains(fault.Error(), words) {
		t.Errorf("got error %v, want a fault that says %q", err, words)
	}
}

// draws returns the same n random values each time.
func draws[T any](n int, draw func(*rand.Rand) T) []T {
	r := rand.New(rand.NewPCG(14, uint64(n)))
	return Sequence(n, func(int) T { return draw(r) })
}

func upTo(n int) []int { return Sequence(n, func(i int) int { return i }) }
