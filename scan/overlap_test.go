package scan_test

import (
	"slices"
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/flow"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/scan"
)

func TestArraysMayOverlap(t *testing.T) {
	OnAndOff(t, func(t *testing.T) {
		Each(t, func(t *testing.T, dev *braid.Device) {
			for _, c := range []struct{ dst, src, n int }{{1, 0, 9}, {0, 1, 9}, {3, 0, 700}, {0, 3, 700}, {99, 0, 100}, {4, 4, 50}} {
				data := Sequence(max(c.dst, c.src)+c.n, func(i int) int { return 1 + i/10 })
				totals := sums(data[c.src : c.src+c.n])
				for skipped, op := range []func(dst, src *braid.Array[int]) braid.Op{scan.Exclusive[int], scan.Inclusive[int]} {
					x, want := Array(t, dev, data), slices.Clone(data)
					copy(want[c.dst:c.dst+c.n], totals[skipped:])
					OK(t, Run(t, dev, op(x.View(braid.Span(c.dst, c.dst+c.n)), x.View(braid.Span(c.src, c.src+c.n)))))
					Holds(t, dev, x, want...)
				}
			}
		})
	})
}

func TestRowsMayOverlapInAFlow(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		data := slices.Repeat([]int{1}, 15)
		f := flow.New(dev)
		m := flow.Bind(f, data, 3, 5)
		rows := func(from, to int) *braid.Array[int] { return m.View(braid.Box(braid.Span(from, to), braid.Span(0, 5))) }
		f.Do(scan.Inclusive(rows(1, 3), rows(0, 2)))
		OK(t, f.Finish(Context(t)))
		Equal(t, data, []int{1, 1, 1, 1, 1, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10})
	})
}

func TestViewsWithGapsMayOverlap(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		m := Array(t, dev, []int{1, 2, 3, 4, 5, 6, 7, 8, 9}, 3, 3)
		corner := func(at int) *braid.Array[int] { return m.View(braid.Box(braid.Span(at, at+2), braid.Span(at, at+2))) }
		OK(t, Run(t, dev, scan.Inclusive(corner(1), corner(0))))
		Holds(t, dev, m, 1, 2, 3, 4, 1, 3, 7, 7, 12)
		OK(t, Run(t, dev, scan.ExclusivePrefix(corner(0), corner(0), Array(t, dev, []uint8{3}))))
		Holds(t, dev, m, 0, 1, 3, 3, 1, 3, 7, 7, 12)
	})
}

func TestErrorsNameTheCallersLine(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		x, m := Zeros[int](t, dev, 4), Zeros[int](t, dev, 3, 3)
		Fails(t, Run(t, dev, scan.Inclusive(x, m)), braid.ErrInvalid, Here())
		Fails(t, Run(t, dev, scan.InclusivePrefix(x, x, m)), braid.ErrInvalid, Here(), "count must have one element")
	})
}
