package kernel

import (
	"fmt"
	"unsafe"
)

// Vol is a three-dimensional, row-major array: a stack of planes. Copies share the elements.
type Vol[T any] struct {
	// At and Set do not go through Plane, as they would then be too large to inline.
	first                  unsafe.Pointer
	planes, rows, cols     int
	planeStride, rowStride int
}

// NewVol views data as planes × rows × cols elements, whose planes start
// planeStride elements apart and whose rows rowStride. It panics if they do not fit in data.
func NewVol[T any](data []T, planes, rows, cols, planeStride, rowStride int) Vol[T] {
	if planes == 0 && rows >= 0 && cols >= 0 {
		return Vol[T]{rows: rows, cols: cols}
	}
	top := NewMat(data, rows, cols, rowStride)
	v := Vol[T]{first: top.first, planes: planes, rows: rows, cols: cols, rowStride: top.stride}
	if planes > 0 && (rows == 0 || cols == 0) {
		return v
	}
	size := (rows-1)*rowStride + cols
	v.planeStride = planeStride
	if planes < 0 || planeStride < size || planes-1 > (len(data)-size)/planeStride {
		panic(fmt.Sprintf("kernel.NewVol: %d planes of %d×%d with stride %d do not fit in %d elements", planes, rows, cols, planeStride, len(data)))
	}
	return v
}

// Planes returns the first extent.
func (v Vol[T]) Planes() int { return v.planes }

// Rows returns the second extent.
func (v Vol[T]) Rows() int { return v.rows }

// Cols returns the third extent.
func (v Vol[T]) Cols() int { return v.cols }

// Plane returns plane i, sharing its elements. It panics if i is out of range.
func (v Vol[T]) Plane(i int) Mat[T] {
	if uint(i) >= uint(v.planes) {
		panic(indexError{i: i, rows: v.planes})
	}
	var element T
	return Mat[T]{unsafe.Add(v.first, i*v.planeStride*int(unsafe.Sizeof(element))), v.rows, v.cols, v.rowStride}
}

// At returns the element in plane i, row j and column k. It panics if any is out of range.
func (v Vol[T]) At(i, j, k int) (x T) {
	if uint(i) >= uint(v.planes) || uint(j) >= uint(v.rows) || uint(k) >= uint(v.cols) {
		panic(volIndexError{i, v.planes, j, v.rows, k, v.cols})
	}
	return *(*T)(unsafe.Add(v.first, (i*v.planeStride+j*v.rowStride+k)*int(unsafe.Sizeof(x))))
}

// Set stores x in plane i, row j and column k. It panics if any is out of range.
func (v Vol[T]) Set(i, j, k int, x T) {
	if uint(i) >= uint(v.planes) || uint(j) >= uint(v.rows) || uint(k) >= uint(v.cols) {
		panic(volIndexError{i, v.planes, j, v.rows, k, v.cols})
	}
	*(*T)(unsafe.Add(v.first, (i*v.planeStride+j*v.rowStride+k)*int(unsafe.Sizeof(x)))) = x
}

// Ptr returns the address of the element in plane i, row j and column k. It panics if any is out of range.
func (v Vol[T]) Ptr(i, j, k int) (p *T) {
	if uint(i) >= uint(v.planes) || uint(j) >= uint(v.rows) || uint(k) >= uint(v.cols) {
		panic(volIndexError{i, v.planes, j, v.rows, k, v.cols})
	}
	return (*T)(unsafe.Add(v.first, (i*v.planeStride+j*v.rowStride+k)*int(unsafe.Sizeof(*p))))
}

// volIndexError is indexError for three dimensions.
type volIndexError struct{ i, planes, j, rows, k, cols int }

func (volIndexError) RuntimeError() {}

func (e volIndexError) Error() string {
	if uint(e.i) >= uint(e.planes) {
		return indexError{i: e.i, rows: e.planes}.Error()
	}
	return indexError{e.j, e.rows, e.k, e.cols}.Error()
}
