package mathlib

// This file inverts the error function. As Giles observed, erfinv(x)/x is a smooth
// function of w = -ln(1-x²), and is close to √w where x is close to ±1.

import "math"

// Erfinv returns the y with Erf(y) = x.
func Erfinv(x float64) float64 {
	switch a := math.Abs(x); {
	case a == 1:
		return flipSign(math.Inf(1), x)
	case !(a < 1):
		return math.NaN()
	}
	w := -logCombine(logReduce(math.FMA(-x, x, 1)))
	if w < 4 {
		return Copysign(math.FMA(x, erfinvPoly(w-2), x), x)
	}
	s := math.Sqrt(w)
	if s < 3.5 {
		return math.FMA(x, s, x*erfinvMiddlePoly(s-2.75))
	}
	return math.FMA(x, s, x*erfinvTailPoly(s-4.75))
}

// Erfcinv returns Erfinv(1-x). That is how package math defines it, so a
// small x loses the same digits on every device, and gives +Inf up to 2**-54.
func Erfcinv(x float64) float64 { return Erfinv(1 - x) }
