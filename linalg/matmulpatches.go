package linalg

// This file multiplies matrices on a CPU, where loading costs as much as multiplying.
//
// A patch of the result is computed in registers, from a panel of a and one of b, so that all that is loaded is used several times.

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
)

// byPatches returns the op that packs the factors, and then multiplies their panels.
func (p product[T]) byPatches() braid.Op {
	left, packA := panelsOf(p.a, !p.transposeA, patchRows, p.depth)
	right, packB := panelsOf(p.b, p.transposeB, patchCols, p.depth)
	down, across := library.CeilDiv(p.rows, patchRows), library.CeilDiv(p.cols, patchCols)
	groupPanels := library.CeilDiv(groupElements, p.depth*patchCols)
	all := indices(p.planes, library.CeilDiv(across, groupPanels), down)
	a := braid.Reinterpret[[patchRows]T](left).Reshape(-1, down, p.depth)
	b := braid.Reinterpret[[patchCols]T](right).Reshape(-1, across, p.depth)
	return braid.Seq(packA, packB, multiplyPatchesOp(all, p.c, addendFor(p.c, p.Option), a, b, groupPanels))
}

// multiplyPatches computes the patches of one panel of a with each panel of b in a group.
//
//braid:kernel
func multiplyPatches[T Float](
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
