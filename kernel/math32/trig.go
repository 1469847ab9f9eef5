package math32

// This file computes the circular functions. It writes |x| as q×π/2 + r with
// |r| ≤ π/4, and picks a polynomial and a sign by q.

import "math"

// From here on, three parts of π/2 are too few to find r.
const hugeAngle = 1e5

// trigReduce returns q modulo 4, in its low bits, and r, for a finite a ≥ 0.
// It subtracts q×π/2 in parts, which is Cody and Waite's method.
func trigReduce(a float32) (q int32, r float32) {
	if a >= hugeAngle {
		q, r, _ = trigReduceHuge(a)
		return q, r
	}
	n, q := nearestMultiple(a, 2/math.Pi)
	return q, fma(n, -halfPiRest, fma(n, -halfPiLo, fma(n, -halfPiHi, a)))
}

// trigReducePair is trigReduce with r as hi+lo.
func trigReducePair(a float32) (q int32, hi, lo float32) {
	if a >= hugeAngle {
		return trigReduceHuge(a)
	}
	// The first part leaves no error, and both roundings of the second are recovered.
	n, q := nearestMultiple(a, 2/math.Pi)
	t, tLo := product(n, -halfPiLo)
	hi, lo = orderedSum(fma(n, -halfPiHi, a), t)
	return q, hi, fma(n, -halfPiRest, lo+tLo)
}

// trigReduceHuge is trigReducePair by Payne and Hanek's method. It multiplies the significand by a
// window of up to 96 bits of 2/π. Bits before the window contribute whole turns. The product is
// right to 2**-61 quarter turns, and no float32 is closer than 2**-30 to a whole number of them.
func trigReduceHuge(a float32) (q int32, hi, lo float32) {
	b := math.Float32bits(a)
	m := uint64(b&fractionMask | 1<<fractionBits)

	// The window starts at this bit of 2/π, counting from 64 zeros before the binary point.
	start := b>>fractionBits - exponentBias - fractionBits + 62
	var first, second, third uint64 = 0, twoOverPi1, twoOverPi2
	if start >= 64 {
		first, second, third = twoOverPi1, twoOverPi2, twoOverPi3
	}
	if start >= 128 {
		first, second, third = twoOverPi2, twoOverPi3, 0
	}
	shift := start & 63
	upper := first<<shift | second>>(64-shift)
	lower := (second<<shift | third>>(64-shift)) >> 32
	turns := m*upper + m*lower>>32

	// Two bits count quarter turns. The other 62, read as signed, are r/(π/2).
	q = int32((turns + 1<<61) >> 62)
	fraction := int64(turns<<2) >> 2
	f := float32(fraction)
	hi, lo = orderedSum(pairProduct(f, float32(fraction-int64(f)), halfPiHi*0x1p-62, halfPiLo*0x1p-62))
	return q, hi, lo
}

// quadrantSin returns sin(q×π/2 + r).
func quadrantSin(q int32, r float32) (sin float32) {
	z := r * r
	if q&1 == 0 {
		sin = fma(r*z, sinPoly(z), r)
	} else {
		sin = fma(z, cosPoly(z), 1)
	}
	return math.Float32frombits(math.Float32bits(sin) ^ uint32(q&2)<<30)
}

// ifFinite returns y, or NaN if the angle x is not finite.
func ifFinite(x, y float32) float32 {
	if !isFinite(x) {
		return NaN()
	}
	return y
}

// Sin returns the sine of x radians.
func Sin(x float32) float32 {
	return ifFinite(x, flipSign(quadrantSin(trigReduce(Abs(x))), x))
}

// Cos returns the cosine of x radians.
func Cos(x float32) float32 {
	q, r := trigReduce(Abs(x))
	return ifFinite(x, quadrantSin(q+1, r))
}

// Sincos returns [Sin] and [Cos] of x.
func Sincos(x float32) (sin, cos float32) {
	q, r := trigReduce(Abs(x))
	return ifFinite(x, flipSign(quadrantSin(q, r), x)), ifFinite(x, quadrantSin(q+1, r))
}

// Tan returns the tangent of x radians.
func Tan(x float32) float32 {
	q, hi, lo := trigReducePair(Abs(x))
	z := hi * hi
	t, tLo := orderedSum(hi, fma(hi*z, tanPoly(z), fma(lo, z, lo)))
	if q&1 != 0 {
		// The result is -1/(t+tLo), and a Newton step takes in the second term.
		inverse := -1 / t
		t = fma(inverse, fma(inverse, tLo, fma(inverse, t, 1)), inverse)
	}
	return ifFinite(x, flipSign(t, x))
}
