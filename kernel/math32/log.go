package math32

// This file computes logarithms. It writes x as 2**k × (1+f), with 1+f in [√½, √2].

import "math"

// logReduce returns k and f, exactly, for regular positive x.
func logReduce(x float32) (k int32, f float32) {
	normal, shift := normalise(x)
	k, f = logReduceNormal(normal)
	return k + shift, f
}

// logReduceNormal is logReduce for a normal x.
func logReduceNormal(x float32) (k int32, f float32) {
	k = int32(math.Float32bits(x)-math.Float32bits(math.Sqrt2/2)) >> fractionBits
	return k, scaleNormal(x, -k) - 1
}

// logSpecial returns y if x is regular and positive, and otherwise the
// logarithm of x, which is then the same in every base.
func logSpecial(x, y float32) float32 {
	if x == 0 {
		y = Inf(-1)
	}
	if IsInf(x, 1) {
		y = x
	}
	if !(x >= 0) {
		y = NaN()
	}
	return y
}

// Log returns the natural logarithm of x.
func Log(x float32) float32 {
	k, f := logReduce(x)
	return logSpecial(x, fma(float32(k), ln2Hi, fma(f*f, logPoly(f), f)))
}

// Log2 returns the base-2 logarithm of x, exactly for powers of two.
func Log2(x float32) float32 {
	k, f := logReduce(x)
	low := f * fma(f*logPoly(f), log2EHi, log2ELo)
	return logSpecial(x, float32(k)+fma(f, log2EHi, low))
}

// Log10 returns the base-10 logarithm of x, exactly for powers of ten.
func Log10(x float32) float32 {
	k, f := logReduce(x)
	n := float32(k)
	low := fma(f, fma(f*logPoly(f), log10EHi, log10ELo), n*log10Of2Lo)
	return logSpecial(x, fma(n, log10Of2Hi, fma(f, log10EHi, low)))
}

// Log1p returns ln(1+x), without cancellation near zero.
func Log1p(x float32) float32 {
	hi, lo := orderedSum(1, float32(x))
	y := logSpecial(hi, logOfSum(hi, lo, 0))
	if x == 0 {
		return x
	}
	return y
}

// logOfSum returns ln((hi+lo) × 2**shift), for a normal positive hi, and lo of a few of its ulp.
func logOfSum(hi, lo float32, shift int32) float32 {
	k, f := logReduceNormal(hi)
	fLo := float32(lo * pow2(-min(k, 126)))
	// The slope of the logarithm at 1+f is about 1-f.
	tail := fma(f*f, logPoly(f), fma(-f, fLo, fLo))
	return fma(float32(k+shift), ln2Hi, f+tail)
}

// logPair returns ln(x) as hi+lo, to about 35 bits, for regular positive x.
// With u = 2f/(2+f), ln(1+f) is 2 atanh(u/2), an odd series that converges fast.
func logPair(x float32) (hi, lo float32) {
	k, f := logReduce(x)
	inverse := 1 / (2 + f)
	u := float32((f + f) * inverse)
	uLo := float32(fma(-u, f, 2*(f-u)) * inverse)

	// ln(1+f) = u + u³ × c, where c = 1/12 + u² × logFinePoly(u²).
	z, zLo := product(u, u)
	zLo = fma(u+u, uLo, zLo)
	cube, cubeLo := pairProduct(z, zLo, u, uLo)
	p := logFinePoly(z)
	c := fma(z, p, twelfthHi)
	cLo := fma(z, p, twelfthHi-c) + twelfthLo
	t, tLo := pairProduct(cube, cubeLo, c, cLo)
	frac, fracLo := orderedSum(u, t)

	n := float32(k)
	whole, wholeLo := product(n, ln2Hi)
	hi, lo = orderedSum(whole, frac)
	return hi, lo + fma(n, ln2Lo, wholeLo) + (fracLo + (uLo + tLo))
}
