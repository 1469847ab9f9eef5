package mathlib

// This file computes the hyperbolic functions from exp, with a series where
// that would cancel, and their inverses from log1p.

import "math"

// hyperbolicHuge is a magnitude from which asinh(x) and acosh(x) both round to
// ln(2(1+x)).
const hyperbolicHuge = 0x1p60

// Sinh returns the hyperbolic sine of x.
func Sinh(x float64) float64 {
	a := math.Abs(x)
	if a < 1 {
		z := x * x
		return math.FMA(x, z*sinhPoly(z), x)
	}
	h := scaledExp(a, -1)
	return flipSign(h-0.25/h, x)
}

// Cosh returns the hyperbolic cosine of x.
func Cosh(x float64) float64 {
	h := scaledExp(math.Abs(x), -1)
	return h + 0.25/h
}

// Tanh returns the hyperbolic tangent of x.
func Tanh(x float64) float64 {
	a := math.Abs(x)
	if a < 0.625 {
		z := a * a
		return flipSign(math.FMA(a, z*tanhPoly(z), a), x)
	}
	return flipSign(1-2/(1+Exp(a+a)), x)
}

// Asinh returns the inverse hyperbolic sine of x.
func Asinh(x float64) float64 {
	a, shift := math.Abs(x), int32(1)
	if a < hyperbolicHuge {
		a, shift = math.FMA(a, a/(1+math.Sqrt(math.FMA(a, a, 1))), a), 0
	}
	return flipSign(scaledLog1p(a, shift), x)
}

// Acosh returns the inverse hyperbolic cosine of x, or NaN if x < 1.
func Acosh(x float64) float64 {
	if x < 1 {
		return math.NaN()
	}
	t, shift := x-1, int32(1)
	if t < hyperbolicHuge {
		t, shift = t+math.Sqrt(math.FMA(t, t, t+t)), 0
	}
	return scaledLog1p(t, shift)
}

// Atanh returns the inverse hyperbolic tangent of x, or NaN if |x| > 1.
func Atanh(x float64) float64 {
	a := math.Abs(x)
	if a > 1 {
		return math.NaN()
	}
	twice := a + a
	return flipSign(0.5*scaledLog1p(math.FMA(twice, a/(1-a), twice), 0), x)
}
