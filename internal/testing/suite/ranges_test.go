package suite

import (
	"math"
	"testing"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/kernel"
)

// This file checks that every index of a range runs exactly once, whatever its
// shape. The large shapes give a GPU's threads several indices each.

//braid:kernel
func visit1(i kernel.Index, seen []int32, origin int) { seen[i-origin]++ }

//braid:kernel
func visit2(i, j kernel.Index, seen kernel.Mat[int32], total *kernel.Sum[int]) {
	seen.Set(i, j, seen.At(i, j)+1)
	total.Add(i*7 + j)
}

//braid:kernel
func visit3(i, j, k kernel.Index, seen []int32, rows, cols int) { seen[(i*rows+j)*cols+k]++ }

func marked(inside bool) int32 { return int32(b2u(inside)) }

func TestSpansCoverEachIndexOnce(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		for _, n := range []int{0, 1, 31, 33, 257, 1025, 300_001} {
			for _, lo := range []int{0, 5, -37, math.MaxInt - n - 2, math.MinInt + 2} {
				seen := Zeros[int32](t, dev, n+4)
				OK(t, Run(t, dev, visit1Op(braid.Span(lo, lo+n), seen, lo-2)))
				Holds(t, dev, seen, Sequence(n+4, func(i int) int32 { return marked(i >= 2 && i < n+2) })...)
			}
		}
	})
}

func TestBoxesCoverEachIndexOnce(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		for _, s := range [][2]int{{1, 1}, {3, 3}, {5, 300}, {300, 5}, {603, 611}, {300_000, 3}, {5, 100_003}} {
			rows, cols := s[0], s[1]
			seen, total, sum := Zeros[int32](t, dev, rows, cols), Zeros[int](t, dev), 0
			OK(t, Run(t, dev, visit2Op(seen.Range().Inner(1), seen, total)))
			Holds(t, dev, seen, Sequence(rows*cols, func(at int) int32 {
				i, j := at/cols, at%cols
				mark := marked(i > 0 && j > 0 && i < rows-1 && j < cols-1)
				sum += int(mark) * (i*7 + j)
				return mark
			})...)
			Holds(t, dev, total, sum)
		}
		for _, s := range [][3]int{{3, 3, 3}, {70, 71, 73}, {70_002, 3, 3}, {4, 9, 20_001}} {
			seen := Zeros[int32](t, dev, s[:]...)
			OK(t, Run(t, dev, visit3Op(seen.Range().Inner(1), seen, s[1], s[2])))
			Holds(t, dev, seen, Sequence(seen.Len(), func(at int) int32 {
				i, j, k := at/s[2]/s[1], at/s[2]%s[1], at%s[2]
				return marked(min(i, j, k, s[0]-1-i, s[1]-1-j, s[2]-1-k) > 0)
			})...)
		}
	})
}

func TestBackwardSpanIsEmpty(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		seen := Zeros[int32](t, dev, 8)
		OK(t, Run(t, dev, visit1Op(braid.Span(5, 2), seen, 0)))
		Holds(t, dev, seen, make([]int32, 8)...)
	})
}

func TestRangeAccessors(t *testing.T) {
	r := braid.Box(braid.Span(-2, 8), braid.Span(0, 5)).Inner(2)
	if lo, hi := r.Bounds(1); r.String() != "[0:6, 2:3]" || r.Rank() != 2 || r.Len() != 6 || lo != 2 || hi != 3 {
		t.Errorf("got %v with rank %d, length %d and bounds %d:%d", r, r.Rank(), r.Len(), lo, hi)
	}
	if n := r.Inner(math.MaxInt).Len(); n != 0 {
		t.Errorf("a huge border leaves %d indices", n)
	}
}
