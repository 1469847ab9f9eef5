package algo

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
)

// kept returns the elements whose flags are set.
func kept[T any](data []T, keep []bool) []T {
	return picked(data, slices.DeleteFunc(indices(len(keep)), func(i int) bool { return !keep[i] }))
}

func checkSelects[T any](t *testing.T, dev *braid.Device, seed uint64, value func(int) T) {
	t.Helper()
	r, effort := rand.New(rand.NewPCG(seed, 3)), effortFor(dev)
	for range 2 * effort.cases {
		shape := randomShape(r, effort.elements)
		n, share := product(shape), []float64{0, 0.01, 0.5, 0.5, 0.99, 1}[r.IntN(6)]
		data, flags := Sequence(n, value), Sequence(n, func(int) bool { return r.Float64() < share })
		src, keep, count := frame(t, dev, r, data, shape...), frame(t, dev, r, flags, n), Array(t, dev, []int{-1})
		dst := src
		if r.IntN(3) > 0 {
			dst = frame[T](t, dev, r, nil, shape...)
		}
		if r.IntN(2) == 0 {
			flags = flags[:r.IntN(n+1)]
			OK(t, Run(t, dev, braid.Fill(count, len(flags)), SelectPrefix(dst.Array, count, src.Array, keep.Array, count)))
		} else {
			OK(t, Run(t, dev, Select(dst.Array, count, src.Array, keep.Array)))
		}
		t.Logf("among %d of %v", len(flags), src.Array)
		want := kept(data, flags)
		Holds(t, dev, count, len(want))
		dst.holds(t, dev, want)
	}
}

func TestSelectionsAreThoseOfSlices(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		checkSelects(t, dev, 1, func(i int) uint32 { return uint32(i) })
		checkSelects(t, dev, 2, func(i int) uint8 { return uint8(i) })
		checkSelects(t, dev, 3, tag)
		checkSelects(t, dev, 4, func(i int) [10]int { return [10]int{i, 9: -i} })
	})
}

func TestSelectingAcrossBlocks(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		data := indices(selectThreads*heldElements + warpElements + 70)
		flags := Sequence(len(data), func(i int) bool { return i%3 != 0 })
		dst, count := Zeros[int](t, dev, len(data)+1), Zeros[int](t, dev)
		OK(t, Run(t, dev, Select(dst, count, Array(t, dev, data), Array(t, dev, flags))))
		Equal(t, Get(t, dev, dst)[:Get(t, dev, count)[0]], kept(data, flags))
	})
}

func TestTheArraysOfASelectionMayOverlap(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		x, count := Array(t, dev, []int{1, 2, 3, 4, 5, 6}), Zeros[int](t, dev)
		keep := Array(t, dev, []bool{true, true, false, true})
		OK(t, Run(t, dev, Select(x.View(braid.Span(1, 5)), x.Sub(0), x.View(braid.Span(0, 4)), keep)))
		Holds(t, dev, x, 3, 1, 2, 4, 5, 6)

		OK(t, Run(t, dev, Select(keep, count, Array(t, dev, []bool{false, false, true, true}), keep)))
		Holds(t, dev, keep, false, false, true, true)
		Holds(t, dev, count, 3)
	})
}
