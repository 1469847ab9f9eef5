package linalg

// This file packs the factors of a product for a CPU.
//
// A panel holds a few lines of a factor, which are rows of a or columns of b, in the order in which
// the product needs them: term by term. With a width of 3 for a and 2 for b, the first panels are
//
//	a[0][0] a[1][0] a[2][0]   a[0][1] a[1][1] a[2][1]   …
//	b[0][0] b[0][1]           b[1][0] b[1][1]           …
//
// Zeros stand for the elements beyond a factor's edges. Packing also does away with transposes, gaps and overlaps.

import (
	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/internal/library"
	"github.com/braid-gpu/braid/kernel"
)

const (
	// minPartTerms is the fewest terms of a panel that one index packs. They fill a line of the cache or more.
	minPartTerms = 16
	// partElements is about how many elements one index packs if it reads them along rows, where long runs load faster.
	partElements = 2048
	// minPackedSide is the fewest rows, columns and terms with which an element is used often enough to repay packing it.
	minPackedSide = 8
	// minPackedWork is the fewest multiplications that repay two more launches and their temporary memory.
	minPackedWork = 1 << 16
)

func (p product[T]) isWorthPacking() bool {
	if min(p.rows, p.depth) < minPackedSide || p.c.Len()*p.depth < minPackedWork {
		return false
	}
	return p.cols >= minPackedSide || p.transposeA // without packing, each index would walk down a column of a
}

// panelsOf returns an array for the panels of a factor, and the op that fills it. Its
// indices are the plane, the panel, the term up to depth, and the line up to width.
func panelsOf[T Float](factor *braid.Array[T], linesAreRows bool, width, depth int) (*braid.Array[T], braid.Op) {
	planes, rows, cols := extentsOf(factor)
	_, lines := swapIf(linesAreRows, rows, cols)
	count := library.CeilDiv(lines, width)
	panels := library.Scratch[T](planes, count, depth, width)
	partTerms := minPartTerms
	if linesAreRows {
		partTerms = max(minPartTerms, partElements/width)
	}
	all := indices(planes, library.CeilDiv(depth, partTerms)*count)
	return panels, packOp(all, panels, factor, partTerms, linesAreRows)
}

// pack fills a part of a panel. Consecutive parts have the same terms of neighbouring panels.
//
//braid:kernel
func pack[T Float](plane, part kernel.Index, panels kernel.Vol4[T], factor kernel.Vol[T], partTerms int, linesAreRows bool) {
	panel, first := part%panels.Planes(), part/panels.Planes()*partTerms
	end := min(first+partTerms, panels.Rows())
	for place := range panels.Cols() {
		line := panel*panels.Cols() + place
		for term := first; term < end; term++ {
			var v T
			if i, j := swapIf(linesAreRows, term, line); i < factor.Rows() && j < factor.Cols() {
				v = factor.At(plane, i, j)
			}
			panels.Set(plane, panel, term, place, v)
		}
	}
}
