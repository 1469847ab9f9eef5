package mathlib

// This file computes powers and roots.

import "math"

// Pow returns x**y, exactly when the result is representable.
func Pow(x, y float64) float64 {
	if y == 2 {
		return float64(x * x)
	}
	a := math.Abs(x)
	whole := math.Trunc(y) == y
	var r float64
	switch {
	case isRegular(x) && isFinite(y):
		if x < 0 && !whole {
			return math.NaN()
		}
		r = powPositive(a, y)
	case y == 0 || x == 1:
		return 1
	case math.IsNaN(x) || math.IsNaN(y):
		return math.NaN()
	case a == 1:
		return 1
	case (a > 1) == (y > 0):
		r = math.Inf(1)
	}
	if half := y * 0.5; whole && math.Trunc(half) != half {
		return flipSign(r, x)
	}
	return r
}

// powPositive returns exp(y ln x) for regular positive x and finite y. The
// exponent reaches 745, so it needs 10 more bits than the result has.
func powPositive(x, y float64) float64 {
	hi, lo := logPair(x)
	p, pLo := product(y, hi)
	pLo = math.FMA(y, lo, pLo)
	if math.Abs(p) > expLimit {
		p, pLo = flipSign(expLimit, p), 0
	}
	k, head, tail := expParts(p, pLo)
	m, mLo := orderedSum(1, head)
	return scale(m+(mLo+tail), k)
}

// Pow10 returns the float64 nearest 10**n, which is the literal 1eN.
func Pow10(n int) float64 {
	k := int32(min(max(n, -324), 309))
	base, baseLo, count := 5.0, 0.0, k
	if k < 0 {
		base, baseLo, count = fifthHi, fifthLo, -k
	}
	// 10**k = 5**k × 2**k, and 5**k comes from repeated squaring.
	hi, lo := 1.0, 0.0
	for ; count != 0; count >>= 1 {
		if count&1 != 0 {
			hi, lo = pairProduct(hi, lo, base, baseLo)
		}
		base, baseLo = pairProduct(base, baseLo, base, baseLo)
	}
	return float64((hi + lo) * pow2(k))
}

// Cbrt returns the cube root of x, exactly for perfect cubes.
func Cbrt(x float64) float64 {
	if !isRegular(x) {
		return x
	}
	m, e := decompose(x)
	k := int32(uint32(e+1200)/3) - 400 // floor(e/3)
	m = float64(m * pow2(e-3*k))

	r := refineInvCbrt(m, refineInvCbrt(m, invCbrtPoly(m)))
	rr := r * r
	y := m * rr
	// One Newton step on an exact residual settles the last bits.
	square, squareLo := product(y, y)
	residual := math.FMA(-squareLo, y, math.FMA(-square, y, m))
	y = math.FMA(residual, rr*(1.0/3), y)
	return flipSign(y*pow2(k), x)
}

// refineInvCbrt triples the correct bits of r ≈ 1/∛m, by the Taylor series of
// 1/∛(1-h) for h = 1 - mr³.
func refineInvCbrt(m, r float64) float64 {
	h := math.FMA(-m*r, r*r, 1)
	return math.FMA(r*h, math.FMA(h, 2.0/9, 1.0/3), r)
}

// Hypot returns √(p² + q²), overflowing or underflowing only if the result does.
func Hypot(p, q float64) float64 {
	if IsInf(p, 0) || IsInf(q, 0) {
		return math.Inf(1)
	}
	p, q = math.Abs(p), math.Abs(q)
	if p < q {
		p, q = q, p
	}
	in, out := 1.0, 1.0
	if p > 0x1p500 {
		in, out = 0x1p-600, 0x1p600
	}
	if p < 0x1p-500 {
		in, out = 0x1p600, 0x1p-600
	}
	p *= in
	q *= in
	return float64(math.Sqrt(math.FMA(p, p, q*q)) * out)
}
