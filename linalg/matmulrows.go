package linalg

// This file multiplies a few rows by a large matrix on a CPU. Packing that would take longer than the product.
//
// An index computes some columns of the result. It goes down b once, four rows at a time, and adds them to two rows of sums at a time:
//
//	upper[j] += a[i][k]*b[k][j]   + … + a[i][k+3]*b[k+3][j]
//	lower[j] += a[i+1][k]*b[k][j] + … + a[i+1][k+3]*b[k+3][j]
//
// The terms are added in the same order as in a patch, which gives the same bits.

import (
	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/internal/library"
	"github.com/braid-gpu/braid/kernel"
)

const (
	// maxFewRows is the most rows for which this beats packing. It is even.
	maxFewRows = 24
	// fewRowsCols is the most columns that an index takes. Their sums then stay in the cache.
	fewRowsCols = 256
	// minFewRowsSide is the fewest rows and columns of b that repay zeroing the sums, and starting each pass.
	minFewRowsSide = 96
	// fewRowsTerms is how many terms a pass adds to each sum.
	fewRowsTerms = 4
)

// hasFewRows reports whether byFewRows can compute the product, and b is large enough to gain.
func (p product[T]) hasFewRows() bool {
	return p.rows <= maxFewRows && min(p.cols, p.depth) >= minFewRowsSide && !p.transposeB
}

// byFewRows returns the op that reads b where it is.
func (p product[T]) byFewRows() braid.Op {
	a, saveA := library.Apart(p.a, p.c)
	b, saveB := library.Apart(p.b, p.c)
	parts := 2 * library.CeilDiv(p.cols, 2*fewRowsCols) // so that even a narrow product has work for two cores
	width := library.CeilDiv(p.cols, parts)
	all := indices(p.planes, library.CeilDiv(p.cols, width))
	return braid.Seq(saveA, saveB, multiplyFewRowsOp(all, p.c, addendFor(p.c, p.Option), a, b, width, p.transposeA))
}

//braid:kernel
func multiplyFewRows[T Float](plane, across kernel.Index, c, addend, left, right kernel.Vol[T], width int, transposeA bool) {
	a, b := matrixOf(left, plane), matrixOf(right, plane)
	first := across * width
	cols := min(width, b.Cols()-first)
	var sums [maxFewRows][fewRowsCols]T
	k := 0
	for ; k+fewRowsTerms <= b.Rows(); k += fewRowsTerms {
		for i := 0; i < c.Rows(); i += 2 {
			var factors [2][fewRowsTerms]T
			for term := range fewRowsTerms {
				factors[0][term] = a.At(swapIf(transposeA, i, k+term))
				factors[1][term] = a.At(swapIf(transposeA, min(i+1, c.Rows()-1), k+term)) // an odd last row is computed twice
			}
			addTerms(sums[i][:cols], sums[i+1][:cols], &factors, b, k, first)
		}
	}
	for i := range c.Rows() {
		for j, sum := range sums[i][:cols] {
			for rest := k; rest < b.Rows(); rest++ {
				sum += a.At(swapIf(transposeA, i, rest)) * b.At(rest, first+j)
			}
			setEntry(c, addend, plane, i, first+j, sum)
		}
	}
}

// addTerms adds the rows of b from k on, times their factors, to the sums of the columns from first on.
// The slices have one length, and the factors are in variables, so that Go's compiler needs no check or load for them in the loop.
func addTerms[T Float](upper, lower []T, factors *[2][fewRowsTerms]T, b kernel.Mat[T], k, first int) {
	n := len(upper)
	lower = lower[:n]
	b0, b1, b2, b3 := b.Row(k)[first:][:n], b.Row(k + 1)[first:][:n], b.Row(k + 2)[first:][:n], b.Row(k + 3)[first:][:n]
	u0, u1, u2, u3 := factors[0][0], factors[0][1], factors[0][2], factors[0][3]
	l0, l1, l2, l3 := factors[1][0], factors[1][1], factors[1][2], factors[1][3]
	for j := range upper {
		x0, x1, x2, x3 := b0[j], b1[j], b2[j], b3[j]
		upper[j] = upper[j] + u0*x0 + u1*x1 + u2*x2 + u3*x3
		lower[j] = lower[j] + l0*x0 + l1*x1 + l2*x2 + l3*x3
	}
}
