package kernel

import (
	"fmt"
	"unsafe"
)

// Vol4 is a four-dimensional, row-major array: a stack of volumes. Copies share the elements.
type Vol4[T any] struct {
	top          Vol[T] // the first volume
	vols, stride int
}

// NewVol4 views data as vols × planes × rows × cols elements, whose volumes start volStride elements
// apart, whose planes planeStride and whose rows rowStride. It panics if they do not fit in data.
func NewVol4[T any](data []T, vols, planes, rows, cols, volStride, planeStride, rowStride int) Vol4[T] {
	if vols == 0 && min(planes, rows, cols) >= 0 {
		return Vol4[T]{top: Vol[T]{planes: planes, rows: rows, cols: cols}}
	}
	top := NewVol(data, planes, rows, cols, planeStride, rowStride)
	if vols > 0 && min(planes, rows, cols) == 0 {
		return Vol4[T]{top: top, vols: vols}
	}
	size := (planes-1)*planeStride + (rows-1)*rowStride + cols
	if vols < 0 || volStride < size || vols-1 > (len(data)-size)/volStride {
		panic(fmt.Sprintf("kernel.NewVol4: %d volumes of %d×%d×%d with stride %d do not fit in %d elements", vols, planes, rows, cols, volStride, len(data)))
	}
	return Vol4[T]{top: top, vols: vols, stride: volStride}
}

// Vols returns the first extent.
func (v Vol4[T]) Vols() int { return v.vols }

// Planes returns the second extent.
func (v Vol4[T]) Planes() int { return v.top.planes }

// Rows returns the third extent.
func (v Vol4[T]) Rows() int { return v.top.rows }

// Cols returns the fourth extent.
func (v Vol4[T]) Cols() int { return v.top.cols }

// Vol returns volume i, sharing its elements. It panics if i is out of range.
func (v Vol4[T]) Vol(i int) Vol[T] {
	if uint(i) >= uint(v.vols) {
		panic(indexError{i: i, rows: v.vols})
	}
	var element T
	vol := v.top
	vol.first = unsafe.Add(vol.first, i*v.stride*int(unsafe.Sizeof(element)))
	return vol
}

// At returns the element in volume i, plane j, row k and column l. It panics if any is out of range.
func (v Vol4[T]) At(i, j, k, l int) T { return *v.Ptr(i, j, k, l) }

// Set stores x in volume i, plane j, row k and column l. It panics if any is out of range.
func (v Vol4[T]) Set(i, j, k, l int, x T) { *v.Ptr(i, j, k, l) = x }

// Ptr returns the address of the element in volume i, plane j, row k and column l. It panics if any is out of range.
func (v Vol4[T]) Ptr(i, j, k, l int) *T { return v.Vol(i).Ptr(j, k, l) }
