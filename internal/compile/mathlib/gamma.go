package mathlib

// This file computes the gamma function. The identity Γ(x+1) = x Γ(x) leads from x, in steps of
// one, to 2+r with |r| ≤ ½, where a polynomial gives ln Γ. For example:
//
//	Γ(4.25)  = Γ(2.25) × (2.25 × 3.25)
//	Γ(-0.75) = Γ(2.25) / (-0.75 × 0.25 × 1.25)
//
// Every factor is exact, and their product is kept to twice the precision of a float64.

import "math"

const (
	// Outside ±gammaLimit, Γ overflows or underflows.
	gammaLimit = 190

	// The product of the factors is kept divided by 2**factorShift, since it can overflow where Γ does not.
	factorShift = 256

	// From here on, Lgamma uses Stirling's series.
	stirlingStart = 12

	// Below this magnitude, Γ(x) rounds to 1/x.
	gammaTiny = 0x1p-56

	// The slope of ln Γ at 2 is one minus Euler's constant.
	lgammaSlopeHi = 0x1.b0ee6072093cep-2
	lgammaSlopeLo = 0x1.6cb90701fbfabp-58

	lnSqrtTwoPi = 0.918938533204672741780329736406
)

// gammaReduce returns r, and the product of the factors as (hi+lo) × 2**factorShift. Γ(x) is Γ(2+r)
// divided by that product if x < 1.5, and otherwise multiplied. It needs gammaTiny ≤ |x| ≤ gammaLimit.
func gammaReduce(x float64) (r, hi, lo float64) {
	n := math.RoundToEven(x)
	r = x - n
	hi = pow2(-factorShift)
	for k := min(n, 2); k < max(n, 2); k++ {
		factor := k + r
		p, pLo := product(hi, factor)
		hi, lo = p, math.FMA(lo, factor, pLo)
	}
	return r, hi, lo
}

// lgammaTail returns ln Γ(2+r) - r×lgammaSlopeHi.
func lgammaTail(r float64) float64 {
	return float64(r * math.FMA(r, lgammaPoly(r), lgammaSlopeLo))
}

// isGammaPole reports whether x is zero, a negative integer or -Inf.
func isGammaPole(x float64) bool { return x <= 0 && math.Trunc(x) == x }

// gammaSign returns the sign of Γ(x), for an x that is no pole.
func gammaSign(x float64) int {
	half := float64(math.Floor(x) * 0.5)
	if x < 0 && math.Trunc(half) != half {
		return -1
	}
	return 1
}

// Gamma returns Γ(x), exactly for the integers up to 23.
func Gamma(x float64) float64 {
	switch {
	case math.Abs(x) < gammaTiny:
		return 1 / x
	case math.IsNaN(x) || isGammaPole(x):
		return math.NaN()
	case x > gammaLimit:
		return math.Inf(1)
	case x < -gammaLimit:
		return flipSign(0, float64(gammaSign(x)))
	}
	r, hi, lo := gammaReduce(x)
	shift := int32(factorShift)
	log := math.FMA(r, lgammaSlopeHi, lgammaTail(r))
	if x < 1.5 {
		inverse := 1 / hi
		residual := math.FMA(-inverse, lo, math.FMA(-inverse, hi, 1))
		hi, lo, shift = inverse, float64(inverse*residual), -shift
	}
	excess := math.FMA(log*log, expPoly(log), log) // Γ(2+r) - 1
	return float64((hi + math.FMA(hi, excess, math.FMA(lo, excess, lo))) * pow2(shift))
}

// Lgamma returns ln |Γ(x)| and the sign of Γ(x).
func Lgamma(x float64) (lgamma float64, sign int) {
	switch {
	case !isFinite(x):
		return x, 1
	case isGammaPole(x):
		return math.Inf(1), 1
	case x > -gammaLimit && x < stirlingStart:
		return lgammaByFactors(x), gammaSign(x)
	}
	a := math.Abs(x)
	inverse := 1 / a
	series := math.FMA(inverse, stirlingPoly(inverse*inverse), lnSqrtTwoPi-0.5)
	lgamma = math.FMA(a-0.5, logCombine(logReduce(a))-1, series)
	if x < 0 {
		// Euler's reflection formula is |Γ(x)| Γ(a) = π / |a sin(πa)|.
		half := float64(math.Abs(a-math.RoundToEven(a)) * (math.Pi / 2))
		sin, cos := half+sinTail(half, 0), 1+cosTail(half, 0)
		lgamma = -lgamma - logCombine(logReduce(a*sin*cos*(2/math.Pi)))
	}
	return lgamma, gammaSign(x)
}

// lgammaByFactors returns ln |Γ(x)| for an x that is no pole, with |x| ≤ gammaLimit.
func lgammaByFactors(x float64) float64 {
	r, hi, lo, shift := 0.0, x, 0.0, int32(0)
	if math.Abs(x) >= gammaTiny {
		r, hi, lo = gammaReduce(x)
		shift = factorShift
	}
	k, f := logReduce(hi)
	log, logLo := reducedLogPair(k+shift, f)
	logLo += lo / hi
	if x < 1.5 {
		log, logLo = -log, -logLo
	}
	return math.FMA(r, lgammaSlopeHi, log) + (lgammaTail(r) + logLo)
}
