package linalg

// This file multiplies matrices as a textbook does, with an index for each element
// of the result. On a GPU, the compiler tiles such a loop in shared memory and registers.
//
// A small result with long sums, such as 8×1,000,000 times 1,000,000×8, has too few indices to fill a GPU.
// Each sum is then cut into slices of consecutive terms, which have an index each, and a second kernel adds those up.

import (
	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/internal/library"
	"github.com/braid-gpu/braid/kernel"
)

const (
	// fillingIndices is about how many indices keep a large GPU busy, once each thread takes several.
	fillingIndices = 1 << 20
	// minSliceDepth is the fewest terms of a slice. With fewer, storing it would take as long as computing it.
	minSliceDepth = 256
	// minSlices is the fewest slices that repay the second launch.
	minSlices = 4
	// sliceAlignment divides the length of a slice, so that each starts at a line of the cache if its row does.
	sliceAlignment = 32
)

// byElements returns the op that computes each element in one loop.
func (p product[T]) byElements() braid.Op {
	a, saveA := library.Apart(p.a, p.c)
	b, saveB := library.Apart(p.b, p.c)
	oneSlice := enclosed(p.c)
	multiply := kernelFor[T](p.Option)(oneSlice.Range(), operandsArrays[T]{sums: oneSlice, a: a, b: b, sliceDepth: p.depth})
	return braid.Seq(saveA, saveB, multiply)
}

// bySlices returns the op that cuts the sums into slices, or is byElements if that would gain nothing.
func (p product[T]) bySlices() braid.Op {
	slices := min(fillingIndices/p.c.Len(), p.depth/minSliceDepth)
	if slices < minSlices {
		return p.byElements()
	}
	sliceDepth := library.CeilDiv(p.depth, slices*sliceAlignment) * sliceAlignment
	sums := library.Scratch[T](library.CeilDiv(p.depth, sliceDepth), p.planes, p.rows, p.cols)
	transposes := Option{transposeA: p.transposeA, transposeB: p.transposeB}
	multiply := kernelFor[T](transposes)(sums.Range(), operandsArrays[T]{sums: sums, a: p.a, b: p.b, sliceDepth: sliceDepth})
	return braid.Seq(multiply, addSlicesOp(p.c.Range(), p.c, addendFor(p.c, p.Option), sums))
}

// kernelFor returns the constructor of the kernel for some options. Each choice has its
// own, so that the compiler knows which loads walk along a row, and whether c is read.
func kernelFor[T Float](opt Option) func(braid.Range, operandsArrays[T]) braid.Op {
	set, add := setABOp[T], addABOp[T]
	switch {
	case opt.transposeA && opt.transposeB:
		set, add = setAtBtOp[T], addAtBtOp[T]
	case opt.transposeA:
		set, add = setAtBOp[T], addAtBOp[T]
	case opt.transposeB:
		set, add = setABtOp[T], addABtOp[T]
	}
	if opt.accumulate {
		return add
	}
	return set
}

// operands are the arguments of the kernels below. In their names, At and Bt stand for transposes.
type operands[T Float] struct {
	sums       kernel.Vol4[T] // a batch for each slice
	a, b       kernel.Vol[T]
	sliceDepth int
}

//braid:kernel fma
func setAB[T Float](slice, plane, i, j kernel.Index, m operands[T]) {
	*m.sums.Ptr(slice, plane, i, j) = m.sum(slice, plane, i, j, Option{})
}

//braid:kernel fma
func setAtB[T Float](slice, plane, i, j kernel.Index, m operands[T]) {
	*m.sums.Ptr(slice, plane, i, j) = m.sum(slice, plane, i, j, Option{transposeA: true})
}

//braid:kernel fma
func setABt[T Float](slice, plane, i, j kernel.Index, m operands[T]) {
	*m.sums.Ptr(slice, plane, i, j) = m.sum(slice, plane, i, j, Option{transposeB: true})
}

//braid:kernel fma
func setAtBt[T Float](slice, plane, i, j kernel.Index, m operands[T]) {
	*m.sums.Ptr(slice, plane, i, j) = m.sum(slice, plane, i, j, Option{transposeA: true, transposeB: true})
}

//braid:kernel fma
func addAB[T Float](slice, plane, i, j kernel.Index, m operands[T]) {
	*m.sums.Ptr(slice, plane, i, j) += m.sum(slice, plane, i, j, Option{})
}

//braid:kernel fma
func addAtB[T Float](slice, plane, i, j kernel.Index, m operands[T]) {
	*m.sums.Ptr(slice, plane, i, j) += m.sum(slice, plane, i, j, Option{transposeA: true})
}

//braid:kernel fma
func addABt[T Float](slice, plane, i, j kernel.Index, m operands[T]) {
	*m.sums.Ptr(slice, plane, i, j) += m.sum(slice, plane, i, j, Option{transposeB: true})
}

//braid:kernel fma
func addAtBt[T Float](slice, plane, i, j kernel.Index, m operands[T]) {
	*m.sums.Ptr(slice, plane, i, j) += m.sum(slice, plane, i, j, Option{transposeA: true, transposeB: true})
}

// sum adds up one slice of the terms of an element.
func (m operands[T]) sum(slice, plane, i, j int, opt Option) (sum T) {
	a, b := matrixOf(m.a, plane), matrixOf(m.b, plane)
	_, depth := swapIf(opt.transposeA, a.Rows(), a.Cols())
	first := slice * m.sliceDepth
	end := min(first+m.sliceDepth, depth)
	for k := first; k < end; k++ {
		sum += a.At(swapIf(opt.transposeA, i, k)) * b.At(swapIf(opt.transposeB, k, j))
	}
	return sum
}

// matrixOf returns the matrix of a factor that goes with a plane of the result. A single matrix goes with all.
func matrixOf[T any](factor kernel.Vol[T], plane int) kernel.Mat[T] {
	return factor.Plane(min(plane, factor.Planes()-1))
}

//braid:kernel
func addSlices[T Float](plane, i, j kernel.Index, c, addend kernel.Vol[T], sums kernel.Vol4[T]) {
	var sum kernel.Sum[T]
	for slice := range sums.Vols() {
		sum.Add(sums.At(slice, plane, i, j))
	}
	setEntry(c, addend, plane, i, j, sum.Value())
}

// setEntry stores an element of a product. See addendFor.
func setEntry[T Float](c, addend kernel.Vol[T], plane, i, j int, sum T) {
	if plane < addend.Planes() {
		sum += addend.At(plane, i, j)
	}
	c.Set(plane, i, j, sum)
}
