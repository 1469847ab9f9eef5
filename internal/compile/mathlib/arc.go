package mathlib

// This file computes the inverse circular functions. Each result is a multiple
// of π/4 plus an odd series in an argument of at most ½.

import "math"

// addOctants returns n×π/4 + t + t×c, for a small integer n and |c| < 0.1.
func addOctants(n, t, c float64) float64 {
	return math.FMA(n, halfPiHi/2, t+math.FMA(t, c, n*(halfPiLo/2)))
}

// asinReduce returns t and c such that t + t×c is asin(a) for a ≤ ½, and
// acos(a) = 2 asin(√((1-a)/2)) for larger a.
func asinReduce(a float64) (t, c float64) {
	t, z := a, a*a
	if a > 0.5 {
		z = math.FMA(a, -0.5, 0.5)
		t = math.Sqrt(4 * z)
	}
	return t, z * asinPoly(z)
}

// Asin returns the arcsine of x, in [-π/2, π/2].
func Asin(x float64) float64 {
	a := math.Abs(x)
	t, c := asinReduce(a)
	n := 0.0
	if a > 0.5 {
		n, t = 2, -t
	}
	return flipSign(addOctants(n, t, c), x)
}

// Acos returns the arccosine of x, in [0, π].
func Acos(x float64) float64 {
	t, c := asinReduce(math.Abs(x))
	switch {
	case x > 0.5:
		return math.FMA(t, c, t)
	case x < -0.5:
		return addOctants(4, -t, c)
	}
	return addOctants(2, flipSign(t, -x), c)
}

// Atan returns the arctangent of x, in [-π/2, π/2].
func Atan(x float64) float64 {
	n, t := atanReduce(math.Abs(x), 1)
	return flipSign(atanCombine(n, t), x)
}

// Atan2 returns the angle of the point (x, y), in [-π, π].
func Atan2(y, x float64) float64 {
	ay, ax := math.Abs(y), math.Abs(x)
	switch {
	case ay == 0 && ax == 0:
		ax = 1
	case IsInf(ay, 1) && IsInf(ax, 1):
		ay, ax = 1, 1
	case ay > 1 && ax > 1:
		// This keeps their sum finite.
		ay, ax = float64(ay*0.5), float64(ax*0.5)
	}
	n, t := atanReduce(ay, ax)
	if Signbit(x) {
		n, t = 4-n, -t
	}
	return flipSign(atanCombine(n, t), y)
}

// atanReduce returns n and t with atan(y/x) = n×π/4 + atan(t) and |t| ≤ ½, for
// operands that are not negative. It divides once.
func atanReduce(y, x float64) (n, t float64) {
	switch {
	case y > x+x:
		n, y, x = 2, -x, y
	case y+y > x:
		n, y, x = 1, y-x, y+x
	}
	return n, y / x
}

// atanCombine returns n×π/4 + atan(t).
func atanCombine(n, t float64) float64 {
	z := t * t
	return addOctants(n, t, z*atanPoly(z))
}
