package math32

// This file computes the inverse circular functions. Each result is a
// multiple of π/2 plus an odd series t + t×c in a reduced argument.

import "math"

// addQuadrants returns n×π/2 + t + t×c, for n up to 2. It splits π/2 at 1.5, so that
// the first sum is exact, or is rounded no more coarsely than the result is.
func addQuadrants(n, t, c float32) float32 { return fma(n, 1.5, t) + fma(t, c, n*(math.Pi/2-1.5)) }

// asinReduce returns t and c such that t + t×c is asin(a) for a ≤ ½, and
// acos(a) = 2 asin(√((1-a)/2)) for larger a.
func asinReduce(a float32) (t, c float32) {
	t, z := a, a*a
	if a > 0.5 {
		z = fma(a, -0.5, 0.5)
		t = sqrt(4 * z)
	}
	return t, z * asinPoly(z)
}

// Asin returns the arcsine of x, in [-π/2, π/2].
func Asin(x float32) float32 {
	a := Abs(x)
	t, c := asinReduce(a)
	var n float32
	if a > 0.5 {
		n, t = 1, -t
	}
	return canonical(flipSign(addQuadrants(n, t, c), x))
}

// Acos returns the arccosine of x, in [0, π].
func Acos(x float32) float32 {
	t, c := asinReduce(Abs(x))
	var n float32
	switch {
	case x < -0.5:
		n, t = 2, -t
	case x <= 0.5:
		n, t = 1, -x
	}
	return canonical(addQuadrants(n, t, c))
}

// atanCombine returns n×π/2 + atan(t), for |t| ≤ 1.
func atanCombine(n, t float32) float32 {
	z := t * t
	return addQuadrants(n, t, z*atanPoly(z))
}

// Atan returns the arctangent of x, in [-π/2, π/2].
func Atan(x float32) float32 {
	n, t := float32(0), Abs(x)
	if t >= 1 {
		n, t = 1, -(1 / t)
	}
	return canonical(flipSign(atanCombine(n, t), x))
}

// Atan2 returns the angle of the point (x, y), in [-π, π].
func Atan2(y, x float32) float32 {
	n, rise, run := float32(0), Abs(y), Abs(x)
	if rise > run {
		n, rise, run = 1, -run, rise
	}
	if rise == run { // which may be two zeros or two infinities
		if rise != 0 {
			n = 0.5
		}
		rise, run = 0, 1
	}
	t := rise / run
	if Signbit(x) {
		n, t = 2-n, -t
	}
	return canonical(flipSign(atanCombine(n, t), y))
}
