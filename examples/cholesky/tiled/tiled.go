// Package tiled is the tiled Cholesky factorisation, written as if it ran in order.
package tiled

//go:generate go tool braid gen

import (
	"math"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/kernel"
)

type matrix = kernel.Mat[float64]

// remainder returns c[i,j] less the product of the first n rows of columns i of a and j of b.
func remainder(c, a, b matrix, i, j, n int) float64 {
	v := c.At(i, j)
	for k := range n {
		v -= a.At(k, i) * b.At(k, j)
	}
	return v
}

// potrf factors a tile on the diagonal, with one block of threads.
//
//braid:kernel
func potrf(t kernel.Thread, a matrix) {
	for i := range a.Rows() {
		if t.Rank() == 0 {
			v := remainder(a, a, a, i, i, i)
			if !(v > 0) {
				panic("the matrix is not positive definite")
			}
			a.Set(i, i, math.Sqrt(v))
		}
		t.Barrier()
		for j := i + 1 + t.Rank(); j < a.Cols(); j += t.BlockSize().X {
			a.Set(i, j, remainder(a, a, a, i, j, i)/a.At(i, i))
		}
		t.Barrier()
	}
}

// trsm solves uᵀx = b for column j, in place.
//
//braid:kernel
func trsm(j kernel.Index, b, u matrix) {
	for i := range b.Rows() {
		b.Set(i, j, remainder(b, u, b, i, j, i)/u.At(i, i))
	}
}

// gemm subtracts aᵀb from c, or only from its upper triangle.
//
//braid:kernel
func gemm(i, j kernel.Index, c, a, b matrix, upper bool) {
	if !upper || i <= j {
		c.Set(i, j, remainder(c, a, b, i, j, a.Rows()))
	}
}

// Factor gives do the tasks that replace the upper triangle of a symmetric,
// positive definite matrix A with U such that UᵀU = A. The size of a tile is at least 1.
func Factor(a *braid.Array[float64], size int, do func(...braid.Op)) {
	n := a.Shape()[0]
	span := func(from int) braid.Range { return braid.Span(from, min(from+size, n)) }
	tile := func(i, j int) *braid.Array[float64] { return a.View(braid.Box(span(i), span(j))) }
	for k := 0; k < n; k += size {
		do(potrfOp(braid.Blocks(1).Threads(min(size, 256)), tile(k, k)))
		for j := k + size; j < n; j += size {
			do(trsmOp(braid.Span(0, span(j).Len()), tile(k, j), tile(k, k)))
		}
		for i := k + size; i < n; i += size {
			for j := i; j < n; j += size {
				c := tile(i, j)
				do(gemmOp(c.Range(), c, tile(k, i), tile(k, j), i == j))
			}
		}
	}
}
