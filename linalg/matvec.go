package linalg

import (
	"cmp"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/internal/library"
	"github.com/braid-gpu/braid/kernel"
)

// MatVec returns an op that sets the vector y to the product of the matrix a and the vector x.
//
// It takes the options [TransposeA] and [Accumulate]. The products are added in float64.
func MatVec[T Float](y, a, x *braid.Array[T], opts ...Option) braid.Op {
	return matVec(y, a, x, merge(opts)).Named("linalg.MatVec")
}

func matVec[T Float](y, a, x *braid.Array[T], opt Option) braid.Op {
	if err := library.Check("a", a); err != nil {
		return braid.Fail(err)
	}
	if rankOf(a) != 2 {
		return library.Invalid("a must have two dimensions, and its shape is %s", library.ShapeOf(a))
	}
	if opt.transposeB {
		return library.Invalid("the option TransposeB is for MatMul; use TransposeA")
	}
	rows, cols := swapIf(opt.transposeA, a.Shape()[0], a.Shape()[1])
	if err := cmp.Or(checkVector("y", y, rows), checkVector("x", x, cols)); err != nil {
		return braid.Fail(err)
	}

	out, store := library.Output(y, library.Overlap(y, a))
	x, loadX := library.PackedApart(x, out)
	var loadY braid.Op
	if opt.accumulate && out != y {
		loadY = braid.Copy(out, y)
	}
	return braid.Seq(loadX, loadY, timesVector(out, a, x, opt), store)
}

// timesVector is MatVec for vectors without gaps, where y shares no memory with a or x.
func timesVector[T Float](y, a, x *braid.Array[T], opt Option) braid.Op {
	all, addend := elementsOf(y), addendFor(y, opt)
	if !opt.transposeA {
		return rowsTimesVectorOp(all, y, addend, a, x)
	}
	return library.ByDevice(columnsTimesVectorOp(all, y, addend, a, x), columnsTimesVectorInOrderOp(all, y, addend, a, x))
}

// swapIf returns two extents or indices, in the other order if their matrix is transposed.
func swapIf(isTransposed bool, rows, cols int) (int, int) {
	if isTransposed {
		return cols, rows
	}
	return rows, cols
}

//braid:kernel
func rowsTimesVector[T Float](i kernel.Index, y, addend []T, a kernel.Mat[T], x []T) {
	var sum kernel.Sum[T]
	for j, v := range a.Row(i) {
		sum.Add(v * x[j])
	}
	setElement(y, addend, i, sum.Value())
}

//braid:kernel
func columnsTimesVector[T Float](j kernel.Index, y, addend []T, a kernel.Mat[T], x []T) {
	var sum kernel.Sum[T]
	for i := range a.Rows() {
		sum.Add(a.At(i, j) * x[i])
	}
	setElement(y, addend, j, sum.Value())
}

// columnsTimesVectorInOrder has a plain +=, with which a CPU takes many columns along a row together.
//
//braid:kernel
func columnsTimesVectorInOrder[T Float](j kernel.Index, y, addend []T, a kernel.Mat[T], x []T) {
	sum := 0.0
	for i := range a.Rows() {
		sum += float64(a.At(i, j) * x[i])
	}
	setElement(y, addend, j, T(sum))
}

// setElement stores an element of a product. See addendFor.
func setElement[T Float](y, addend []T, i int, sum T) {
	if i < len(addend) {
		sum += addend[i]
	}
	y[i] = sum
}
