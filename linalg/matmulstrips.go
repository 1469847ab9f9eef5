package linalg

// This file multiplies matrices on a CPU that runs vector loops.
//
// Those take neighbouring indices through their inner loop together. So here each index computes
// one column of a few rows of the result, from a wide panel of b. A pass adds several terms,
//
//	sums[0] += a[i][k]*b[k][j]   + … + a[i][k+3]*b[k+3][j]
//	sums[1] += a[i+1][k]*b[k][j] + … + a[i+1][k+3]*b[k+3][j]
//
// so that each element of b is loaded once for all the rows, and each sum once for all the terms.
// The terms are added in the same order as in a patch, which gives the same bits.

import (
	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/internal/library"
	"github.com/braid-gpu/braid/kernel"
)

const (
	// An index computes so many rows, and adds so many terms in a pass.
	stripRows  = 2
	stripTerms = 4

	// maxStripCols is the widest panel of b. A narrower one spends longer starting each pass, and a wider one leaves the cache.
	maxStripCols = 256
	// minStripCols is the narrowest panel with which vectors gain more than starting each pass costs.
	minStripCols = 48
)

// byStrips returns the op that packs the factors, and then computes the result in strips of a few rows.
func (p product[T]) byStrips() braid.Op {
	stripCols := library.CeilDiv(p.cols, library.CeilDiv(p.cols, maxStripCols))
	depth := library.CeilDiv(p.depth, stripTerms) * stripTerms
	left, packA := panelsOf(p.a, !p.transposeA, stripRows, depth)
	right, packB := panelsOf(p.b, p.transposeB, stripCols, depth)
	all := indices(p.planes, library.CeilDiv(p.cols, stripCols), library.CeilDiv(p.rows, stripRows), stripCols)
	return braid.Seq(packA, packB, multiplyStripsOp(all, p.c, addendFor(p.c, p.Option), left, right))
}

//braid:kernel
func multiplyStrips[T Float](plane, across, down, j kernel.Index, c, addend kernel.Vol[T], left, right kernel.Vol4[T]) {
	a := left.Vol(min(plane, left.Vols()-1)).Plane(down)
	b := right.Vol(min(plane, right.Vols()-1)).Plane(across)
	var sums [stripRows]T
	for pass := range b.Rows() / stripTerms {
		for term := range stripTerms {
			k := pass*stripTerms + term
			for i := range stripRows {
				sums[i] += a.At(k, i) * b.At(k, j)
			}
		}
	}
	for i := range stripRows {
		if row, col := down*stripRows+i, across*b.Cols()+j; row < c.Rows() && col < c.Cols() {
			setEntry(c, addend, plane, row, col, sums[i])
		}
	}
}
