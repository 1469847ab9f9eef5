package braid

import (
	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/run/core"
)

// View returns the elements in r as an array that shares their memory and whose
// indices start at 0. If r reaches outside a, using the view is an error.
func (a *Array[T]) View(r Range) *Array[T] {
	return derive[T](a.inside(), func(v *plan.View) (*plan.View, error) {
		box, err := core.Range(r).Box()
		if err != nil {
			return nil, err
		}
		return v.Sub(box)
	})
}

// Sub returns a view of the elements whose first index is i, without that
// dimension: a matrix of a stack, a row of a matrix, or one element of a vector.
// If a has no such index, using the view is an error.
func (a *Array[T]) Sub(i int) *Array[T] {
	return derive[T](a.inside(), func(v *plan.View) (*plan.View, error) { return v.At(i) })
}

// Reshape returns a view of the same elements, in the same row-major order, with
// other extents. One of them may be -1, which stands for what the others leave.
// If a has gaps between its rows, or another number of elements, using the view is an error.
func (a *Array[T]) Reshape(extents ...int) *Array[T] {
	return derive[T](a.inside(), func(v *plan.View) (*plan.View, error) { return v.Reshape(extents) })
}

// Reinterpret returns a view of the same bytes as elements of another type, such as the
// bytes of an RGBA image as one uint32 for each pixel. The last extent scales by the
// sizes of the types, and a scalar that holds several U becomes a vector.
//
// Using the view is an error unless it starts at a multiple of U's alignment, and each row
// and each gap holds a whole number of U. A bool must be 0 or 1, so U cannot hold one, and
// if T does the view can only be read.
func Reinterpret[U, T any](a *Array[T]) *Array[U] {
	return derive[U](a.inside(), core.Reinterpret[U, T])
}

// derive returns a view of a, or an array that carries the error and the line of the user's call.
func derive[T any](a *core.Array, how func(*plan.View) (*plan.View, error)) *Array[T] {
	view, err := core.Derive[T](a, how)
	if err != nil { // only now, since finding the caller takes longer than making a view
		view = core.Broken[T](errs.Above(1).Wrap(err))
	}
	return (*Array[T])(view)
}
