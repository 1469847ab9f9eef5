package mathlib

// This file takes float64 values apart and puts them together. All is exact.

import "math"

const (
	signMask     = 1 << 63
	fractionBits = 52
	fractionMask = 1<<fractionBits - 1
	exponentBias = 1023
	minNormal    = 0x1p-1022

	// Adding roundingShift to a number below 2**51 rounds it to an integer and
	// leaves that integer, in two's complement, in the sum's low bits.
	roundingShift = 0x1.8p52
)

func isFinite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

// isRegular reports whether x is finite and not zero.
func isRegular(x float64) bool { return x != 0 && isFinite(x) }

// flipSign returns x, negated if the sign bit of by is set.
func flipSign(x, by float64) float64 {
	return math.Float64frombits(math.Float64bits(x) ^ math.Float64bits(by)&signMask)
}

// pow2 returns 2**k for k in [-1022, 1023].
func pow2(k int32) float64 {
	return math.Float64frombits(uint64(k+exponentBias) << fractionBits)
}

// scale returns m × 2**k, rounded once, for |k| ≤ 1200 and m far from overflow
// and underflow.
func scale(m float64, k int32) float64 {
	half := k >> 1
	return float64(m * pow2(half) * pow2(k-half))
}

// decompose returns m in [1, 2) and e with |x| = m × 2**e, for regular x.
func decompose(x float64) (m float64, e int32) {
	x = math.Abs(x)
	e = -exponentBias
	if x < minNormal {
		x *= 0x1p54
		e -= 54
	}
	b := math.Float64bits(x)
	return math.Float64frombits(b&fractionMask | exponentBias<<fractionBits), e + int32(b>>fractionBits)
}

// orderedSum returns a+b and its rounding error. It requires that a be a
// multiple of b's ulp, which holds if |a| ≥ |b| or a is zero.
func orderedSum(a, b float64) (sum, err float64) {
	sum = a + b
	return sum, (a - sum) + b
}

// product returns a×b and its rounding error.
func product(a, b float64) (p, err float64) {
	p = float64(a * b)
	return p, math.FMA(a, b, -p)
}

// pairProduct returns (aHi+aLo) × (bHi+bLo) as hi+lo, to about 104 bits.
func pairProduct(aHi, aLo, bHi, bLo float64) (hi, lo float64) {
	hi, lo = product(aHi, bHi)
	return hi, math.FMA(aHi, bLo, math.FMA(aLo, bHi, lo))
}

// Copysign returns f with its sign bit taken from sign.
func Copysign(f, sign float64) float64 { return flipSign(math.Abs(f), sign) }

// Signbit reports whether the sign bit of x is set.
func Signbit(x float64) bool { return int64(math.Float64bits(x)) < 0 }

// IsInf reports whether f is +Inf (sign > 0), -Inf (sign < 0) or either (0).
func IsInf(f float64, sign int) bool {
	switch {
	case sign == 0:
		f = math.Abs(f)
	case sign < 0:
		f = -f
	}
	return f > math.MaxFloat64
}

// Frexp returns frac and exp with f = frac × 2**exp and |frac| in [½, 1).
// Zeros, infinities and NaN come back unchanged, with exponent 0.
func Frexp(f float64) (frac float64, exp int) {
	if !isRegular(f) {
		return f, 0
	}
	m, e := decompose(f)
	return flipSign(m*0.5, f), int(e + 1)
}

// Ldexp returns frac × 2**exp.
func Ldexp(frac float64, exp int) float64 {
	if !isRegular(frac) {
		return frac
	}
	m, e := decompose(frac)
	e += int32(min(max(exp, -4096), 4096))
	return flipSign(scale(m, min(max(e, -1100), 1100)), frac)
}

// Logb returns floor(log2 |x|) as a float64.
func Logb(x float64) float64 {
	switch {
	case x == 0:
		return math.Inf(-1)
	case !isFinite(x):
		return math.Abs(x)
	}
	_, e := decompose(x)
	return float64(e)
}

// Ilogb returns floor(log2 |x|): MinInt32 for zero, MaxInt32 if x is not finite.
func Ilogb(x float64) int {
	switch {
	case x == 0:
		return math.MinInt32
	case !isFinite(x):
		return math.MaxInt32
	}
	_, e := decompose(x)
	return int(e)
}

// Nextafter returns the neighbour of x on the side of y, or x if they are equal.
func Nextafter(x, y float64) float64 {
	switch {
	case math.IsNaN(x) || math.IsNaN(y):
		return math.NaN()
	case x == y:
		return x
	case x == 0:
		return flipSign(math.SmallestNonzeroFloat64, y)
	}
	step := uint64(1)
	if (x < y) == (x < 0) {
		step = -step
	}
	return math.Float64frombits(math.Float64bits(x) + step)
}

// Nextafter32 is Nextafter for float32.
func Nextafter32(x, y float32) float32 {
	const signMask32 = 1 << 31
	switch {
	case x == y:
		return x
	case !(x < y || x > y):
		return float32(math.NaN())
	case x == 0:
		return math.Float32frombits(math.Float32bits(y)&signMask32 | 1)
	case (x < y) == (x < 0):
		return math.Float32frombits(math.Float32bits(x) - 1)
	}
	return math.Float32frombits(math.Float32bits(x) + 1)
}

// Max returns the greater of x and y. Unlike the built-in, +Inf beats NaN.
func Max(x, y float64) float64 {
	if IsInf(x, 1) || IsInf(y, 1) {
		return math.Inf(1)
	}
	return max(x, y)
}

// Min returns the lesser of x and y. Unlike the built-in, -Inf beats NaN.
func Min(x, y float64) float64 {
	if IsInf(x, -1) || IsInf(y, -1) {
		return math.Inf(-1)
	}
	return min(x, y)
}

// Dim returns x-y, or 0 if that is negative.
func Dim(x, y float64) float64 { return max(x-y, 0) }
