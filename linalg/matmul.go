package linalg

// This file checks the arguments of a matrix product, and picks an algorithm for its shape and device.

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/library"
)

// MatMul returns an op that sets c to the matrix product of a and b. It takes
// the options [TransposeA], [TransposeB] and [Accumulate].
//
// An array of three dimensions is a batch, whose first index picks a matrix. If a or b is one, c must be too, and
// gets the product of each pair. A single matrix, or a batch of one, is paired with every matrix of the other.
//
// The products are added with at least the precision of T. The op may need temporary memory: on
// the CPU for copies of a and b, and on a GPU for a million elements, or a copy of what overlaps c.
func MatMul[T Float](c, a, b *braid.Array[T], opts ...Option) braid.Op {
	return matMul(c, a, b, merge(opts)).Named("linalg.MatMul")
}

// A product is the arguments of a [MatMul], which fit each other.
type product[T Float] struct {
	c, a, b *braid.Array[T] // each has three dimensions, and a or b may have only one matrix
	Option

	planes, rows, cols int // the extents of c
	depth              int // the number of terms in each element of c
}

func matMul[T Float](c, a, b *braid.Array[T], opt Option) braid.Op {
	p, err := newProduct(c, a, b, opt)
	switch {
	case err != nil:
		return braid.Fail(err)
	case c.Len() == 0: // a launch without indices still checks that the arrays are of its device
		return p.byElements()
	case p.planes == 1 && p.cols == 1:
		return matVec(c, p.a.Sub(0), b, Option{transposeA: opt.transposeA, accumulate: opt.accumulate})
	case p.planes == 1 && p.rows == 1: // a row times b is the transpose of b times a column
		return matVec(c, p.b.Sub(0), a, Option{transposeA: !opt.transposeB, accumulate: opt.accumulate})
	}
	return library.ByDevice(p.bySlices(), p.onCPU())
}

func (p product[T]) onCPU() braid.Op {
	switch {
	case p.hasFewRows():
		return p.byFewRows()
	case !p.isWorthPacking():
		return p.byElements()
	case hasVectorLoops && p.cols >= minStripCols:
		return p.byStrips()
	}
	return p.byPatches()
}

func newProduct[T Float](c, a, b *braid.Array[T], opt Option) (product[T], error) {
	if err := cmp.Or(checkStack("c", c), checkStack("a", a), checkStack("b", b)); err != nil {
		return product[T]{}, err
	}
	p := product[T]{c: asStack(c), a: asStack(a), b: asStack(b), Option: opt}
	planesOfA, rowsOfA, colsOfA := extentsOf(p.a)
	planesOfB, rowsOfB, colsOfB := extentsOf(p.b)
	rowsOfA, colsOfA = swapIf(opt.transposeA, rowsOfA, colsOfA)
	rowsOfB, colsOfB = swapIf(opt.transposeB, rowsOfB, colsOfB)
	p.rows, p.cols, p.depth = rowsOfA, colsOfB, colsOfA
	p.planes = planesOfA
	if planesOfA == 1 {
		p.planes = planesOfB
	}
	shape := []int{p.planes, p.rows, p.cols}
	if rankOf(a) == 2 && rankOf(b) == 2 {
		shape = shape[1:]
	}

	factors := func() string {
		return describeFactor("a", a, opt.transposeA) + " by " + describeFactor("b", b, opt.transposeB)
	}
	switch {
	case colsOfA != rowsOfB:
		return p, errs.Invalid("cannot multiply %s: the first has %d columns and the second %d rows", factors(), colsOfA, rowsOfB)
	case planesOfB != p.planes && planesOfB != 1:
		return p, errs.Invalid("cannot multiply %s: the batches differ in length", factors())
	case !slices.Equal(c.Shape(), shape):
		return p, errs.Invalid("c has shape %s, and multiplying %s gives %s", library.ShapeOf(c), factors(), describeShape(shape))
	}
	return p, nil
}

// describeFactor words an argument, as in "the transpose of a (3×4)".
func describeFactor[T any](name string, a *braid.Array[T], isTransposed bool) string {
	text := fmt.Sprintf("%s (%s)", name, library.ShapeOf(a))
	if isTransposed {
		return "the transpose of " + text
	}
	return text
}
