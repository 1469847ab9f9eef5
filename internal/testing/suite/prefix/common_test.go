package prefix

import (
	"errors"
	"strings"
	"testing"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/kernel"
)

//braid:kernel
func bump(i kernel.Index, x []int32) { x[i]++ }

//braid:kernel
func set(i kernel.Index, x []int32, v int32) { x[i] = v }

//braid:kernel
func assign(i kernel.Index, dst, src []int32) { dst[i] = src[i] }

//braid:kernel
func bumpCell(i, j, k kernel.Index, x kernel.Vol[int32]) { x.Set(i, j, k, x.At(i, j, k)+1) }

//braid:kernel
func total(i kernel.Index, x []int32, sum *kernel.Sum[int]) { sum.Add(int(x[i])) }

//braid:kernel
func grow(count *int, by int) { *count += by }

// manyPasses is enough for a loop to become persistent.
const manyPasses = 9

// one returns an array of one element.
func one[T any](t *testing.T, dev *braid.Device, v T) *braid.Array[T] {
	t.Helper()
	return Array(t, dev, []T{v})
}

// ones returns n elements that are 1 from lo up to hi, and otherwise 0.
func ones(n, lo, hi int) []int32 {
	return Sequence(n, func(i int) int32 {
		if lo <= i && i < hi {
			return 1
		}
		return 0
	})
}

// runGraph runs ops as one graph, which the optimiser sees as a whole.
func runGraph(t *testing.T, dev *braid.Device, ops ...braid.Op) error {
	t.Helper()
	return Launch(t, dev, Instantiate(t, GraphOf(dev, ops...)), 1)
}

// explains checks that the optimiser, if it is on, says each text about some ops.
func explains(t *testing.T, dev *braid.Device, op braid.Op, texts ...string) {
	t.Helper()
	got := Explain(t, dev, op)
	for _, text := range texts {
		if Optimising() && !strings.Contains(got, text) {
			t.Errorf("the explanation lacks %q:\n%s", text, got)
		}
	}
}

// persists checks that a loop becomes one kernel, on a device that can do that.
func persists(t *testing.T, dev *braid.Device, loop braid.Op) {
	t.Helper()
	if RunsIR(dev) {
		explains(t, dev, loop, "persistent:")
	}
}

// faults returns the fault in err, whose text must mention each of some others.
func faults(t *testing.T, err error, texts ...string) braid.Fault {
	t.Helper()
	fault, ok := errors.AsType[*braid.Fault](err)
	if !ok {
		t.Fatalf("got error %v, want a fault", err)
	}
	Fails(t, err, fault, texts...)
	return *fault
}
