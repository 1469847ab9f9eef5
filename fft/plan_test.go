package fft

// This file checks the arithmetic of plans, for more sizes than the ops could be run at.

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestDivisors(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 100_000 {
		value := max(1, r.Int()>>r.IntN(63))
		x := r.Int() >> r.IntN(63)
		for _, x := range []int{x, x - x%value, max(x-x%value-1, 0), math.MaxInt} {
			if quotient, remainder := newDivisor(value).divide(x); quotient != x/value || remainder != x%value {
				t.Fatalf("%d / %d gives %d and %d", x, value, quotient, remainder)
			}
		}
	}
	const limit = 1 << 15
	for value := uint32(1); value < limit; value++ {
		largestMultiple := (limit - 1) / value * value
		for _, x := range []uint32{0, largestMultiple - 1, largestMultiple} {
			if quotient, remainder := newSmallDivisor(int(value)).divide(x); quotient != x/value || remainder != x%value {
				t.Fatalf("%d / %d gives %d and %d", x, value, quotient, remainder)
			}
		}
	}
}

func TestEveryTileFitsItsMemory(t *testing.T) {
	for _, limits := range []tileLimits{limitsOf[float32](), limitsOf[float64]()} {
		for length := 2; length <= limits.elements; length++ {
			if _, others := smallFactors(length, largestRadixPrime); others > 1 {
				continue
			}
			for _, p := range []pass{{1, length, 1, 1, 1}, {1 << 30, length, 1, 1, 1}, {1, length, 1 << 30, 1, 1}, {1, length, 1, 1, 1 << 30}} {
				radices := radicesOf(p)
				if product(radices) != length || len(radices) > maxStages || !isPowerOfTwo(length) && slices.Max(radices) > largestMixedRadix {
					t.Fatalf("%+v has the radices %v", p, radices)
				}
				tiling := tilingOf(p, radices, limits)
				if slots := int(tiling.tileLines.value * tiling.pitch); slots < length || slots > limits.slots {
					t.Fatalf("%+v takes %d slots", p, slots)
				}
			}
		}
	}
}
