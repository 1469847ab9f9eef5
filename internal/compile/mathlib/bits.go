package mathlib

// This file builds package math/bits from the 32- and 64-bit instructions that
// the GPU has. A uint has 64 bits.

import "math/bits"

// Len returns the number of bits needed to write x.
func Len(x uint) int { return Len64(uint64(x)) }

// Len8 returns the number of bits needed to write x.
func Len8(x uint8) int { return Len32(uint32(x)) }

// Len16 returns the number of bits needed to write x.
func Len16(x uint16) int { return Len32(uint32(x)) }

// Len32 returns the number of bits needed to write x.
func Len32(x uint32) int { return 32 - bits.LeadingZeros32(x) }

// Len64 returns the number of bits needed to write x.
func Len64(x uint64) int { return 64 - bits.LeadingZeros64(x) }

// LeadingZeros counts the zeros above the highest set bit of x.
func LeadingZeros(x uint) int { return bits.LeadingZeros64(uint64(x)) }

// LeadingZeros8 counts the zeros above the highest set bit of x.
func LeadingZeros8(x uint8) int { return bits.LeadingZeros32(uint32(x)) - 24 }

// LeadingZeros16 counts the zeros above the highest set bit of x.
func LeadingZeros16(x uint16) int { return bits.LeadingZeros32(uint32(x)) - 16 }

// TrailingZeros counts the zeros below the lowest set bit of x.
func TrailingZeros(x uint) int { return TrailingZeros64(uint64(x)) }

// TrailingZeros8 counts the zeros below the lowest set bit of x.
func TrailingZeros8(x uint8) int { return TrailingZeros32(uint32(x) | 1<<8) }

// TrailingZeros16 counts the zeros below the lowest set bit of x.
func TrailingZeros16(x uint16) int { return TrailingZeros32(uint32(x) | 1<<16) }

// TrailingZeros32 counts the zeros below the lowest set bit of x.
func TrailingZeros32(x uint32) int { return bits.LeadingZeros32(bits.Reverse32(x)) }

// TrailingZeros64 counts the zeros below the lowest set bit of x.
func TrailingZeros64(x uint64) int { return bits.LeadingZeros64(bits.Reverse64(x)) }

// OnesCount counts the set bits of x.
func OnesCount(x uint) int { return bits.OnesCount64(uint64(x)) }

// OnesCount8 counts the set bits of x.
func OnesCount8(x uint8) int { return bits.OnesCount32(uint32(x)) }

// OnesCount16 counts the set bits of x.
func OnesCount16(x uint16) int { return bits.OnesCount32(uint32(x)) }

// Reverse returns the bits of x in the opposite order.
func Reverse(x uint) uint { return uint(bits.Reverse64(uint64(x))) }

// Reverse8 returns the bits of x in the opposite order.
func Reverse8(x uint8) uint8 { return uint8(bits.Reverse32(uint32(x)) >> 24) }

// Reverse16 returns the bits of x in the opposite order.
func Reverse16(x uint16) uint16 { return uint16(bits.Reverse32(uint32(x)) >> 16) }

// ReverseBytes returns the bytes of x in the opposite order.
func ReverseBytes(x uint) uint { return uint(ReverseBytes64(uint64(x))) }

// ReverseBytes16 returns the bytes of x in the opposite order.
func ReverseBytes16(x uint16) uint16 { return x<<8 | x>>8 }

// ReverseBytes32 returns the bytes of x in the opposite order.
func ReverseBytes32(x uint32) uint32 { return x<<24 | x&0xff00<<8 | x>>8&0xff00 | x>>24 }

// ReverseBytes64 returns the bytes of x in the opposite order.
func ReverseBytes64(x uint64) uint64 {
	return uint64(ReverseBytes32(uint32(x)))<<32 | uint64(ReverseBytes32(uint32(x>>32)))
}

// RotateLeft rotates x left by k bits, or right if k is negative.
func RotateLeft(x uint, k int) uint { return uint(RotateLeft64(uint64(x), k)) }

// RotateLeft8 rotates x left by k bits, or right if k is negative.
func RotateLeft8(x uint8, k int) uint8 { return x<<(uint32(k)&7) | x>>(-uint32(k)&7) }

// RotateLeft16 rotates x left by k bits, or right if k is negative.
func RotateLeft16(x uint16, k int) uint16 { return x<<(uint32(k)&15) | x>>(-uint32(k)&15) }

// RotateLeft32 rotates x left by k bits, or right if k is negative.
func RotateLeft32(x uint32, k int) uint32 { return x<<(uint32(k)&31) | x>>(-uint32(k)&31) }

// RotateLeft64 rotates x left by k bits, or right if k is negative.
func RotateLeft64(x uint64, k int) uint64 { return x<<(uint32(k)&63) | x>>(-uint32(k)&63) }

// Add returns x + y + carry and the carry out. A carry is 0 or 1.
func Add(x, y, carry uint) (sum, carryOut uint) {
	s, c := Add64(uint64(x), uint64(y), uint64(carry))
	return uint(s), uint(c)
}

// Add32 returns x + y + carry and the carry out. A carry is 0 or 1.
func Add32(x, y, carry uint32) (sum, carryOut uint32) {
	wide := uint64(x) + uint64(y) + uint64(carry)
	return uint32(wide), uint32(wide >> 32)
}

// Add64 returns x + y + carry and the carry out. A carry is 0 or 1.
func Add64(x, y, carry uint64) (sum, carryOut uint64) {
	partial := x + y
	sum = partial + carry
	if partial < x || sum < partial {
		carryOut = 1
	}
	return sum, carryOut
}

// Sub returns x - y - borrow and the borrow out. A borrow is 0 or 1.
func Sub(x, y, borrow uint) (diff, borrowOut uint) {
	d, b := Sub64(uint64(x), uint64(y), uint64(borrow))
	return uint(d), uint(b)
}

// Sub32 returns x - y - borrow and the borrow out. A borrow is 0 or 1.
func Sub32(x, y, borrow uint32) (diff, borrowOut uint32) {
	wide := uint64(x) - uint64(y) - uint64(borrow)
	return uint32(wide), uint32(wide >> 63)
}

// Sub64 returns x - y - borrow and the borrow out. A borrow is 0 or 1.
func Sub64(x, y, borrow uint64) (diff, borrowOut uint64) {
	partial := x - y
	if x < y || partial < borrow {
		borrowOut = 1
	}
	return partial - borrow, borrowOut
}

// Mul returns the upper and lower halves of the full product of x and y.
func Mul(x, y uint) (hi, lo uint) {
	h, l := bits.Mul64(uint64(x), uint64(y))
	return uint(h), uint(l)
}

// Mul32 returns the upper and lower halves of the full product of x and y.
func Mul32(x, y uint32) (hi, lo uint32) {
	wide := uint64(x) * uint64(y)
	return uint32(wide >> 32), uint32(wide)
}
