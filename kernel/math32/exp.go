package math32

// This file computes exponentials as 2**k × exp(r), with |r| ≤ ln(2)/2.

// expLimit is a magnitude at which exp has both overflowed and underflowed.
const expLimit = 104

// expReduce returns k, and r as head+low, for |x| ≤ expLimit. The head
// carries no rounding error, and the low part includes dx, a few ulp of x.
func expReduce(x, dx float32) (k int32, head, low float32) {
	n, k := nearestMultiple(x, log2EHi)
	return k, fma(n, -ln2Hi, x), fma(n, -ln2Lo, dx)
}

// expParts returns exp(x+dx) as 2**k × (1 + head + tail), with |tail| < 0.07. See expReduce.
func expParts(x, dx float32) (k int32, head, tail float32) {
	k, head, low := expReduce(x, dx)
	r := head + low
	return k, head, fma(r*r, expFinePoly(r), low)
}

// expFraction returns exp(x) as m × 2**k, for |x| ≤ expLimit. It is shorter than expParts, and less precise.
func expFraction(x float32) (m float32, k int32) {
	n, k := nearestMultiple(x, log2EHi)
	r := fma(n, -ln2Lo, fma(n, -ln2Hi, x))
	return fma(r, fma(r, expPoly(r), 1), 1), k
}

// exp2Fraction returns 2**x as m × 2**k, for |x| < 2**22.
func exp2Fraction(x float32) (m float32, k int32) {
	n, k := nearestMultiple(x, 1)
	f := float32(x) - n
	return fma(f, exp2Poly(f), 1), k
}

// extremeExp returns m × 2**k, an exponential of x that may not be a normal
// number. Beyond ±limit it is infinite or zero, and m and k are of no use.
func extremeExp(m float32, k int32, x, limit float32) float32 {
	switch {
	case x > limit:
		return Inf(1)
	case x < -limit:
		return 0
	case IsNaN(x):
		return NaN()
	}
	return scale(m, k)
}

// Exp returns e**x.
func Exp(x float32) float32 {
	m, k := expFraction(x)
	if Abs(x) < 86 {
		return scaleNormal(m, k)
	}
	return extremeExp(m, k, x, expLimit)
}

// Exp2 returns 2**x, exactly if x is an integer.
func Exp2(x float32) float32 {
	m, k := exp2Fraction(x)
	if Abs(x) < 125 {
		return scaleNormal(m, k)
	}
	return extremeExp(m, k, x, 151)
}

// Expm1 returns e**x - 1, without cancellation near zero.
func Expm1(x float32) float32 {
	k, head, tail := expParts(x, 0)
	// Half the result comes first because k can be 128.
	s := pow2(k - 1)
	half := fma(s, tail, fma(s, head, s-0.5))
	switch {
	case Abs(x) < 0x1p-25:
		return x
	case x < -20:
		return -1
	case x > 89:
		return Inf(1)
	}
	return canonical(half + half)
}
