package linalg

// This file multiplies matrices on a CPU, where loading costs as much as multiplying.
//
// A patch of the result is computed in registers, so that everything that is loaded is used several times.
// The factors are first packed into panels. A panel holds the rows of a, or the columns of b, that one
// patch needs, in the order in which it needs them. For patches of 3×2 the first panels are
//
//	a[0][0] a[1][0] a[2][0]   a[0][1] a[1][1] a[2][1]   …
//	b[0][0] b[0][1]           b[1][0] b[1][1]           …
//
// Zeros fill up a last panel. Packing also does away with transposes, gaps and overlaps.

import (
	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/internal/library"
	"github.com/braid-gpu/braid/kernel"
)

const (
	// Go keeps a patch, and a product for each of its elements, in registers. On amd64 it has 15 of those.
	patchRows = 3
	patchCols = 2

	// groupElements is the size of a group of panels of b, which stays in the second-level cache while all those of a pass by.
	groupElements = 32 << 10
	// packedTerms is how many terms of every panel one index packs. They fill a line of the cache or more.
	packedTerms = 16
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

// byPatches returns the op that packs the factors, and then multiplies their panels.
func (p product[T]) byPatches() braid.Op {
	left, packA := panelsOf(p.a, !p.transposeA, patchRows)
	right, packB := panelsOf(p.b, p.transposeB, patchCols)
	down, across := library.CeilDiv(p.rows, patchRows), library.CeilDiv(p.cols, patchCols)
	groupPanels := library.CeilDiv(groupElements, p.depth*patchCols)
	multiply := multiplyPanelsOp(
		indices(p.planes, library.CeilDiv(across, groupPanels), down),
		p.c, addendFor(p.c, p.Option), braid.Reinterpret[[patchRows]T](left), braid.Reinterpret[[patchCols]T](right), groupPanels)
	return braid.Seq(packA, packB, multiply)
}

// panelsOf returns an array that has a row for each panel of a factor, and the op that fills
// it. A panel interleaves so many of the factor's lines, which are its rows or else its columns.
func panelsOf[T Float](factor *braid.Array[T], linesAreRows bool, width int) (*braid.Array[T], braid.Op) {
	planes, rows, cols := extentsOf(factor)
	depth, lines := swapIf(linesAreRows, rows, cols)
	count := library.CeilDiv(lines, width)
	panels := library.Scratch[T](planes, count, depth*width)
	if linesAreRows {
		return panels, packRowsOp(indices(planes, count), panels, factor, width)
	}
	return panels, packColumnsOp(indices(planes, library.CeilDiv(depth, packedTerms)), panels, factor, width)
}

// packRows fills one panel.
//
//braid:kernel
func packRows[T Float](plane, panel kernel.Index, panels, factor kernel.Vol[T], width int) {
	for line := range width {
		for k := range factor.Cols() {
			panels.Set(plane, panel, k*width+line, atOrZero(factor, plane, panel*width+line, k))
		}
	}
}

// packColumns fills a part of every panel, so that it reads whole rows.
//
//braid:kernel
func packColumns[T Float](plane, part kernel.Index, panels, factor kernel.Vol[T], width int) {
	first := part * packedTerms
	end := min(first+packedTerms, factor.Rows())
	for panel := range panels.Rows() {
		for line := range width {
			for k := first; k < end; k++ {
				panels.Set(plane, panel, k*width+line, atOrZero(factor, plane, k, panel*width+line))
			}
		}
	}
}

func atOrZero[T Float](factor kernel.Vol[T], plane, i, j int) T {
	if i < factor.Rows() && j < factor.Cols() {
		return factor.At(plane, i, j)
	}
	return 0
}

// multiplyPanels computes the patches of one panel of a with each panel of b in a group.
//
//braid:kernel
func multiplyPanels[T Float](
	plane, group, down kernel.Index,
	c, addend kernel.Vol[T], left kernel.Vol[[patchRows]T], right kernel.Vol[[patchCols]T], groupPanels int,
) {
	end := min((group+1)*groupPanels, right.Rows())
	for across := group * groupPanels; across < end; across++ {
		patch := patchOf(matrixOf(left, plane).Row(down), matrixOf(right, plane).Row(across))
		for i := range patchRows {
			for j := range patchCols {
				if row, col := down*patchRows+i, across*patchCols+j; row < c.Rows() && col < c.Cols() {
					setEntry(c, addend, plane, row, col, patch[i][j])
				}
			}
		}
	}
}

// patchOf returns the product of two panels.
func patchOf[T Float](a [][patchRows]T, b [][patchCols]T) (patch [patchRows][patchCols]T) {
	for k := range a {
		for j := range patchCols {
			for i := range patchRows {
				patch[i][j] += a[k][i] * b[k][j]
			}
		}
	}
	return patch
}
