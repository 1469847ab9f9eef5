package math32

// This file computes powers and roots.

import "math"

// Pow returns x**y, exactly when the result is representable.
func Pow(x, y float32) float32 {
	a := Abs(x)
	isWhole := trunc(y) == y
	var r float32
	switch {
	case y == 2:
		return canonical(float32(x * x))
	case isRegular(x) && isFinite(y):
		if x < 0 && !isWhole {
			return NaN()
		}
		r = powPositive(a, y)
	case y == 0 || x == 1:
		return 1
	case IsNaN(x) || IsNaN(y):
		return NaN()
	case a == 1:
		return 1
	case (a > 1) == (y > 0):
		r = Inf(1)
	}
	if half := y * 0.5; isWhole && trunc(half) != half {
		return flipSign(r, x)
	}
	return r
}

// powPositive returns exp(y ln x) for regular positive x and finite y. The
// exponent reaches 104, so it needs 7 more bits than the result has.
func powPositive(x, y float32) float32 {
	hi, lo := logPair(x)
	p, pLo := product(y, hi)
	pLo = fma(y, lo, pLo)
	if Abs(p) > expLimit {
		p, pLo = flipSign(expLimit, p), 0
	}
	k, head, tail := expParts(p, pLo)
	m, mLo := orderedSum(1, head)
	return scale(m+(mLo+tail), k)
}

// Cbrt returns the cube root of x, exactly for perfect cubes.
func Cbrt(x float32) float32 {
	m, e := decompose(x)
	k := int32(uint32(e+150)/3) - 50 // floor(e/3)
	m = scaleNormal(m, e-3*k)

	// The Taylor series of 1/∛(1-h), for h = 1 - mr³, triples the correct bits of r ≈ 1/∛m.
	r := invCbrtPoly(m)
	h := fma(-m*r, r*r, 1)
	r = fma(r*h, fma(h, 2.0/9, 1.0/3), r)

	// One Newton step on an exact residual settles the last bits.
	rr := r * r
	y := m * rr
	square, squareLo := product(y, y)
	residual := fma(-squareLo, y, fma(-square, y, m))
	y = fma(residual, rr*(1.0/3), y)
	if !isRegular(x) {
		return canonical(x)
	}
	return flipSign(scaleNormal(y, k), x)
}

// Hypot returns √(p² + q²), overflowing or underflowing only if the result does.
func Hypot(p, q float32) float32 {
	// Positive floats have the order of their bits, and NaN is above them all.
	pBits, qBits := math.Float32bits(Abs(p)), math.Float32bits(Abs(q))
	large, small := math.Float32frombits(max(pBits, qBits)), math.Float32frombits(min(pBits, qBits))

	// The top six bits of the exponent give a k in [-126, 126] for which large × 2**-k is near 1.
	k := int32(math.Float32bits(large)>>fractionBits)&^3 - 126
	a, b := large*pow2(-k), small*pow2(-k)
	h := canonical(float32(sqrt(fma(a, a, b*b)) * pow2(k)))
	if IsInf(large, 1) || IsInf(small, 1) {
		return Inf(1)
	}
	return h
}
