package gonum

// This file finds the elements of a matrix in memory.

import (
	"reflect"

	"gonum.org/v1/gonum/mat"

	"github.com/braid-gpu/braid/internal/errs"
)

var errNil = errs.Invalid("the matrix is nil")

// isNil reports whether a matrix is nil, a nil pointer, or the transpose of either.
func isNil(m mat.Matrix) bool {
	if v := reflect.ValueOf(m); m == nil || v.Kind() == reflect.Pointer && v.IsNil() {
		return true
	}
	transpose, isTranspose := m.(mat.Untransposer)
	return isTranspose && isNil(transpose.Untranspose())
}

// A storage is rows of elements that start stride elements apart in data. A vector has a row for each element.
type storage struct {
	data               []float64
	rows, cols, stride int
	shape              []int // of the array that stands for the matrix
}

// storageOf returns the memory of a dense matrix or vector, or a copy of any other.
func storageOf(m mat.Matrix) storage {
	switch m := m.(type) {
	case *mat.Dense:
		raw := m.RawMatrix()
		return storage{data: raw.Data, rows: raw.Rows, cols: raw.Cols, stride: raw.Stride, shape: shapeOf(m)}
	case *mat.VecDense:
		raw := m.RawVector()
		return storage{data: raw.Data, rows: raw.N, cols: 1, stride: raw.Inc, shape: shapeOf(m)}
	}
	return copyOf(m)
}

// copyOf returns the elements of any matrix in new memory, without gaps.
func copyOf(m mat.Matrix) storage {
	rows, cols := m.Dims()
	s := storage{data: make([]float64, rows*cols), rows: rows, cols: cols, stride: cols, shape: shapeOf(m)}
	if len(s.data) > 0 {
		mat.NewDense(rows, cols, s.data).Copy(m)
	}
	return s
}

func shapeOf(m mat.Matrix) []int {
	if v, isVector := m.(mat.Vector); isVector {
		return []int{v.Len()}
	}
	rows, cols := m.Dims()
	return []int{rows, cols}
}

func (s storage) isEmpty() bool { return s.rows == 0 || s.cols == 0 }

func (s storage) hasGaps() bool { return !s.isEmpty() && s.rows > 1 && s.stride > s.cols }

// span returns the data from the first element to the last.
func (s storage) span() []float64 {
	if s.isEmpty() {
		return nil
	}
	return s.data[:(s.rows-1)*s.stride+s.cols]
}
