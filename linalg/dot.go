package linalg

import (
	"cmp"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/internal/library"
	"github.com/braid-gpu/braid/kernel"
)

// Dot returns an op that sets the one element of result to the sum of all x[i]*y[i].
//
// The arrays x and y may have any shape, but the same one, apart from extents
// of 1. The products are added as by a [kernel.Sum], so in float64.
func Dot[T Float](result, x, y *braid.Array[T]) braid.Op {
	return dot(result, x, y).Named("linalg.Dot")
}

func dot[T Float](result, x, y *braid.Array[T]) braid.Op {
	if err := cmp.Or(library.CheckOne("result", result), checkAlike(x, y)); err != nil {
		return braid.Fail(err)
	}
	x, loadX := library.Packed(x)
	y, loadY := library.Packed(y)
	return braid.Seq(loadX, loadY, sumProductsOp(elementsOf(x), result, x, y))
}

//braid:kernel
func sumProducts[T Float](i kernel.Index, result *kernel.Sum[T], x, y []T) { result.Add(x[i] * y[i]) }
