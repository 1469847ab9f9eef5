package linalg

// This file checks the shapes of arguments, and makes the views of them that the kernels take.

import (
	"slices"
	"strconv"
	"strings"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/library"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/run/core"
)

// checkVector returns an error unless an argument is a vector of some length.
func checkVector[T any](name string, a *braid.Array[T], length int) error {
	if err := library.Check(name, a); err != nil {
		return err
	}
	if len(library.WithoutOnes(a.Shape())) > 1 || a.Len() != length {
		return errs.Invalid("%s must be a vector of length %d, and its shape is %s", name, length, library.ShapeOf(a))
	}
	return nil
}

// checkStack returns an error unless an argument is a stack, which is a matrix or a batch of matrices.
func checkStack[T any](name string, a *braid.Array[T]) error {
	if err := library.Check(name, a); err != nil {
		return err
	}
	if rank := rankOf(a); rank != 2 && rank != 3 {
		return errs.Invalid("%s must have two dimensions, or three for a batch, and its shape is %s", name, library.ShapeOf(a))
	}
	return nil
}

// checkAlike returns an error unless the arguments x and y have the same shape, apart from extents of 1.
func checkAlike[T any](x, y *braid.Array[T]) error {
	if err := library.Check("x", x); err != nil {
		return err
	}
	if err := library.Check("y", y); err != nil {
		return err
	}
	if !slices.Equal(library.WithoutOnes(x.Shape()), library.WithoutOnes(y.Shape())) {
		return errs.Invalid("x has shape %s and y has shape %s", library.ShapeOf(x), library.ShapeOf(y))
	}
	return nil
}

func rankOf[T any](a *braid.Array[T]) int { return a.Range().Rank() }

// elementsOf returns an index for each element of an array, for a kernel that takes it as a slice.
func elementsOf[T any](a *braid.Array[T]) braid.Range { return braid.Span(0, a.Len()) }

// indices returns the range of an array with some extents.
func indices(extents ...int) braid.Range {
	spans := make([]braid.Range, len(extents))
	for dim, extent := range extents {
		spans[dim] = braid.Span(0, extent)
	}
	return braid.Box(spans...)
}

// asStack returns a batch as it is, and a matrix as a batch of one.
func asStack[T any](a *braid.Array[T]) *braid.Array[T] {
	if rankOf(a) == 3 {
		return a
	}
	return enclosed(a)
}

// enclosed returns the view whose Sub(0) is an array of one to three dimensions. Unlike Reshape, it takes one with gaps.
func enclosed[T any](a *braid.Array[T]) *braid.Array[T] {
	outer, err := core.Derive[T]((*core.TypedArray[T])(a).Untyped(), enclosedView)
	if err != nil {
		outer = core.Broken[T](errs.Caller().Wrap(err))
	}
	return (*braid.Array[T])(outer)
}

func enclosedView(inner *plan.View) (*plan.View, error) {
	outer := *inner
	outer.Rank++
	copy(outer.Extents[1:], inner.Extents[:])
	copy(outer.Strides[1:], inner.Strides[:])
	outer.Extents[0] = 1
	outer.Strides[0] = inner.Extents[0] * inner.Strides[0]
	return &outer, nil
}

// extentsOf returns those of an array of three dimensions.
func extentsOf[T any](stack *braid.Array[T]) (planes, rows, cols int) {
	shape := stack.Shape()
	return shape[0], shape[1], shape[2]
}

// nothingOf returns a view of an array that has none of its elements, and at least one dimension.
func nothingOf[T any](a *braid.Array[T]) *braid.Array[T] {
	if rankOf(a) == 0 {
		a = a.Reshape(1)
	}
	shape := a.Shape()
	shape[0] = 0
	return a.View(indices(shape...))
}

// addendFor returns what a kernel is to add to a product that it stores in dst: dst itself, or an empty array.
//
// With a flag in its place, the kernel would always count as reading dst. A flow would then upload that for
// nothing, and a Temp would seem to be read before it is written.
func addendFor[T any](dst *braid.Array[T], opt Option) *braid.Array[T] {
	if opt.accumulate {
		return dst
	}
	return nothingOf(dst)
}

// describeShape words some extents, as in "3×4".
func describeShape(extents []int) string {
	words := make([]string, len(extents))
	for dim, extent := range extents {
		words[dim] = strconv.Itoa(extent)
	}
	return strings.Join(words, "×")
}
