package math32

// This file computes the error function and its complement.

// Erf returns the error function of x.
func Erf(x float32) float32 {
	a := Abs(x)
	if a < 1 {
		return flipSign(fma(a, erfPoly(a*a), a), x)
	}
	if a > 4 { // the result has reached 1
		a = 4
	}
	m, k := exp2Fraction(erfTailPoly(a - 1))
	return canonical(flipSign(fma(-m, pow2(k), 1), x))
}

// Erfc returns 1 - Erf(x), without cancellation for large x.
func Erfc(x float32) float32 {
	a := Abs(x)
	if a < 0.47 { // the result is above ½
		return fma(-x, erfPoly(a*a), 1-float32(x))
	}
	r := erfcTail(a)
	if x < 0 {
		r = 2 - r
	}
	return canonical(r)
}

// erfcTail returns erfc(x) for x ≥ 0.47, as exp(-x²) × (1+p)/(1+2x), where p is small and smooth.
func erfcTail(x float32) float32 {
	if x > 10.1 { // the result has underflowed
		x = 10.1
	}
	inverse := 1 / fma(2, x, 1)
	p := erfcPoly(inverse - 0.25)

	// q+qLo is (1+p)/(1+2x), free of the roundings in the inverse.
	q := fma(p, inverse, inverse)
	qLo := float32((fma(-2*q, x, 1) - q + p) * inverse)

	k, head, tail := expParts(product(-x, x))
	m, mLo := orderedSum(1, head)
	return scale(fma(q, m, fma(q, mLo+tail, qLo*(m+tail))), k)
}
