package math32

// This file computes the hyperbolic functions and their inverses.

import "math"

const (
	// Above this, sinh and cosh overflow.
	sinhLimit = 90

	// Below this, asinh(x) and atanh(x) round to x.
	tinyArgument = 0x1p-12

	// Above this, √(x²±1) is as good as x.
	largeArgument = 0x1p12
)

// sinhCosh returns the hyperbolic sine and cosine of a in [0, sinhLimit], without dividing.
// With a = k ln(2) + r, and up and down for 2**k / 2 and 2**-k / 2:
//
//	sinh(a) = (up-down) cosh(r) + (up+down) sinh(r)
//	cosh(a) = (up+down) cosh(r) + (up-down) sinh(r)
func sinhCosh(a float32) (sinh, cosh float32) {
	k, head, low := expReduce(a, 0)
	r := head + low
	z := r * r
	sinhTail := fma(r*z, sinhPoly(z), low) // sinh(r) - head
	coshTail := z * coshPoly(z)            // cosh(r) - 1

	// Once down is negligible, the rest of k is left for the end, so that up cannot overflow.
	j := min(k, 32)
	up, down, rest := pow2(j-1), pow2(-j-1), pow2(k-j)
	sum, difference := up+down, up-down
	sinh = difference + fma(sum, head, fma(sum, sinhTail, difference*coshTail))
	cosh = up + (down + fma(difference, head, fma(difference, sinhTail, sum*coshTail)))
	return float32(sinh * rest), float32(cosh * rest)
}

// Sinh returns the hyperbolic sine of x.
func Sinh(x float32) float32 {
	sinh, _ := sinhCosh(Abs(x))
	if Abs(x) > sinhLimit {
		sinh = Inf(1)
	}
	return canonical(flipSign(sinh, x))
}

// Cosh returns the hyperbolic cosine of x.
func Cosh(x float32) float32 {
	_, cosh := sinhCosh(Abs(x))
	if Abs(x) > sinhLimit {
		cosh = Inf(1)
	}
	return canonical(cosh)
}

// Tanh returns the hyperbolic tangent of x.
func Tanh(x float32) float32 {
	a := Abs(x)
	if a > 10 { // the result has reached 1
		a = 10
	}
	m, k := expFraction(a + a)
	tanh := fma(-2, 1/fma(m, pow2(k), 1), 1)
	if a < 0.625 {
		z := a * a
		tanh = fma(a*z, tanhPoly(z), a)
	}
	return canonical(flipSign(tanh, x))
}

// halfReciprocal returns 1/2x within 13%, for a normal x in (0, 2**125), and more closely just
// above a power of two. Negating the bits of x negates its exponent, and roughly inverts the rest.
func halfReciprocal(x float32) float32 {
	return math.Float32frombits((2*exponentBias-1)<<fractionBits - math.Float32bits(x))
}

// Asinh returns the inverse hyperbolic sine of x, which is ln(x + √(x²+1)).
func Asinh(x float32) float32 {
	a := Abs(x)
	if a < tinyArgument || IsInf(a, 1) {
		return x
	}
	hi, lo, shift := a, float32(0), int32(1)
	if a < largeArgument {
		root := sqrt(fma(a, a, 1))
		hi, lo = orderedSum(root, a)
		lo, shift = fma(fma(a, a, fma(-root, root, 1)), halfReciprocal(root), lo), 0
	}
	if IsNaN(x) {
		return NaN()
	}
	return flipSign(logOfSum(hi, lo, shift), x)
}

// Acosh returns the inverse hyperbolic cosine of x, which is ln(x + √(x²-1)).
func Acosh(x float32) float32 {
	switch {
	case !(x >= 1):
		return NaN()
	case IsInf(x, 1):
		return x
	}
	hi, lo, shift := x, float32(0), int32(1)
	if x < largeArgument {
		square := fma(x, x, -1)
		root := sqrt(square)
		hi, lo = orderedSum(float32(x), root)
		lo, shift = fma(fma(-root, root, square), halfReciprocal(root), lo), 0
	}
	return logOfSum(hi, lo, shift)
}

// Atanh returns the inverse hyperbolic tangent of x, which is half of ln((1+x) / (1-x)).
func Atanh(x float32) float32 {
	a := Abs(x)
	switch {
	case a < tinyArgument:
		return x
	case a == 1:
		return flipSign(Inf(1), x)
	case !(a < 1):
		return NaN()
	}
	n, nLo := orderedSum(1, a)
	d, dLo := orderedSum(1, -a)
	inverse := 1 / d
	quotient := n * inverse
	residual := fma(-quotient, d, n) + fma(-quotient, dLo, nLo)
	hi, lo := orderedSum(float32(quotient), float32(residual*inverse))
	return flipSign(0.5*logOfSum(hi, lo, 0), x)
}
