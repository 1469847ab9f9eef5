package mathlib

import "math"

// ComplexDiv returns (a+bi)/(c+di) with the bits that Go's complex128 division
// gives where it does not fuse multiplications, as on amd64. That is Smith's
// algorithm, with the treatment of infinities and zeros in Annex G of C99.
func ComplexDiv(a, b, c, d float64) (re, im float64) {
	// Multiplying both operands by -i, which is exact, brings the divisor's
	// larger part to the front.
	nRe, nIm, large, small := a, b, c, d
	if math.Abs(c) < math.Abs(d) {
		nRe, nIm, large, small = b, -a, d, -c
	}
	slope := small / large
	norm := large + float64(slope*small)
	re = (nRe + float64(nIm*slope)) / norm
	im = (nIm - float64(nRe*slope)) / norm
	if math.IsNaN(re) && math.IsNaN(im) {
		return complexDivLimit(a, b, c, d)
	}
	return re, im
}

// complexDivLimit returns the infinite or zero quotient that Smith's algorithm
// misses, or NaNs if there is none.
func complexDivLimit(a, b, c, d float64) (re, im float64) {
	size := math.Inf(1)
	switch {
	case c == 0 && d == 0:
		size = flipSign(size, c)
		return float64(size * a), float64(size * b)
	case isFinite(c) && isFinite(d) && (IsInf(a, 0) || IsInf(b, 0)):
		a, b = direction(a), direction(b)
	case isFinite(a) && isFinite(b) && (IsInf(c, 0) || IsInf(d, 0)):
		size, c, d = 0, direction(c), direction(d)
	default:
		return math.NaN(), math.NaN()
	}
	re = float64(a*c) + float64(b*d)
	im = float64(b*c) - float64(a*d)
	return float64(size * re), float64(size * im)
}

// direction returns what is left of one part of an infinite complex number
// when the number is shrunk to unit size: ±1 or ±0.
func direction(x float64) float64 {
	if IsInf(x, 0) {
		return flipSign(1, x)
	}
	return flipSign(0, x)
}
