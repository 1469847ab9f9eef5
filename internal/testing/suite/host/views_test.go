package host

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/kernel"
)

// A window is a view of a new array, with what the test expects that array to hold.
type window[T comparable] struct {
	whole, view *braid.Array[T]
	data        []T
	places      []int // in data, of the view's elements
}

func newWindow[T comparable](t *testing.T, dev *braid.Device, r *rand.Rand, size [3]int, draw func() T) window[T] {
	var start, extents [3]int
	for dim := range size {
		start[dim] = r.IntN(3) / 2
		extents[dim] = start[dim] + size[dim] + r.IntN(3)/2
	}
	w := window[T]{data: Sequence(extents[0]*extents[1]*extents[2], func(int) T { return draw() })}
	w.whole = Array(t, dev, w.data, extents[:]...)
	span := func(dim int) braid.Range { return braid.Span(start[dim], start[dim]+size[dim]) }
	w.view = w.whole.View(braid.Box(span(0), span(1), span(2)))
	w.places = Sequence(w.view.Len(), func(n int) int {
		i, j, k := n/size[2]/size[1], n/size[2]%size[1], n%size[2]
		return ((start[0]+i)*extents[1]+start[1]+j)*extents[2] + start[2] + k
	})
	return w
}

func checkMoves[T comparable](t *testing.T, dev *braid.Device, r *rand.Rand, size [3]int, draw func() T) {
	t.Helper()
	dst, src := newWindow(t, dev, r, size, draw), newWindow(t, dev, r, size, draw)
	expect := func(op braid.Op, values []T) {
		t.Helper()
		for n, place := range dst.places {
			dst.data[place] = values[n]
		}
		OK(t, Run(t, dev, op))
		Holds(t, dev, dst.whole, dst.data...)
	}
	source := Sequence(len(src.places), func(n int) T { return src.data[src.places[n]] })
	Holds(t, dev, src.view, source...)
	expect(braid.Copy(dst.view, src.view), source)
	value := draw()
	expect(braid.Fill(dst.view, value), slices.Repeat([]T{value}, len(source)))
	expect(braid.Upload(dst.view, source), source)
}

func TestViewsOfEveryShapeAreMoved(t *testing.T) {
	dev, r := openCPU(t), rand.New(rand.NewPCG(5, 6))
	for range 200 {
		size := [3]int{1 + r.IntN(4), 1 + r.IntN(4), 1 + r.IntN(5)}
		checkMoves(t, dev, r, size, func() byte { return byte(r.Int()) })
		checkMoves(t, dev, r, size, r.Int32)
	}
	// These are moved in several pieces, which start within rows and planes.
	for _, size := range [][3]int{{7, 11, 13}, {1, 900, 1}, {900, 1, 1}, {2, 1, 700}} {
		checkMoves(t, dev, r, size, func() [500]int { return [500]int{0: r.Int(), 499: r.Int()} })
	}
}

//braid:kernel
func copyCells(i, j kernel.Index, dst, src kernel.Mat[float32]) { dst.Set(i, j, src.At(i, j)) }

// BenchmarkColumn moves one column of three. No way should be slower than the kernel.
func BenchmarkColumn(b *testing.B) {
	const rows = 262_144
	dev := openCPU(b)
	column := func() *braid.Array[float32] {
		return Zeros[float32](b, dev, rows, 3).View(braid.Box(braid.Span(0, rows), braid.Span(1, 2)))
	}
	dst, src, slice := column(), column(), make([]float32, rows)
	for _, way := range []struct {
		name string
		op   braid.Op
	}{
		{"kernel", copyCellsOp(dst.Range(), dst, src)},
		{"Copy", braid.Copy(dst, src)},
		{"Fill", braid.Fill(dst, 1)},
		{"Upload", braid.Upload(dst, slice)},
		{"Download", braid.Download(slice, src)},
	} {
		b.Run(way.name, func(b *testing.B) {
			s := dev.NewStream()
			for b.Loop() {
				s.Do(way.op)
				OK(b, s.Sync(b.Context()))
			}
		})
	}
}
