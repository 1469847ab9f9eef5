package mathlib

// This file divides a number of 128 bits by one of 64, as on paper, with digits of 32 bits.

import "math/bits"

// Div64 returns the quotient and the remainder of (hi, lo) over y. The caller checks that hi is less than y.
func Div64(hi, lo, y uint64) (quo, rem uint64) {
	// With the divisor's top bit set, its first digit gives a close estimate of each digit of the quotient.
	shift := uint(bits.LeadingZeros64(y))
	y <<= shift
	hi = hi<<shift | lo>>(64-shift)
	lo <<= shift

	upper, rem := nextDigit(hi, lo>>32, y)
	lower, rem := nextDigit(rem, lo&(1<<32-1), y)
	return upper<<32 | lower, rem >> shift
}

// nextDigit divides the remainder so far, with one more digit after it, by y.
func nextDigit(remainder, digit, y uint64) (quo, rem uint64) {
	high := remainder >> 32
	low := remainder<<32 | digit

	// The estimate is at most two too large (Knuth, The Art of Computer Programming, 4.3.1, Theorem B).
	quo = min(remainder/(y>>32), 1<<32-1)
	for {
		productHigh, productLow := bits.Mul64(quo, y)
		if productHigh < high || productHigh == high && productLow <= low {
			return quo, low - productLow
		}
		quo--
	}
}
