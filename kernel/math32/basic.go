package math32

// This file holds the functions that take a GPU a few instructions. They are inlined into generated
// files, where the optimiser can see through them. The compiler drops the conversions to float64.

import "math"

const (
	signMask     = 1 << 31
	fractionBits = 23
	fractionMask = 1<<fractionBits - 1
	exponentBias = 127
	minNormal    = 0x1p-126

	infBits = 0x7f800000
	nanBits = 0x7fffffff // the NaN that NVIDIA's arithmetic gives
)

// NaN returns "not a number", with the bits 0x7fffffff.
func NaN() float32 { return math.Float32frombits(nanBits) }

// IsNaN reports whether f is "not a number".
func IsNaN(f float32) bool { return f != f }

// canonical returns x, but [NaN] in place of any other NaN.
func canonical(x float32) float32 {
	if IsNaN(x) {
		return NaN()
	}
	return x
}

// Inf returns +Inf if sign ≥ 0, and otherwise -Inf.
func Inf(sign int) float32 {
	if sign < 0 {
		return math.Float32frombits(signMask | infBits)
	}
	return math.Float32frombits(infBits)
}

// IsInf reports whether f is +Inf (sign > 0), -Inf (sign < 0) or either (0).
func IsInf(f float32, sign int) bool {
	if sign == 0 {
		f = Abs(f)
	}
	return f == Inf(sign)
}

func isFinite(x float32) bool { return Abs(x) <= math.MaxFloat32 }

// isRegular reports whether x is finite and not zero.
func isRegular(x float32) bool { return math.Float32bits(Abs(x))-1 < infBits-1 }

// Abs returns x without its sign.
func Abs(x float32) float32 { return math.Float32frombits(math.Float32bits(x) &^ signMask) }

// Signbit reports whether the sign bit of x is set.
func Signbit(x float32) bool { return int32(math.Float32bits(x)) < 0 }

// Copysign returns f with its sign bit taken from sign.
func Copysign(f, sign float32) float32 { return flipSign(Abs(f), sign) }

// flipSign returns x, negated if the sign bit of by is set.
func flipSign(x, by float32) float32 {
	return math.Float32frombits(math.Float32bits(x) ^ math.Float32bits(by)&signMask)
}

// Sqrt returns the square root of x, correctly rounded.
func Sqrt(x float32) float32 { return canonical(sqrt(x)) }

// sqrt is Sqrt with any bits for a NaN.
func sqrt(x float32) float32 { return float32(math.Sqrt(float64(x))) }

// Floor returns the greatest integer that is not above x.
func Floor(x float32) float32 { return canonical(float32(math.Floor(float64(x)))) }

// Ceil returns the least integer that is not below x.
func Ceil(x float32) float32 { return canonical(float32(math.Ceil(float64(x)))) }

// Trunc returns x without its fraction.
func Trunc(x float32) float32 { return canonical(trunc(x)) }

// trunc is Trunc with any bits for a NaN.
func trunc(x float32) float32 { return float32(math.Trunc(float64(x))) }

// RoundToEven returns the integer nearest x, and the even one of two.
func RoundToEven(x float32) float32 { return canonical(float32(math.RoundToEven(float64(x)))) }

// Round returns the integer nearest x, with halves rounded away from zero.
func Round(x float32) float32 {
	// Adding ½ itself would carry the float32 just below ½ up to 1.
	const almostHalf = 0.5 - 0x1p-25
	return Trunc(float32(x) + flipSign(almostHalf, x))
}

// Max returns the greater of x and y. Unlike the built-in, +Inf beats NaN.
func Max(x, y float32) float32 {
	if IsInf(x, 1) || IsInf(y, 1) {
		return Inf(1)
	}
	return canonical(max(x, y))
}

// Min returns the lesser of x and y. Unlike the built-in, -Inf beats NaN.
func Min(x, y float32) float32 {
	if IsInf(x, -1) || IsInf(y, -1) {
		return Inf(-1)
	}
	return canonical(min(x, y))
}

// Dim returns x-y, or 0 if that is negative.
func Dim(x, y float32) float32 { return canonical(max(float32(x)-float32(y), 0)) }
