package randprog

// This file describes the parts of arrays that statements use, and finds them on a device and in plain Go.

import (
	"fmt"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/kernel"
)

const maxRank = 4

// A view is a box of one array, or of some consecutive elements of it that are seen
// in another shape. Unused dimensions have one index.
type view struct {
	array, rank int
	lo, size    [maxRank]int
	extents     [maxRank]int // of the array, or of the other shape

	reshaped bool
	start    int // the position in the array of the first element of the other shape
}

func product(extents [maxRank]int) int { return extents[0] * extents[1] * extents[2] * extents[3] }

func (v view) len() int { return product(v.size) }

// position returns where the nth element of a view is in its array. Later elements are further on.
func (v view) position(n int) int {
	position, stride := v.start, 1
	for dim := maxRank - 1; dim >= 0; dim-- {
		size := max(v.size[dim], 1) // an empty view has a place too
		position += (v.lo[dim] + n%size) * stride
		n /= size
		stride *= v.extents[dim]
	}
	return position
}

func (v view) overlaps(w view) bool {
	for i, j := 0, 0; v.array == w.array && i < v.len() && j < w.len(); {
		switch p, q := v.position(i), w.position(j); {
		case p < q:
			i++
		case q < p:
			j++
		default:
			return true
		}
	}
	return false
}

func (v view) box() braid.Range {
	var spans []braid.Range
	for dim := range v.rank {
		spans = append(spans, braid.Span(v.lo[dim], v.lo[dim]+v.size[dim]))
	}
	return braid.Box(spans...)
}

// isLayer reports whether a device gets the view from Sub, as a part of the second of two layers.
func (v view) isLayer() bool { return v.reshaped && v.rank < maxRank && v.start >= product(v.extents) }

func (v view) String() string {
	switch {
	case v.isLayer():
		return fmt.Sprintf("a%d[%d:].Sub%v%v", v.array, v.start, v.extents[:v.rank], v.box())
	case v.reshaped:
		return fmt.Sprintf("a%d[%d:].Reshape%v%v", v.array, v.start, v.extents[:v.rank], v.box())
	}
	return fmt.Sprintf("a%d%v", v.array, v.box())
}

func (w *world) of(v view) *braid.Array[int64] {
	a := w.arrays[v.array]
	length := product(v.extents)
	switch {
	case v.isLayer():
		layers := a.Reshape(-1).View(braid.Span(v.start-length, v.start+length))
		layers = layers.Reshape(append([]int{-1}, v.extents[:v.rank]...)...)
		return layers.View(braid.Box(braid.Span(0, 2), v.box())).Sub(1)
	case v.reshaped:
		a = a.Reshape(-1).View(braid.Span(v.start, v.start+length)).Reshape(v.extents[:v.rank]...)
	}
	return a.View(v.box())
}

// each visits the elements of a view in row-major order.
func (r *Result) each(v view, visit func(n int, element *int64)) {
	for n := range v.len() {
		visit(n, &r.Arrays[v.array][v.position(n)])
	}
}

func (r *Result) get(v view) []int64 {
	elements := make([]int64, v.len())
	r.each(v, func(n int, element *int64) { elements[n] = *element })
	return elements
}

func (r *Result) set(v view, elements []int64) {
	r.each(v, func(n int, element *int64) { *element = elements[n] })
}

// from returns the array from the view's first element on.
func (r *Result) from(v view) []int64 { return r.Arrays[v.array][v.position(0):] }

func (r *Result) slice(v view) []int64  { return r.from(v)[:v.size[0]] }
func (r *Result) pointer(v view) *int64 { return &r.from(v)[0] }

func (r *Result) matrix(v view) matrix {
	return kernel.NewMat(r.from(v), v.size[0], v.size[1], v.extents[1])
}
