package mathlib

import (
	"math/bits"
	"testing"
)

func both[T any](a, b T) [2]T { return [2]T{a, b} }

func TestBits(t *testing.T) {
	words := []uint64{0, 1<<64 - 1}
	r := seeded()
	for i := range 64 {
		words = append(words, 1<<i, 1<<i-1, r.Uint64()>>i, r.Uint64()<<i)
	}
	for _, x64 := range words {
		for _, y64 := range words {
			x, x8, x16, x32 := uint(x64), uint8(x64), uint16(x64), uint32(x64)
			y, y32, k := uint(y64), uint32(y64), int(y64)
			c := r.UintN(2)
			c32, c64 := uint32(c), uint64(c)
			check := func(name string, ok bool) {
				if !ok {
					t.Fatalf("%s differs for x = %#x, y = %#x, carry = %d", name, x64, y64, c)
				}
			}
			check("Len", Len(x) == bits.Len(x))
			check("Len8", Len8(x8) == bits.Len8(x8))
			check("Len16", Len16(x16) == bits.Len16(x16))
			check("Len32", Len32(x32) == bits.Len32(x32))
			check("Len64", Len64(x64) == bits.Len64(x64))
			check("LeadingZeros", LeadingZeros(x) == bits.LeadingZeros(x))
			check("LeadingZeros8", LeadingZeros8(x8) == bits.LeadingZeros8(x8))
			check("LeadingZeros16", LeadingZeros16(x16) == bits.LeadingZeros16(x16))
			check("TrailingZeros", TrailingZeros(x) == bits.TrailingZeros(x))
			check("TrailingZeros8", TrailingZeros8(x8) == bits.TrailingZeros8(x8))
			check("TrailingZeros16", TrailingZeros16(x16) == bits.TrailingZeros16(x16))
			check("TrailingZeros32", TrailingZeros32(x32) == bits.TrailingZeros32(x32))
			check("TrailingZeros64", TrailingZeros64(x64) == bits.TrailingZeros64(x64))
			check("OnesCount", OnesCount(x) == bits.OnesCount(x))
			check("OnesCount8", OnesCount8(x8) == bits.OnesCount8(x8))
			check("OnesCount16", OnesCount16(x16) == bits.OnesCount16(x16))
			check("Reverse", Reverse(x) == bits.Reverse(x))
			check("Reverse8", Reverse8(x8) == bits.Reverse8(x8))
			check("Reverse16", Reverse16(x16) == bits.Reverse16(x16))
			check("ReverseBytes", ReverseBytes(x) == bits.ReverseBytes(x))
			check("ReverseBytes16", ReverseBytes16(x16) == bits.ReverseBytes16(x16))
			check("ReverseBytes32", ReverseBytes32(x32) == bits.ReverseBytes32(x32))
			check("ReverseBytes64", ReverseBytes64(x64) == bits.ReverseBytes64(x64))
			check("RotateLeft", RotateLeft(x, k) == bits.RotateLeft(x, k))
			check("RotateLeft8", RotateLeft8(x8, k) == bits.RotateLeft8(x8, k))
			check("RotateLeft16", RotateLeft16(x16, k) == bits.RotateLeft16(x16, k))
			check("RotateLeft32", RotateLeft32(x32, k) == bits.RotateLeft32(x32, k))
			check("RotateLeft64", RotateLeft64(x64, k) == bits.RotateLeft64(x64, k))
			check("Add", both(Add(x, y, c)) == both(bits.Add(x, y, c)))
			check("Add32", both(Add32(x32, y32, c32)) == both(bits.Add32(x32, y32, c32)))
			check("Add64", both(Add64(x64, y64, c64)) == both(bits.Add64(x64, y64, c64)))
			check("Sub", both(Sub(x, y, c)) == both(bits.Sub(x, y, c)))
			check("Sub32", both(Sub32(x32, y32, c32)) == both(bits.Sub32(x32, y32, c32)))
			check("Sub64", both(Sub64(x64, y64, c64)) == both(bits.Sub64(x64, y64, c64)))
			check("Mul", both(Mul(x, y)) == both(bits.Mul(x, y)))
			check("Mul32", both(Mul32(x32, y32)) == both(bits.Mul32(x32, y32)))
			if x64 < y64 {
				low := words[r.IntN(len(words))]
				check("Div64", both(Div64(x64, low, y64)) == both(bits.Div64(x64, low, y64)))
				check("Div64", both(Div64(y64-1, x64, y64)) == both(bits.Div64(y64-1, x64, y64)))
			}
		}
	}
}
