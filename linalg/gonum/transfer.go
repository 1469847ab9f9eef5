package gonum

// This file makes the ops that copy between an existing array and an existing matrix.

import (
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/library"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/run/core"
)

// Upload is [braid.Upload] for any matrix or vector. The array must have its shape, apart from extents of 1.
//
// The op reads a [Dense] matrix each time that it runs. Any other is copied once, when the op is made.
func Upload(dst *braid.Array[float64], src mat.Matrix) braid.Op {
	return upload(dst, src).Named("gonum.Upload")
}

// Download is [braid.Download] for a matrix or a vector. The array must have its shape, apart from extents of 1.
func Download[M Dense](dst M, src *braid.Array[float64]) braid.Op {
	return download(dst, src).Named("gonum.Download")
}

func upload(dst *braid.Array[float64], src mat.Matrix) braid.Op {
	if err := checkTransfer("dst", dst, src); err != nil {
		return braid.Fail(err)
	}
	s := storageOf(src)
	if !s.hasGaps() {
		return braid.Upload(dst, s.span())
	}
	packed := library.Scratch[float64](s.rows, s.cols)
	return braid.Seq(transferRows(packed, s, false), braid.Copy(dst, packed.Reshape(dst.Shape()...)))
}

func download(dst mat.Matrix, src *braid.Array[float64]) braid.Op {
	if err := checkTransfer("src", src, dst); err != nil {
		return braid.Fail(err)
	}
	s := storageOf(dst)
	if !s.hasGaps() {
		return braid.Download(s.span(), src)
	}
	packed := library.Scratch[float64](s.rows, s.cols)
	return braid.Seq(braid.Copy(packed.Reshape(src.Shape()...), src), transferRows(packed, s, true))
}

// checkTransfer returns an error unless an array, which is the argument of some name, fits a matrix.
func checkTransfer(name string, a *braid.Array[float64], m mat.Matrix) error {
	if isNil(m) {
		return errNil
	}
	if err := library.Check(name, a); err != nil {
		return err
	}
	rows, cols := m.Dims()
	areEmpty := a.Len() == 0 && rows*cols == 0
	if !areEmpty && !slices.Equal(library.WithoutOnes(a.Shape()), library.WithoutOnes([]int{rows, cols})) {
		return errs.Invalid("the array has shape %s, and the matrix is %d×%d", library.ShapeOf(a), rows, cols)
	}
	return nil
}

// transferRows returns the upload or download between rows with gaps and a whole array of their shape.
// It is one task, so a cancelled download leaves the matrix either whole or untouched.
func transferRows(whole *braid.Array[float64], s storage, isDownload bool) braid.Op {
	view := (*core.TypedArray[float64])(whole).Untyped().Shape()
	host := plan.HostArray{
		Bytes:    core.Bytes(s.span()),
		RowBytes: s.cols * view.Elem,
		GapBytes: (s.stride - s.cols) * view.Elem,
	}
	transfer := plan.TransferOf(view.Buffer, host, plan.ViewSet{}.With(view), isDownload)
	transfer.Made = errs.Caller()
	return braid.Op(core.NewOp(transfer))
}
