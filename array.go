package braid

import (
	"reflect"
	"slices"

	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/run/core"
)

// An Array is device memory of zero to four dimensions, in row-major order. T
// is a number, a bool, or a struct or array of them. Errors know an array by the
// line that made it, and by its name if it has one.
type Array[T any] core.TypedArray[T]

func (a *Array[T]) inside() *core.Array { return (*core.TypedArray[T])(a).Untyped() }

// Make returns a zeroed array, which has one element if there are no extents.
// It does not wait for any stream.
func Make[T any](dev *Device, extents ...int) (*Array[T], error) {
	site := errs.Caller()
	return allocate(dev, "Make", site, core.NewArray[T](site, extents))
}

// allocate gives a new array its memory on a device, for a call that the user has made at site.
func allocate[T any](dev *Device, call string, site errs.Site, a *core.TypedArray[T]) (*Array[T], error) {
	e, err := dev.inside().EngineUnlessForbidden(call, site)
	if err != nil {
		return nil, site.Wrap(err)
	}
	v, err := a.Untyped().View()
	if err != nil {
		return nil, err
	}
	e.Memory().Adopt(v.Buffer)
	if err := e.Memory().Allocate(v.Buffer); err != nil {
		return nil, site.Wrap(err)
	}
	return (*Array[T])(a), nil
}

// MakeOn returns a zeroed array that is allocated when s gets to this point, so
// it can reuse the memory of arrays that were closed after earlier work. A
// failure is the stream's error.
//
// If s is capturing, the array belongs to the graph. All its nodes share it, and
// it is zeroed for each launch and lasts until that ends.
func MakeOn[T any](s *Stream, extents ...int) *Array[T] {
	site := errs.Caller()
	if err := s.inside().Err(); err != nil {
		return (*Array[T])(core.Broken[T](site.Wrap(err)))
	}
	a := core.NewArray[T](site, extents)
	v, err := a.Untyped().View()
	if err != nil {
		s.inside().Do(site, core.Failed(site, err))
		return (*Array[T])(a)
	}
	s.inside().Make(v.Buffer, site)
	return (*Array[T])(a)
}

// Temp returns scratch memory that belongs to no device. Each call of Do that
// uses it, and each launch of a graph that does, gets a zeroed array that lasts
// until it ends. Reading a Temp that the same submission never writes is an error,
// and so is reading zeros where an earlier one left a value that it did not read
// itself. To keep values from one Do to the next, use [MakeOn].
//
// In a capture, a value that one Do leaves unread reaches a later Do or node, and
// forked streams that each overwrite the Temp get one each. The capture fails if a Do
// counts on zeros in a Temp that another Do writes.
func Temp[T any](extents ...int) *Array[T] {
	return (*Array[T])(core.NewArray[T](errs.Caller(), extents))
}

// Range returns the array's indices, which start at 0.
func (a *Array[T]) Range() Range { return Range(a.inside().Range()) }

// Len returns the number of elements.
func (a *Array[T]) Len() int {
	if v := a.inside().Shape(); v != nil {
		return v.Len()
	}
	return 0
}

// Shape returns the extents, in a new slice. A scalar has none, and neither has an array that is nil or not valid.
func (a *Array[T]) Shape() []int {
	if v := a.inside().Shape(); v != nil {
		return slices.Clone(v.Extents[:v.Rank])
	}
	return nil
}

// String gives the array's name, shape and type, as in `array "weights" of 12×8×8 float32`.
func (a *Array[T]) String() string { return a.inside().Describe(reflect.TypeFor[T]()) }

// Close releases the memory once the work already submitted has ended. Using the
// array or its views after that is an error, and so is closing a view.
func (a *Array[T]) Close() error { return errs.Caller().Wrap(a.inside().Close()) }
