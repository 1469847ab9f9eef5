package kernel

import (
	"fmt"
	"unsafe"
)

// Mat is a two-dimensional, row-major array. Copies share the elements.
type Mat[T any] struct {
	// Four words is the largest struct that Go keeps in registers.
	first              unsafe.Pointer
	rows, cols, stride int
}

// NewMat views data as rows × cols elements whose rows start stride elements
// apart. It panics if they do not fit in data.
func NewMat[T any](data []T, rows, cols, stride int) Mat[T] {
	if rows < 0 || cols < 0 || stride < cols {
		panic(fmt.Sprintf("kernel.NewMat: invalid shape %d×%d with stride %d", rows, cols, stride))
	}
	if rows == 0 || cols == 0 {
		return Mat[T]{first: unsafe.Pointer(new(T)), rows: rows, cols: cols} // so that no row is nil
	}
	if cols > len(data) || rows-1 > (len(data)-cols)/stride {
		panic(fmt.Sprintf("kernel.NewMat: %d×%d with stride %d does not fit in %d elements", rows, cols, stride, len(data)))
	}
	return Mat[T]{unsafe.Pointer(&data[0]), rows, cols, stride}
}

// Rows returns the first extent.
func (m Mat[T]) Rows() int { return m.rows }

// Cols returns the second extent.
func (m Mat[T]) Cols() int { return m.cols }

// At returns the element in row i and column j. It panics if either is out of range.
func (m Mat[T]) At(i, j int) (v T) {
	if uint(i) >= uint(m.rows) || uint(j) >= uint(m.cols) {
		panic(indexError{i, m.rows, j, m.cols})
	}
	return *(*T)(unsafe.Add(m.first, (i*m.stride+j)*int(unsafe.Sizeof(v))))
}

// Set stores v in row i and column j. It panics if either is out of range.
func (m Mat[T]) Set(i, j int, v T) {
	if uint(i) >= uint(m.rows) || uint(j) >= uint(m.cols) {
		panic(indexError{i, m.rows, j, m.cols})
	}
	*(*T)(unsafe.Add(m.first, (i*m.stride+j)*int(unsafe.Sizeof(v)))) = v
}

// Ptr returns the address of the element in row i and column j, for an atomic or to
// change one field. It panics if either is out of range.
func (m Mat[T]) Ptr(i, j int) (p *T) {
	if uint(i) >= uint(m.rows) || uint(j) >= uint(m.cols) {
		panic(indexError{i, m.rows, j, m.cols})
	}
	return (*T)(unsafe.Add(m.first, (i*m.stride+j)*int(unsafe.Sizeof(*p))))
}

// Row returns row i, sharing its elements. It panics if i is out of range.
func (m Mat[T]) Row(i int) []T {
	if uint(i) >= uint(m.rows) {
		panic(indexError{i: i, rows: m.rows})
	}
	var v T
	return unsafe.Slice((*T)(unsafe.Add(m.first, i*m.stride*int(unsafe.Sizeof(v)))), m.cols)
}

// indexError is a runtime.Error worded as for a slice of slices. It leaves the
// wording until asked so that At and Set stay small enough to inline.
type indexError struct{ i, rows, j, cols int }

func (indexError) RuntimeError() {}

func (e indexError) Error() string {
	index, length := e.i, e.rows
	if uint(e.i) < uint(e.rows) {
		index, length = e.j, e.cols
	}
	if index < 0 {
		return fmt.Sprintf("runtime error: index out of range [%d]", index)
	}
	return fmt.Sprintf("runtime error: index out of range [%d] with length %d", index, length)
}
