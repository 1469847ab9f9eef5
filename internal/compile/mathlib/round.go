package mathlib

// This file rounds to integers and takes remainders. All is exact.

import "math"

// Round returns the integer nearest x, with halves rounded away from zero.
func Round(x float64) float64 {
	t := math.Trunc(x)
	if math.Abs(x-t) >= 0.5 {
		t += flipSign(1, x)
	}
	return t
}

// Modf splits f into whole and fractional parts, each with the sign of f.
func Modf(f float64) (integer, fractional float64) {
	integer = math.Trunc(f)
	return integer, Copysign(f-integer, f)
}

// Mod returns x - n×y, where n is x/y truncated to an integer.
func Mod(x, y float64) float64 {
	r, _ := longDivide(math.Abs(x), math.Abs(y))
	return flipSign(r, x)
}

// Remainder returns x - n×y, where n is x/y rounded to nearest, ties to even.
func Remainder(x, y float64) float64 {
	d := math.Abs(y)
	r, odd := longDivide(math.Abs(x), d)
	if twice := r + r; twice > d || twice == d && odd {
		r -= d
	}
	return flipSign(r, x)
}

// longDivide returns the remainder of n/d, for operands that are not negative,
// and whether the quotient is odd. Each step takes off 50 bits of quotient.
func longDivide(n, d float64) (rem float64, odd bool) {
	if !isFinite(n) || d == 0 || math.IsNaN(d) {
		return math.NaN(), false
	}
	for n >= d {
		step := d
		if n > d*0x1p51 {
			_, e := decompose(n)
			m, _ := decompose(d)
			step = scale(m, e-50)
		}
		// The rounded quotient may be one too large. The FMA is exact either
		// way: its result is a multiple of step's ulp and smaller than step.
		q := math.Trunc(n / step)
		n = math.FMA(-q, step, n)
		if n < 0 {
			n += step
			q--
		}
		odd = step == d && uint64(q)&1 != 0
	}
	return n, odd
}
