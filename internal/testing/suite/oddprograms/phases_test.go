package oddprograms

import (
	"testing"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/kernel"
)

//braid:kernel
func leastOnce(x []int, at int, least *kernel.Min[int]) { least.Add(x[at]&0xff + 1) }

// In every other pass the target is in a buffer that the program, as it was written, never reduces into.
func TestAKernelThatRunsOnceReducesIntoAGridThatRotates(t *testing.T) {
	t.Setenv("BRAID_OPT", "1")
	resultsOn := func(t *testing.T, dev *braid.Device) []int {
		const n = 1 << 16
		a, next := Array(t, dev, Sequence(n, func(i int) int { return i })), Zeros[int](t, dev, n)
		other, inner := Array(t, dev, Sequence(n, func(i int) int { return i })), braid.Span(1, n-1)
		OK(t, asExecutable(t, dev, []braid.Op{braid.Repeat(9,
			mixOp(other.Range(), other, 1),
			leastOnceOp(other, 5, a.View(braid.Span(0, 1))),
			smoothOp(inner, next, a),
			braid.Copy(a.View(inner), next.View(inner)))}))
		return Get(t, dev, a)
	}
	want := resultsOn(t, plainCPU(t))
	Real(t, func(t *testing.T, dev *braid.Device) { Equal(t, resultsOn(t, dev), want) })
}

// A grid trades buffers with a reshaped vector, in which its columns seem to overlap.
// The fills must have the same order in both phases, which share their values.
func TestFillsKeepTheirValuesInEveryPhase(t *testing.T) {
	t.Setenv("BRAID_OPT", "1")
	resultsOn := func(t *testing.T, dev *braid.Device) []int {
		const n = 8
		a, other := Array(t, dev, Sequence(n*n, func(i int) int { return i }), n, n), Zeros[int](t, dev, n, n)
		next := braid.Temp[int](n*n).Reshape(n, n)
		column := func(of array, at int) array { return of.View(braid.Box(braid.Span(0, n), braid.Span(at, at+1))) }
		inner := a.Range().Inner(1)
		OK(t, asExecutable(t, dev, []braid.Op{braid.Repeat(10,
			edgeOp(braid.Span(0, n), a, 0, 1),
			braid.Fill(column(a, n-1), 2),
			braid.Fill(column(other, 0), 3),
			crossOp(inner, next, a),
			braid.Copy(a.View(inner), next.View(inner)))}))
		return append(Get(t, dev, a), Get(t, dev, other)...)
	}
	want := resultsOn(t, plainCPU(t))
	Equal(t, resultsOn(t, simulated(t, splitting(4))), want)
	GPU(t, func(t *testing.T, dev *braid.Device) { Equal(t, resultsOn(t, Unblocked(t, dev)), want) })
}
