package mathlib

// This file computes logarithms. With x = 2**k × (1+f) and 1+f in [√½, √2],
// ln(1+f) = 2 atanh(u/2) for u = 2f/(2+f), an odd series that converges fast.

import "math"

// logReduce returns k and f, exactly, for regular positive x.
func logReduce(x float64) (k int32, f float64) {
	m, k := decompose(x)
	if m > math.Sqrt2 {
		m = float64(m * 0.5)
		k++
	}
	return k, m - 1
}

// logTail returns ln(1+f) - f. It relies on u = f - uf/2.
func logTail(f float64) float64 {
	u := (f + f) / (2 + f)
	z := u * u
	return float64(u * math.FMA(z, logPoly(z), -0.5*f))
}

// logCombine returns ln(2**k × (1+f)).
func logCombine(k int32, f float64) float64 {
	n := float64(k)
	return math.FMA(n, ln2Hi, f+math.FMA(n, ln2Lo, logTail(f)))
}

// logSpecial returns y if x is regular and positive, and otherwise the
// logarithm of x, which is then the same in every base.
func logSpecial(x, y float64) float64 {
	switch {
	case x > 0 && x <= math.MaxFloat64:
		return y
	case x == 0:
		return math.Inf(-1)
	case x < 0:
		return math.NaN()
	}
	return x
}

// Log returns the natural logarithm of x.
func Log(x float64) float64 { return logSpecial(x, logCombine(logReduce(x))) }

// Log2 returns the base-2 logarithm of x, exactly for powers of two.
func Log2(x float64) float64 {
	k, f := logReduce(x)
	low := math.FMA(logTail(f), log2EHi, f*log2ELo)
	return logSpecial(x, float64(k)+math.FMA(f, log2EHi, low))
}

// Log10 returns the base-10 logarithm of x, exactly for powers of ten.
func Log10(x float64) float64 {
	k, f := logReduce(x)
	n := float64(k)
	low := math.FMA(logTail(f), log10EHi, math.FMA(f, log10ELo, n*log10Of2Lo))
	return logSpecial(x, math.FMA(n, log10Of2Hi, math.FMA(f, log10EHi, low)))
}

// Log1p returns ln(1+x), without cancellation near zero.
func Log1p(x float64) float64 {
	if x == 0 {
		return x
	}
	return scaledLog1p(x, 0)
}

// scaledLog1p returns ln((1+x) × 2**shift).
func scaledLog1p(x float64, shift int32) float64 {
	w := 1 + x
	k, f := logReduce(w)
	if k <= 53 {
		// Taking f from x recovers the bits that rounding w dropped.
		s := pow2(-k)
		f = math.FMA(x, s, s-1)
	}
	return logSpecial(w, logCombine(k+shift, f))
}

// logPair returns ln(x) as hi+lo, to about 65 bits, for regular positive x.
func logPair(x float64) (hi, lo float64) { return reducedLogPair(logReduce(x)) }

// reducedLogPair is logPair of 2**k × (1+f).
func reducedLogPair(k int32, f float64) (hi, lo float64) {
	inv := 1 / (2 + f)
	u := float64((f + f) * inv)
	uLo := float64(math.FMA(-u, f, 2*(f-u)) * inv)

	// ln(1+f) = u + u³ × c, where c = 1/12 + u² × logFinePoly(u²).
	z, zLo := pairProduct(u, uLo, u, uLo)
	cube, cubeLo := pairProduct(z, zLo, u, uLo)
	p := logFinePoly(z)
	c := math.FMA(z, p, twelfthHi)
	cLo := math.FMA(z, p, twelfthHi-c) + math.FMA(zLo, p, twelfthLo)
	t, tLo := pairProduct(cube, cubeLo, c, cLo)
	frac, fracLo := orderedSum(u, t)

	n := float64(k)
	whole, wholeLo := product(n, ln2Hi)
	hi, lo = orderedSum(whole, frac)
	return hi, lo + math.FMA(n, ln2Lo, wholeLo) + (fracLo + (uLo + tLo))
}
