package fft

// This file divides by numbers that are known when an op is built. Kernels find their place in an array by
// several divisions, and a product with the reciprocal is many times as fast.

import "math/bits"

// A divisor divides any int that is not negative.
type divisor struct {
	value      int
	reciprocal uint64 // 2^(63+shift) / value, rounded up
	shift      uint32
}

func newDivisor(value int) divisor {
	shift := bits.Len(uint(value - 1))
	high, low := bits.Mul64(1<<63, 1<<shift)
	reciprocal, remainder := bits.Div64(high, low, uint64(value))
	if remainder != 0 {
		reciprocal++
	}
	return divisor{value, reciprocal, uint32(shift)}
}

func (d divisor) divide(x int) (quotient, remainder int) {
	high, _ := bits.Mul64(uint64(x)<<1, d.reciprocal)
	quotient = int(high >> (d.shift & 63))
	return quotient, x - quotient*d.value
}

// A smallDivisor is a cheaper divisor, for when both numbers are below 2¹⁵.
type smallDivisor struct {
	value      uint32
	reciprocal uint32 // 2³¹ / value, rounded up
}

func newSmallDivisor(value int) smallDivisor {
	return smallDivisor{uint32(value), (1<<31-1)/uint32(value) + 1}
}

func (d smallDivisor) divide(x uint32) (quotient, remainder uint32) {
	quotient, _ = bits.Mul32(x<<1, d.reciprocal)
	return quotient, x - quotient*d.value
}

// sumModulo returns (a+b) % n, for a and b below n, with neither a division nor a branch.
func sumModulo(a, b, n int) int { return int(min(uint(a+b), uint(a+b-n))) }
