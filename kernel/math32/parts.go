package math32

// This file takes float32 values apart, puts them together, and takes remainders. All is exact.

import "math"

// pow2 returns 2**k for k in [-126, 127].
func pow2(k int32) float32 { return math.Float32frombits(uint32(k+exponentBias) << fractionBits) }

// scaleNormal returns m × 2**k, where both that and m are normal numbers.
func scaleNormal(m float32, k int32) float32 {
	return math.Float32frombits(math.Float32bits(m) + uint32(k)<<fractionBits)
}

// scale returns m × 2**k, rounded once, for |k| ≤ 200 and m between 2**-20 and 2**20.
func scale(m float32, k int32) float32 {
	half := k >> 1
	return float32(m * pow2(half) * pow2(k-half))
}

// normalise returns a normal number and a k with x = normal × 2**k, for regular positive x.
func normalise(x float32) (normal float32, k int32) {
	if x < minNormal {
		return float32(x * (1 << fractionBits)), -fractionBits
	}
	return x, 0
}

// decompose returns m in [1, 2) and e with |x| = m × 2**e, for regular x.
func decompose(x float32) (m float32, e int32) {
	normal, k := normalise(Abs(x))
	e = int32(math.Float32bits(normal)>>fractionBits) - exponentBias
	return scaleNormal(normal, -e), e + k
}

// Frexp returns frac and exp with f = frac × 2**exp and |frac| in [½, 1).
// Zeros, infinities and NaN come back as they are, with exponent 0.
func Frexp(f float32) (frac float32, exp int) {
	if !isRegular(f) {
		return canonical(f), 0
	}
	m, e := decompose(f)
	return flipSign(m*0.5, f), int(e + 1)
}

// Ldexp returns frac × 2**exp.
func Ldexp(frac float32, exp int) float32 {
	if !isRegular(frac) {
		return canonical(frac)
	}
	m, e := decompose(frac)
	e += int32(min(max(exp, -400), 400))
	return flipSign(scale(m, min(max(e, -200), 200)), frac)
}

// Modf splits f into whole and fractional parts, each with the sign of f.
func Modf(f float32) (integer, fractional float32) {
	integer = Trunc(f)
	return integer, canonical(Copysign(float32(f)-integer, f))
}

// Mod returns x - n×y, where n is x/y truncated to an integer.
func Mod(x, y float32) float32 {
	if !hasRemainder(x, y) {
		return NaN()
	}
	r, _ := longDivide(Abs(x), Abs(y))
	return flipSign(r, x)
}

// Remainder returns x - n×y, where n is x/y rounded to nearest, ties to even.
func Remainder(x, y float32) float32 {
	if !hasRemainder(x, y) {
		return NaN()
	}
	d := Abs(y)
	r, isOdd := longDivide(Abs(x), d)
	if twice := r + r; twice > d || twice == d && isOdd {
		r -= d
	}
	return flipSign(r, x)
}

// hasRemainder reports whether the remainder of x/y is a number.
func hasRemainder(x, y float32) bool { return isFinite(x) && Abs(y) > 0 }

// longDivide returns the remainder of n/d, for a finite n ≥ 0 and d > 0, and whether
// the quotient is odd. Each step takes off 21 bits of quotient.
func longDivide(n, d float32) (rem float32, isOdd bool) {
	for n >= d {
		step := d
		if n > d*0x1p22 {
			_, e := decompose(n)
			m, _ := decompose(d)
			step = scale(m, e-21)
		}
		// The rounded quotient may be one too large. The fma is exact either
		// way: its result is a multiple of step's ulp and smaller than step.
		q := trunc(n / step)
		n = fma(-q, step, n)
		if n < 0 {
			n += step
			q--
		}
		isOdd = step == d && int32(q)&1 != 0
	}
	return n, isOdd
}
