// Package gonum moves gonum's matrices and vectors to and from Braid's arrays, for package linalg or any kernel.
//
// A matrix is an array of two dimensions, and a [mat.Vector] an array of one. Either may be a
// view, as from Slice or ColView. The elements between its own are never read or written.
//
//	            in a flow   to a new array or matrix   to an existing one
//	going in    Bind        From                       Upload
//	coming out  Bind        Get, GetVec                Download
//
// No other package of Braid imports gonum.
package gonum

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/flow"
	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/library"
	"github.com/braid-gpu/braid/internal/run/core"
)

// Dense is the set of types that store every element, and so can take results.
type Dense interface {
	*mat.Dense | *mat.VecDense
	mat.Matrix
}

// Bind is [flow.Bind] for a matrix or a vector. It belongs to the flow until [flow.Flow.Finish], which writes back what ops have changed.
func Bind[M Dense](f *flow.Flow, m M) *braid.Array[float64] { return bind(f, m, storageOf) }

// BindCopy is [Bind] for a copy of any matrix, such as a transpose or a symmetric one. Nothing is written back to m.
func BindCopy(f *flow.Flow, m mat.Matrix) *braid.Array[float64] { return bind(f, m, copyOf) }

func bind(f *flow.Flow, m mat.Matrix, elementsOf func(mat.Matrix) storage) *braid.Array[float64] {
	if isNil(m) {
		err := errs.Caller().Wrap(errNil)
		f.Do(braid.Fail(err))
		return (*braid.Array[float64])(core.Broken[float64](err))
	}
	s := elementsOf(m)
	if !s.hasGaps() {
		return flow.Bind(f, s.span(), s.shape...)
	}
	a := flow.BindRows(f, s.data, s.rows, s.cols, s.stride)
	if len(s.shape) == 1 {
		return a.Reshape(s.shape...)
	}
	return a
}

// From is [braid.From] for any matrix or vector. It returns a new array with a copy of the elements.
func From(dev *braid.Device, m mat.Matrix) (*braid.Array[float64], error) {
	if isNil(m) {
		return nil, errs.Caller().Wrap(errNil)
	}
	s := storageOf(m)
	if s.hasGaps() {
		s = copyOf(m)
	}
	return braid.From(dev, s.span(), s.shape...)
}

// Get is [braid.Get] for an array of two dimensions. It returns a new matrix,
// which is 0×0 if the array has no elements, since gonum has no other empty one.
func Get(ctx context.Context, s *braid.Stream, a *braid.Array[float64]) (*mat.Dense, error) {
	data, err := braid.Get(ctx, s, a)
	if err != nil {
		return nil, err
	}
	shape := a.Shape()
	switch {
	case len(shape) != 2:
		return nil, errs.Caller().Wrap(errs.Invalid("a matrix has two dimensions, and the array has shape %s", library.ShapeOf(a)))
	case len(data) == 0:
		return new(mat.Dense), nil
	}
	return mat.NewDense(shape[0], shape[1], data), nil
}

// GetVec is [Get] for a vector, which is an array of which at most one extent is not 1.
func GetVec(ctx context.Context, s *braid.Stream, a *braid.Array[float64]) (*mat.VecDense, error) {
	data, err := braid.Get(ctx, s, a)
	switch {
	case err != nil:
		return nil, err
	case len(library.WithoutOnes(a.Shape())) > 1:
		return nil, errs.Caller().Wrap(errs.Invalid("an array of shape %s is not a vector", library.ShapeOf(a)))
	case len(data) == 0:
		return new(mat.VecDense), nil
	}
	return mat.NewVecDense(len(data), data), nil
}
