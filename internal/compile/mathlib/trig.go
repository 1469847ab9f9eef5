package mathlib

// This file computes the circular functions. It writes |x| as q×π/2 + r with
// |r| ≤ π/4, holds r as a sum hi+lo, and picks a polynomial and a sign by q.

import (
	"math"
	"math/bits"
)

// trigReduce returns q modulo 4, in its low bits, and r for a = |x|. If a is
// not finite, hi is NaN.
func trigReduce(a float64) (q int32, hi, lo float64) {
	if a >= 0x1p40 && a <= math.MaxFloat64 {
		return trigReduceHuge(a)
	}
	// Cody and Waite's method. The FMA is exact, and both roundings of the
	// second part are recovered.
	n, q := nearestMultiple(a, 2/math.Pi)
	t, tLo := product(n, -halfPiLo)
	hi, lo = orderedSum(math.FMA(n, -halfPiHi, a), t)
	return q, hi, math.FMA(n, -halfPiRest, lo+tLo)
}

// trigReduceHuge is trigReduce by Payne and Hanek's method. It multiplies the
// significand by a 192-bit window of 2/π. Bits before the window contribute
// whole turns, and bits after it less than 2**-137, while no float64 is closer
// than 2**-62 to a multiple of π/2.
func trigReduceHuge(a float64) (q int32, hi, lo float64) {
	b := math.Float64bits(a)
	m := b&fractionMask | 1<<fractionBits
	start := int32(b>>fractionBits) - exponentBias - fractionBits + 62
	first, shift := start>>6, uint32(start&63)

	// Multiply from the least significant word, keeping the last two words.
	// The first pass only loads next: its factor is zero.
	var top, below, carry, next, factor uint64
	for i := first + 3; i >= first; i-- {
		word := twoOverPiWord(i)
		h, l := bits.Mul64(factor, word<<shift|next>>1>>(63-shift))
		sum, c := Add64(l, carry, 0)
		top, below, carry = sum, top, h+c
		next, factor = word, m
	}

	// Two bits count quarter turns. The rest, read as signed, is r/(π/2), and
	// it converts exactly in three pieces.
	q = int32((top + 1<<61) >> 62)
	top, below = top<<2|below>>62, below<<2
	f, fLo := orderedSum(
		float64(float64(int64(top)>>11)*0x1p-53),
		float64(float64(int64(top&(1<<11-1)<<42|below>>22))*0x1p-106))
	fLo = math.FMA(float64(int32(below&(1<<22-1))), 0x1p-128, fLo)
	hi, lo = pairProduct(f, fLo, halfPiHi, halfPiLo)
	return q, hi, lo
}

// sinTail returns sin(hi+lo) - hi.
func sinTail(hi, lo float64) float64 {
	z := hi * hi
	return math.FMA(hi*z, sinPoly(z), lo)
}

// cosTail returns cos(hi+lo) - 1.
func cosTail(hi, lo float64) float64 {
	z := hi * hi
	return math.FMA(-0.5*hi, hi, math.FMA(z*z, cosPoly(z), -hi*lo))
}

// quadrantSin returns sin(q×π/2 + r), given the sine and cosine of r.
func quadrantSin(q int32, sin, cos float64) float64 {
	if q&1 != 0 {
		sin = cos
	}
	return math.Float64frombits(math.Float64bits(sin) ^ uint64(q&2)<<62)
}

// Sincos returns the sine and cosine of x radians.
func Sincos(x float64) (sin, cos float64) {
	q, hi, lo := trigReduce(math.Abs(x))
	s, c := hi+sinTail(hi, lo), 1+cosTail(hi, lo)
	return flipSign(quadrantSin(q, s, c), x), quadrantSin(q+1, s, c)
}

// Sin returns the sine of x radians.
func Sin(x float64) float64 {
	sin, _ := Sincos(x)
	return sin
}

// Cos returns the cosine of x radians.
func Cos(x float64) float64 {
	_, cos := Sincos(x)
	return cos
}

// Tan returns the tangent of x radians.
func Tan(x float64) float64 {
	q, hi, lo := trigReduce(math.Abs(x))
	n, nTail := hi, sinTail(hi, lo)
	d, dTail := 1.0, cosTail(hi, lo)
	if q&1 != 0 {
		n, nTail, d, dTail = -d, -dTail, n, nTail
	}
	// Correcting the quotient against the unrounded sums cancels their errors.
	inv := 1 / (d + dTail)
	t := (n + nTail) * inv
	residual := math.FMA(-t, d, n) + math.FMA(-t, dTail, nTail)
	return flipSign(math.FMA(residual, inv, t), x)
}
