package randstencil

// This file has the geometry of grids.

import (
	"slices"

	"github.com/braid-gpu/braid"
)

// A shape has an extent for each dimension.
type shape []int

// An offset has a distance for each dimension. Counted from the origin, it is also the place of a cell.
type offset []int

// A span is the indices from lo up to hi.
type span struct{ lo, hi int }

// A box has a span for each dimension. Its methods return new boxes.
type box []span

func (s shape) cells() int {
	n := 1
	for _, extent := range s {
		n *= extent
	}
	return n
}

// whole returns the box of all the cells.
func (s shape) whole() box {
	b := make(box, len(s))
	for dim, extent := range s {
		b[dim].hi = extent
	}
	return b
}

// strides returns the distances between neighbours in an array of this shape that has no gaps.
func (s shape) strides() []int {
	strides := make([]int, len(s))
	for dim := range s {
		strides[dim] = s[dim+1:].cells()
	}
	return strides
}

// point returns the offset in the form that kernels take in a struct.
func (o offset) point() point {
	padded := append(make(offset, 3-len(o)), o...)
	return point{Z: padded[0], Y: padded[1], X: padded[2]}
}

// box returns the box of the one cell at o.
func (o offset) box() box {
	b := make(box, len(o))
	for dim, i := range o {
		b[dim] = span{i, i + 1}
	}
	return b
}

func (b box) shape() shape {
	s := make(shape, len(b))
	for dim, along := range b {
		s[dim] = max(along.hi-along.lo, 0)
	}
	return s
}

// inner returns b without n cells at both ends of every dimension.
func (b box) inner(n int) box {
	b = slices.Clone(b)
	for dim := range b {
		b[dim].lo += n
		b[dim].hi -= n
	}
	return b
}

// with returns b with another span in one dimension.
func (b box) with(dim, lo, hi int) box {
	b = slices.Clone(b)
	b[dim] = span{lo, hi}
	return b
}

// reaching returns the cells of b from which each of some offsets lands in a grid.
// For example, those of [0:9] that reach a grid of 9 cells at −1 and at 2 are [1:7].
func (b box) reaching(grid shape, offsets ...offset) box {
	b = slices.Clone(b)
	for _, o := range offsets {
		for dim, distance := range o {
			b[dim].lo = max(b[dim].lo, -distance)
			b[dim].hi = min(b[dim].hi, grid[dim]-distance)
		}
	}
	return b
}

func (b box) indices() braid.Range {
	spans := make([]braid.Range, len(b))
	for dim, along := range b {
		spans[dim] = braid.Span(along.lo, along.hi)
	}
	return braid.Box(spans...)
}

func (b box) String() string { return b.indices().String() }
