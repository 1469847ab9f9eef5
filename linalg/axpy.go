package linalg

import (
	"cmp"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/internal/library"
	"github.com/braid-gpu/braid/kernel"
)

// Axpy returns an op that adds alpha*x[i] to each y[i].
//
// The arrays may have any shape, but the same one, apart from extents
// of 1. The product is rounded before it is added, on every device.
func Axpy[T Float](y *braid.Array[T], alpha T, x *braid.Array[T]) braid.Op {
	return axpy(y, alpha, x).Named("linalg.Axpy")
}

// AxpyIndirect is [Axpy] with a factor that is on the device. It is the one element of alpha when the op runs.
func AxpyIndirect[T Float](y, alpha, x *braid.Array[T]) braid.Op {
	return axpyIndirect(y, alpha, x).Named("linalg.AxpyIndirect")
}

func axpy[T Float](y *braid.Array[T], alpha T, x *braid.Array[T]) braid.Op {
	if err := checkAlike(x, y); err != nil {
		return braid.Fail(err)
	}
	y, loadY, store := library.InPlace(y)
	x, loadX := library.SameOrApart(x, y)
	return braid.Seq(loadY, loadX, addMultipleOp(elementsOf(y), y, alpha, x), store)
}

func axpyIndirect[T Float](y, alpha, x *braid.Array[T]) braid.Op {
	if err := cmp.Or(library.CheckOne("alpha", alpha), checkAlike(x, y)); err != nil {
		return braid.Fail(err)
	}
	y, loadY, store := library.InPlace(y)
	x, loadX := library.SameOrApart(x, y)
	alpha, loadAlpha := library.Apart(alpha, y)
	return braid.Seq(loadY, loadX, loadAlpha, addMultipleIndirectOp(elementsOf(y), y, alpha, x), store)
}

//braid:kernel
func addMultiple[T Float](i kernel.Index, y []T, alpha T, x []T) { y[i] += times(alpha, x[i]) }

//braid:kernel
func addMultipleIndirect[T Float](i kernel.Index, y []T, alpha *T, x []T) {
	y[i] += times(*alpha, x[i])
}
