package linalg

// This file computes a norm in one pass, by Blue's method.
//
// The square of a float64 overflows above about 1e154, and loses digits below about 1e-154. So there are three
// sums of squares: large elements are scaled down first, small ones up, and the rest not at all. For
//
//	x = {3e200, 4e200, 1}
//
// the large sum is (5e200 × scaleDown)², the medium one is 1, and the norm is the hypotenuse of 5e200 and 1.
// The scales are powers of two, so they round nothing. A float32 is always of medium size.

import (
	"cmp"
	"math"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/internal/library"
	"github.com/braid-gpu/braid/kernel"
)

// With these, no square is subnormal, and a sum of 2⁶² squares is finite.
const (
	smallBelow = 0x1p-480
	largeAbove = 0x1p480
	scaleUp    = 0x1p600
	scaleDown  = 0x1p-600
)

// Norm returns an op that sets the one element of result to the square root of the sum of all x[i]².
// That is the Euclidean norm of a vector, and the Frobenius norm of a matrix.
//
// It overflows or underflows only if the result itself does. It is NaN if any element is.
func Norm[T Float](result, x *braid.Array[T]) braid.Op {
	return norm(result, x).Named("linalg.Norm")
}

func norm[T Float](result, x *braid.Array[T]) braid.Op {
	if err := cmp.Or(library.CheckOne("result", result), library.Check("x", x)); err != nil {
		return braid.Fail(err)
	}
	x, load := library.Packed(x)
	small := library.Scratch[float64]()
	medium := library.Scratch[float64]()
	large := library.Scratch[float64]()
	return braid.Seq(load, sumSquaresOp(elementsOf(x), small, medium, large, x), rootOfSquaresOp(result, small, medium, large))
}

//braid:kernel
func sumSquares[T Float](i kernel.Index, small, medium, large *kernel.Sum[float64], x []T) {
	size := math.Abs(float64(x[i]))
	switch {
	case isFloat32[T]():
		medium.Add(square(size))
	case size > largeAbove:
		large.Add(square(size * scaleDown))
	case size < smallBelow:
		small.Add(square(size * scaleUp))
	default:
		medium.Add(square(size))
	}
}

//braid:kernel
func rootOfSquares[T Float](result *T, small, medium, large *float64) {
	root := hypotenuse(math.Sqrt(*small)*scaleDown, math.Sqrt(*medium))
	*result = T(hypotenuse(root, math.Sqrt(*large)*scaleUp))
}

// hypotenuse is math.Hypot for sides that are not negative, except that a NaN wins over an infinity.
func hypotenuse(a, b float64) float64 {
	long, short := max(a, b), min(a, b)
	if short == 0 {
		return long
	}
	return long * math.Sqrt(1+square(short/long))
}
