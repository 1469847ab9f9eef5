package prefix

// This file tests single launches over a prefix.

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/flow"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/kernel"
)

func TestTheFirstIndicesRun(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		n := 1500 // which gives the simulated GPU batches, and more than one turn
		if IsGPU(dev) {
			n = 3_000_001
		}
		x, count := Zeros[int32](t, dev, n), Zeros[int](t, dev)
		for _, lo := range []int{0, 3, 8} {
			op := bumpOp(braid.Prefix(braid.Span(lo, n), count), x)
			for _, c := range []int{0, 1, 33, 300, n - 100, n - lo} {
				OK(t, Run(t, dev, braid.Fill(x, 0), braid.Fill(count, c), op))
				Holds(t, dev, x, ones(n, lo, lo+c)...)
			}
		}
	})
}

func countsAs[T braid.Integer](t *testing.T, dev *braid.Device, bad T) {
	t.Helper()
	x := Zeros[int32](t, dev, 200)
	counts := Array(t, dev, []T{bad, 100, bad})
	over := func(at int) braid.Op { return bumpOp(braid.Prefix(x.Range(), counts.View(braid.Span(at, at+1))), x) }
	OK(t, Run(t, dev, over(1)))
	faults(t, Run(t, dev, over(2)), fmt.Sprintf("is %d, and must be from 0 to 200", bad))
	Holds(t, dev, x, ones(200, 0, 100)...)
}

func TestEveryTypeOfCount(t *testing.T) {
	type named int16
	Each(t, func(t *testing.T, dev *braid.Device) {
		countsAs[int8](t, dev, -128)
		countsAs[uint8](t, dev, 201)
		countsAs[named](t, dev, -1)
		countsAs[uint16](t, dev, math.MaxUint16)
		countsAs[int32](t, dev, math.MinInt32)
		countsAs[uint32](t, dev, math.MaxUint32)
		countsAs[int64](t, dev, 1<<32+5)
		countsAs[uint64](t, dev, math.MaxUint64)
	})
}

func TestSeveralDimensions(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		x, count := Zeros[int32](t, dev, 5, 6, 9), Zeros[int](t, dev)
		planes, rows, cols := braid.Span(1, 5), braid.Span(2, 6), braid.Span(1, 8)
		for _, c := range []struct {
			r     braid.Range
			limit int
			place func(i, j, k int) int // within the prefix, of an index that is counted from the start of each span
		}{
			{braid.Prefix(braid.Box(planes, rows, cols), count), 112, func(i, j, k int) int { return (i*4+j)*7 + k }},
			{braid.Box(braid.Prefix(braid.Box(planes, rows), count), cols), 16, func(i, j, _ int) int { return i*4 + j }},
			{braid.Box(braid.Prefix(planes, count), rows, cols), 4, func(i, _, _ int) int { return i }},
			{braid.Box(planes, braid.Prefix(rows, count), cols), 4, func(_, j, _ int) int { return j }},
			{braid.Box(planes, braid.Box(rows, braid.Prefix(cols, count))), 7, func(_, _, k int) int { return k }},
		} {
			for _, n := range []int{0, c.limit/2 + 1, c.limit} {
				// The two launches are fused.
				OK(t, runGraph(t, dev, braid.Fill(x, 0), braid.Fill(count, n), bumpCellOp(c.r, x), bumpCellOp(c.r, x)))
				Holds(t, dev, x, Sequence(x.Len(), func(at int) int32 {
					i, j, k := at/54-1, at/9%6-2, at%9-1
					if min(i, j, k) >= 0 && k < 7 && c.place(i, j, k) < n {
						return 2
					}
					return 0
				})...)
			}
			faults(t, Run(t, dev, braid.Fill(count, c.limit+1), bumpCellOp(c.r, x)), fmt.Sprint("from 0 to ", c.limit))
		}
	})
}

func TestABadCountIsAFaultAndRunsNothing(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		x, sum, count := Zeros[int32](t, dev, 500), one(t, dev, 7), one(t, dev, 501)
		r, prefixLine := braid.Prefix(x.Range(), count), Here()
		op, opLine := totalOp(r, x, sum), Here()
		for _, err := range []error{
			Run(t, dev, op, bumpOp(x.Range(), x)),
			runGraph(t, dev, op, bumpOp(r, x), growOp(sum, 1)),
		} {
			fault := faults(t, err, opLine+": kernel total", "is 501, and must be from 0 to 500")
			if at := fmt.Sprintf("%s:%d", fault.File, fault.Line); at != prefixLine || fault.Index != nil || fault.Pass != 0 {
				t.Errorf("got %#v, want one at %s with neither an index nor a pass", fault, prefixLine)
			}
		}
		Holds(t, dev, x, make([]int32, 500)...)
		Holds(t, dev, sum, 7)
	})
}

func TestAnEmptyRangeStillChecksItsCount(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		x, sum, count := Zeros[int32](t, dev, 0), one(t, dev, 7), one(t, dev, 1)
		op := totalOp(braid.Prefix(x.Range(), count), x, sum)
		faults(t, Run(t, dev, op), "is 1, and must be from 0 to 0")
		faults(t, Run(t, dev, braid.Repeat(manyPasses, op)), "in pass 1")
		Holds(t, dev, sum, 7)
		OK(t, Run(t, dev, braid.Fill(count, 0), op))
		Holds(t, dev, sum, 0)

		cells := Zeros[int32](t, dev, 0, 0, 0)
		noColumns := bumpCellOp(braid.Box(braid.Span(0, 2), braid.Prefix(braid.Span(0, 3), count), braid.Span(4, 4)), cells)
		OK(t, Run(t, dev, braid.Fill(count, 3), noColumns))
		faults(t, Run(t, dev, braid.Fill(count, 4), noColumns), "from 0 to 3")
	})
}

func TestOnlyTheIndicesThatRunCanFault(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		x, count := Zeros[int32](t, dev, 700), one(t, dev, 700)
		op := bumpOp(braid.Prefix(braid.Span(0, 1<<40), count), x)
		OK(t, Run(t, dev, op))
		Holds(t, dev, x, ones(700, 0, 700)...)
		fault := faults(t, Run(t, dev, growOp(count, 1), op), "index out of range [700]")
		Equal(t, fault.Index, []int{700})
	})
}

//braid:kernel
func harmonic(i kernel.Index, sum *kernel.Sum[float64], least *kernel.Min[int]) {
	sum.Add(1 / float64(i+1))
	least.Add(-i)
}

func TestReductions(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		sum, least, count := one(t, dev, 1.0), one(t, dev, 1), Zeros[int](t, dev)
		op := harmonicOp(braid.Prefix(braid.Span(0, 1<<22), count), sum, least)
		OK(t, Run(t, dev, op))
		Holds(t, dev, sum, 0)
		Holds(t, dev, least, math.MaxInt)

		OK(t, Run(t, dev, braid.Fill(count, 1000), op))
		first := Get(t, dev, sum)[0]
		if math.Abs(first-7.485470860550345) > 1e-12 {
			t.Errorf("the sum is %v", first)
		}
		Holds(t, dev, least, -999)
		OK(t, Run(t, dev, op))
		Holds(t, dev, sum, first)
	})
}

//braid:kernel
func byParity(_, _, _, l kernel.Index, counts *kernel.Sums[int]) { counts.Add(l%2, 1) }

func TestReductionsByKeyOverFourDimensions(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		counts, span := Array(t, dev, []int{3, 9}), braid.Span(0, 4)
		op := byParityOp(braid.Box(span, span, span, braid.Prefix(span, counts.Sub(0))), counts)
		OK(t, Run(t, dev, op))
		Holds(t, dev, counts, 128, 64)
		OK(t, Run(t, dev, braid.Fill(counts.Sub(0), 0), op))
		Holds(t, dev, counts, 0, 0)
	})
}

//braid:kernel
func invert(i kernel.Index, x []float64) { x[i] = 1 / x[i] }

func TestOnlyWhatAPrefixStoresIsCheckedForInfinities(t *testing.T) {
	t.Setenv("BRAID_CHECK", "nan")
	Each(t, func(t *testing.T, dev *braid.Device) {
		x, count := Array(t, dev, []float64{2, 0, math.Inf(1)}), one(t, dev, 1)
		op := invertOp(braid.Prefix(x.Range(), count), x)
		OK(t, Run(t, dev, op))
		faults(t, Run(t, dev, growOp(count, 1), op), "infinity")
	})
}

//braid:kernel
func spawn(i kernel.Index, queue []int32, tail *int) { queue[kernel.AtomicAdd(tail, 1)] = queue[i] + 1 }

//braid:kernel
func finish(i kernel.Index, x []int32, counts []int, at int) {
	x[i]++
	if i == 0 {
		counts[at] = 0
	}
}

func TestAKernelMayChangeItsOwnCount(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		const n = 1 << manyPasses
		queue, tail, sum := Zeros[int32](t, dev, 2*n), one(t, dev, 1), Zeros[int](t, dev)
		filled := braid.Prefix(queue.Range(), tail)
		double := spawnOp(filled, queue, tail)
		loop := braid.Repeat(manyPasses, double)
		persists(t, dev, loop)
		explains(t, dev, braid.Seq(bumpOp(filled, queue), double), "as it may change the count of its own Prefix")
		OK(t, Run(t, dev, loop))
		OK(t, Run(t, dev, double))
		Holds(t, dev, tail, 2*n)
		OK(t, Run(t, dev, totalOp(filled, queue, sum)))
		Holds(t, dev, sum, (manyPasses+1)*n)

		OK(t, Run(t, dev, braid.Fill(queue, 2), braid.Fill(tail, 1), braid.Repeat(manyPasses, totalOp(filled, queue, tail))))
		Holds(t, dev, tail, n)

		for at, want := range [][]int{{0, 900}, {900, 0}} {
			x, counts := Zeros[int32](t, dev, 1000), Array(t, dev, []int{900, 900})
			OK(t, Run(t, dev, finishOp(braid.Prefix(x.Range(), counts.View(braid.Span(0, 1))), x, counts, at)))
			Holds(t, dev, x, ones(1000, 0, 900)...)
			Holds(t, dev, counts, want...)
		}
	})
}

func TestMisuse(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		x, cells, count := Zeros[int32](t, dev, 8), Zeros[int32](t, dev, 2, 2, 2), Zeros[int](t, dev)
		span := braid.Span(0, 2)
		first := braid.Prefix(span, count)
		for _, c := range []struct {
			op         braid.Op
			line, text string
		}{
			{bumpOp(braid.Prefix[int](span, nil), x), Here(), "nil"},
			{bumpOp(braid.Prefix(span, x), x), Here(), "must have one element"},
			{bumpOp(braid.Prefix(braid.Range{}, count), x), Here(), "at least one dimension"},
			{bumpOp(braid.Prefix(span.Inner(-1), count), x), Here(), "negative"},
			{bumpOp(braid.Prefix(braid.Prefix(span, count), count), x), Here(), "only one Prefix"},
			{bumpCellOp(braid.Box(first, span, braid.Prefix(span, count)), cells), Here(), "only one Prefix"},
			{bumpCellOp(braid.Box(span, braid.Prefix(braid.Box(span, span), count)), cells), Here(), "must come first"},
			{bumpOp(first.Inner(1), x), Here(), "has no Inner"},
			{braid.Fill(x.View(first), 1), Here(), "only a kernel can take a Prefix"},
			{bumpOp(braid.Prefix(span, braid.Temp[int]()), x), "", "the count of the Prefix of kernel bump"},
		} {
			Fails(t, Run(t, dev, c.op), braid.ErrInvalid, c.line, c.text)
		}

		other, err := braid.Open("cpu")
		OK(t, err)
		Fails(t, Run(t, dev, bumpOp(braid.Prefix(span, Zeros[int](t, other)), x)), braid.ErrInvalid, "the count of the Prefix")
		OK(t, other.Close())
		OK(t, count.Close())
		Fails(t, Run(t, dev, bumpOp(first, x)), braid.ErrClosed)
	})
}

func TestAPrefixDescribesAllThatItMayHave(t *testing.T) {
	r := braid.Box(braid.Span(0, 2), braid.Prefix(braid.Span(3, 8), braid.Temp[int]()))
	lo, hi := r.Bounds(1)
	if got := fmt.Sprint(r, r.Rank(), r.Len(), lo, hi); got != "[0:2, Prefix(3:8)] 2 10 3 8" {
		t.Errorf("got %s", got)
	}
}

func TestWhatAPrefixLeavesOutIsKept(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		data := []int32{1, 2, 3, 4}
		f := flow.New(dev)
		bound := flow.Bind(f, data)
		f.Do(setOp(braid.Prefix(bound.Range(), flow.Bind(f, []int{2})), bound, 9))
		OK(t, f.Finish(Context(t)))
		Equal(t, data, []int32{9, 9, 3, 4})

		// Each launch must find the temporary zeroed.
		temp, x, count := braid.Temp[int32](4), Zeros[int32](t, dev, 4), one(t, dev, 3)
		e := Instantiate(t, GraphOf(dev, setOp(braid.Prefix(x.Range(), count), temp, 1), braid.Copy(x, temp), growOp(count, -2)))
		OK(t, Launch(t, dev, e, 2))
		Holds(t, dev, x, 1, 0, 0, 0)
	})
}

func TestTheCountIsARead(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		x, count := Zeros[int32](t, dev, 4), Zeros[int](t, dev).Named("live")
		g := braid.NewGraph(dev)
		fill := g.Add(braid.Fill(count, 2))
		launch := g.Add(bumpOp(braid.Prefix(x.Range(), count), x))
		Fails(t, g.Check(), braid.ErrInvalid, `"live"`)
		OK(t, g.AddEdge(fill, launch))
		OK(t, g.Check())

		var picture strings.Builder
		OK(t, g.WriteDOT(&picture))
		if !strings.Contains(picture.String(), "reads live") {
			t.Errorf("the picture does not show the count:\n%s", picture.String())
		}

		// Only the count can tell that these two race, so the graph is suspected, and runs.
		g.Add(setOp(braid.Prefix(x.Range(), Zeros[int](t, dev)), x, 5))
		Fails(t, g.Check(), braid.ErrInvalid)
		OK(t, Launch(t, dev, Instantiate(t, g), 1))
		Holds(t, dev, x, 1, 1, 0, 0)
	})
}

func TestSetChangesThePrefix(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		x := Zeros[int32](t, dev, 4)
		g := braid.NewGraph(dev)
		node := g.Add(bumpOp(x.Range(), x))
		e := Instantiate(t, g)
		OK(t, Launch(t, dev, e, 1))
		for _, r := range []braid.Range{
			braid.Prefix(x.Range(), one(t, dev, 1)),
			braid.Prefix(x.Range(), one(t, dev, 2)),
			braid.Prefix(x.Range(), one[uint8](t, dev, 3)),
			x.Range(),
		} {
			OK(t, e.Set(node, bumpOp(r, x)))
			OK(t, Launch(t, dev, e, 1))
		}
		Holds(t, dev, x, 5, 4, 3, 2)
	})
}
