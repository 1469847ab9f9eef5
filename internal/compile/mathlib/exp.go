package mathlib

// This file computes exponentials as 2**k × exp(r), with |r| ≤ ln(2)/2.

import "math"

// expLimit is a magnitude at which exp has both overflowed and underflowed.
const expLimit = 750

// clamp limits x to [lo, hi] and lets NaN through.
func clamp(x, lo, hi float64) float64 {
	if x < lo {
		x = lo
	}
	if x > hi {
		x = hi
	}
	return x
}

// nearestMultiple returns the integer nearest x×c, as a float64 and modulo
// 2**32, for |x×c| < 2**51.
func nearestMultiple(x, c float64) (float64, int32) {
	t := math.FMA(x, c, roundingShift)
	return t - roundingShift, int32(math.Float64bits(t))
}

// expParts returns exp(x+dx) as 2**k × (1 + head + tail), for |x| ≤ 800 and dx
// of a few ulp of x. The head carries no rounding error, and |tail| < 0.07.
func expParts(x, dx float64) (k int32, head, tail float64) {
	n, k := nearestMultiple(x, log2EHi)
	head = math.FMA(n, -ln2Hi, x)
	low := math.FMA(n, -ln2Lo, dx)
	r := head + low
	return k, head, math.FMA(r*r, expPoly(r), low)
}

// scaledExp returns exp(x) × 2**shift.
func scaledExp(x float64, shift int32) float64 {
	k, head, tail := expParts(clamp(x, -expLimit, expLimit), 0)
	return scale(1+(head+tail), k+shift)
}

// Exp returns e**x.
func Exp(x float64) float64 { return scaledExp(x, 0) }

// Exp2 returns 2**x, exactly if x is an integer.
func Exp2(x float64) float64 {
	x = clamp(x, -1100, 1100)
	n, k := nearestMultiple(x, 1)
	f := x - n
	r := f * ln2Hi
	tail := math.FMA(r*r, expPoly(r), f*ln2Lo)
	return scale(1+math.FMA(f, ln2Hi, tail), k)
}

// Expm1 returns e**x - 1, without cancellation near zero.
func Expm1(x float64) float64 {
	if math.Abs(x) < 0x1p-54 {
		return x
	}
	k, head, tail := expParts(clamp(x, -40, 710), 0)
	// Half the result comes first because k can be 1024.
	s := pow2(k - 1)
	half := math.FMA(s, tail, math.FMA(s, head, s-0.5))
	return half + half
}
