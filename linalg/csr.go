package linalg

import (
	"cmp"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/library"
	"github.com/braid-gpu/braid/kernel"
)

// A CSR is a sparse matrix in compressed sparse rows. It lists its entries row by row, so
//
//	5 0 7
//	0 0 0
//	0 9 0
//
// has the RowStarts {0, 2, 2, 3}, the Columns {0, 2, 1} and the Values {5, 7, 9}.
// The entries of a row may come in any order, and those for the same column add up.
//
// Arrays of the wrong length make an op fail with [braid.ErrInvalid]. Row starts that do not rise
// from 0 to the number of entries, or a column outside the matrix, are a [*braid.Fault] when it runs.
type CSR[T Float] struct {
	Rows, Cols int
	// RowStarts has the number of each row's first entry, and then the number of entries.
	RowStarts *braid.Array[int32]
	// Columns has the column of each entry, counted from 0.
	Columns *braid.Array[int32]
	// Values has the value of each entry.
	Values *braid.Array[T]
}

// MatVec returns an op that sets the vector y to the product of a and the vector x.
func (a CSR[T]) MatVec(y, x *braid.Array[T]) braid.Op {
	return a.matVec(y, x).Named("linalg.CSR.MatVec")
}

func (a CSR[T]) matVec(y, x *braid.Array[T]) braid.Op {
	if err := cmp.Or(a.check(), checkVector("y", y, a.Rows), checkVector("x", x, a.Cols)); err != nil {
		return braid.Fail(err)
	}
	a, loadA := a.packed()
	x, loadX := library.Packed(x)
	out, store := library.Output(y, library.Overlap(y, x) || a.overlaps(y))
	return braid.Seq(loadA, loadX, a.checkedTimesVector(out, x), store)
}

// check returns an error unless the arrays can be used, and have the right lengths.
func (a CSR[T]) check() error {
	if a.Rows < 0 || a.Cols < 0 {
		return errs.Invalid("a sparse matrix cannot have %d rows and %d columns", a.Rows, a.Cols)
	}
	entries := a.Values.Len()
	if a.Rows == 0 && entries > 0 {
		return errs.Invalid("a sparse matrix without rows cannot have %d Values", entries)
	}
	return cmp.Or(checkVector("RowStarts", a.RowStarts, a.Rows+1), checkVector("Values", a.Values, entries), checkVector("Columns", a.Columns, entries))
}

// packed returns the matrix in arrays without gaps, and the op that must fill those first.
func (a CSR[T]) packed() (CSR[T], braid.Op) {
	starts, loadStarts := library.Packed(a.RowStarts)
	columns, loadColumns := library.Packed(a.Columns)
	values, loadValues := library.Packed(a.Values)
	a.RowStarts, a.Columns, a.Values = starts, columns, values
	return a, braid.Seq(loadStarts, loadColumns, loadValues)
}

func (a CSR[T]) overlaps(other *braid.Array[T]) bool {
	return library.Overlap(other, a.RowStarts) || library.Overlap(other, a.Columns) || library.Overlap(other, a.Values)
}

// checkedTimesVector is MatVec for arrays without gaps, where y shares no memory with the others.
func (a CSR[T]) checkedTimesVector(y, x *braid.Array[T]) braid.Op {
	return checkedSparseTimesVectorOp(braid.Span(0, a.Rows), y, a.RowStarts, a.Columns, a.Values, x)
}

// timesVector is checkedTimesVector for a matrix that has passed its checks before.
func (a CSR[T]) timesVector(y, x *braid.Array[T]) braid.Op {
	return sparseTimesVectorOp(braid.Span(0, a.Rows), y, a.RowStarts, a.Columns, a.Values, x)
}

// checkedSparseTimesVector faults unless every entry is in exactly one row. Go's own check of x finds a wrong column.
//
//braid:kernel
func checkedSparseTimesVector[T Float](row kernel.Index, y []T, rowStarts, columns []int32, values, x []T) {
	start, end := int(rowStarts[row]), int(rowStarts[row+1])
	switch {
	case start < 0, row == 0 && start != 0:
		panic("the RowStarts of a sparse matrix must begin with 0, and not be negative")
	case end < start:
		panic("the RowStarts of a sparse matrix must not decrease")
	case end > len(values), row == len(y)-1 && end != len(values):
		panic("the RowStarts of a sparse matrix must end with the number of its Values, and not exceed that")
	}
	sparseTimesVector(row, y, rowStarts, columns, values, x)
}

//braid:kernel
func sparseTimesVector[T Float](row kernel.Index, y []T, rowStarts, columns []int32, values, x []T) {
	var sum T
	end := rowStarts[row+1]
	for entry := rowStarts[row]; entry < end; entry++ {
		sum += times(values[entry], x[columns[entry]])
	}
	y[row] = sum
}
