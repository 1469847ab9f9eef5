package core

import (
	"reflect"
	"sync/atomic"
	"unsafe"

	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/run/memory"
)

// A TypedArray is the inside of braid.Array. Its element type only keeps arrays of different types apart.
type TypedArray[T any] struct {
	_     [0]T
	array Array
}

// Untyped returns nil for a nil array.
func (a *TypedArray[T]) Untyped() *Array {
	if a == nil {
		return nil
	}
	return &a.array
}

// An Array is a view, or the error that kept it from being one.
type Array struct {
	view   *plan.View
	err    error
	whole  *Array // that owns the memory, if this is a view of another
	closed atomic.Bool
}

// NewArray returns a temporary, whose buffer a device can adopt.
func NewArray[T any](site errs.Site, extents []int) *TypedArray[T] {
	a := new(TypedArray[T])
	err := CheckElement[T]()
	if err == nil {
		a.array.view, err = plan.NewView(site, int(reflect.TypeFor[T]().Size()), extents)
	}
	a.array.err = site.Wrap(err)
	return a
}

// NewArrayFor is NewArray for an array that is to have the elements of a slice of some length. Without extents it has one dimension.
func NewArrayFor[T any](site errs.Site, length int, extents []int) *TypedArray[T] {
	if len(extents) == 0 {
		extents = []int{length}
	}
	a := NewArray[T](site, extents)
	if v := a.array.view; v != nil && v.Len() != length {
		return Broken[T](site.Wrap(errs.Invalid("a slice of %d elements cannot have shape %s", length, v.Shape())))
	}
	return a
}

// Broken returns an array that fails every op that uses it.
func Broken[T any](err error) *TypedArray[T] { return &TypedArray[T]{array: Array{err: err}} }

// CheckElement returns an error unless a T is plain bytes.
func CheckElement[T any]() error { return CheckElementType(reflect.TypeFor[T]()) }

// CheckElementType is [CheckElement] for a type that is known only at run time.
func CheckElementType(t reflect.Type) error {
	if t.Size() == 0 || !isPlain(t) {
		return errs.Invalid("elements must be numbers, bools, or structs or arrays of them, and not empty; found %v", t)
	}
	return nil
}

// isPlain reports whether a type is a number, a bool, or a struct or array of them.
func isPlain(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Bool,
		reflect.Int, reflect.Int8, reflect.Int16, reflect.Int32, reflect.Int64,
		reflect.Uint, reflect.Uint8, reflect.Uint16, reflect.Uint32, reflect.Uint64, reflect.Uintptr,
		reflect.Float32, reflect.Float64, reflect.Complex64, reflect.Complex128:
		return true
	case reflect.Array:
		return isPlain(t.Elem())
	case reflect.Struct:
		for field := range t.Fields() {
			if !isPlain(field.Type) {
				return false
			}
		}
		return true
	}
	return false
}

// Shape returns the view for asking its shape, or nil.
func (a *Array) Shape() *plan.View {
	if a == nil {
		return nil
	}
	return a.view
}

// Range returns the array's indices, or a range that carries its error.
func (a *Array) Range() Range {
	if v := a.Shape(); v != nil {
		return Range{box: v.Box()}
	}
	return Range{err: a.Err()}
}

// View returns the view for use in an op.
func (a *Array) View() (*plan.View, error) {
	switch {
	case a != nil && a.err != nil:
		return nil, a.err
	case a == nil || a.view == nil:
		return nil, errs.Invalid("the array is nil or was not made by Braid")
	case a.owner().closed.Load():
		return nil, errs.Closed(a.view.Buffer.String())
	}
	return a.view, nil
}

// owner returns the array that owns the memory, which is the only one that can be closed.
func (a *Array) owner() *Array {
	if a.whole != nil {
		return a.whole
	}
	return a
}

// Err returns an error unless the array can be used in an op.
func (a *Array) Err() error {
	_, err := a.View()
	return err
}

// One is View for an array that must have exactly one element.
func (a *Array) One() (*plan.View, error) {
	v, err := a.View()
	if err == nil && v.Len() != 1 {
		return nil, errs.Invalid("%v must have one element, not %d", v.Buffer, v.Len())
	}
	return v, err
}

// Close releases the array's memory once no submitted work holds it.
func (a *Array) Close() error {
	switch {
	case a == nil || a.view == nil:
		return a.Err()
	case a.whole != nil:
		return errs.Invalid("a view does not own its memory; close %v", a.view.Buffer)
	}
	a.closed.Store(true)
	if a.view.Buffer.Storage != nil {
		memory.Of(a.view.Buffer).Close()
	}
	return nil
}

// Bytes returns the memory of a slice of plain elements.
func Bytes[T any](s []T) []byte {
	var element T
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), len(s)*int(unsafe.Sizeof(element)))
}

// Elements is the inverse of Bytes.
func Elements[T any](b []byte) []T {
	var element T
	if len(b) == 0 {
		return nil
	}
	return unsafe.Slice((*T)(unsafe.Pointer(&b[0])), len(b)/int(unsafe.Sizeof(element)))
}
