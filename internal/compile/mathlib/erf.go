package mathlib

// This file computes the error function from a series near zero, and elsewhere
// from erfc(x) = exp(-x²) × (1+p)/(1+2x), where p is small and smooth.

import "math"

// Erf returns the error function of x.
func Erf(x float64) float64 {
	a := math.Abs(x)
	if a < 1 {
		return flipSign(math.FMA(a, erfPoly(a*a), a), x)
	}
	return flipSign(1-erfcTail(a), x)
}

// Erfc returns 1 - Erf(x), without cancellation for large x.
func Erfc(x float64) float64 {
	a := math.Abs(x)
	if a < 0.5 {
		return math.FMA(-x, erfPoly(a*a), 1-x)
	}
	r := erfcTail(a)
	if x < 0 {
		return 2 - r
	}
	return r
}

// erfcTail returns erfc(x) for x ≥ ½.
func erfcTail(x float64) float64 {
	if x > 28 { // the result has underflowed
		x = 28
	}
	// One division yields the reciprocals of both d and x+4.
	d := math.FMA(2, x, 1)
	both := 1 / (d * (x + 4))
	inv := both * (x + 4)
	p := erfcPoly((x - 4) * (both * d))

	// q+qLo is (1+p)/(1+2x), free of the roundings in d and inv.
	q := math.FMA(p, inv, inv)
	qLo := (math.FMA(-2*q, x, 1) - q + p) * inv

	k, head, tail := expParts(product(-x, x))
	return scale(q+math.FMA(q, head+tail, qLo), k)
}
