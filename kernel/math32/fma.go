package math32

// This file has the fused multiply-add, which is one instruction on a GPU, and what is built on it.

import "math"

// FMA returns x×y + z, rounded once.
func FMA(x, y, z float32) float32 { return canonical(fma(x, y, z)) }

// fma is FMA with any bits for a NaN.
//
// The product is exact in a float64, but the sum is rounded twice: to a float64, and then to a
// float32. That goes wrong only if the first rounding lands exactly between two float32s.
func fma(x, y, z float32) float32 {
	// Such a tie has at most 25 significant bits, so these bits of it are zero.
	const belowTie = 1<<28 - 1

	product, addend := float64(x)*float64(y), float64(z)
	sum := product + addend
	if math.Float64bits(sum)&belowTie == 0 {
		// One of these two terms is what the sum lost, and the other is zero or has the same sign.
		lost := (product - sum + addend) + (addend - sum + product)
		switch side := lost * sum; {
		case side > 0:
			sum *= 1 + 0x1p-52
		case side < 0:
			sum *= 1 - 0x1p-52
		}
	}
	return float32(sum)
}

// product returns a×b and its rounding error.
func product(a, b float32) (p, err float32) {
	p = float32(a * b)
	return p, fma(a, b, -p)
}

// pairProduct returns (aHi+aLo) × (bHi+bLo) as hi+lo, to about 46 bits.
func pairProduct(aHi, aLo, bHi, bLo float32) (hi, lo float32) {
	hi, lo = product(aHi, bHi)
	return hi, fma(aHi, bLo, fma(aLo, bHi, lo))
}

// orderedSum returns a+b and its rounding error. It requires that a be a
// multiple of b's ulp, which holds if |a| ≥ |b| or a is zero.
func orderedSum(a, b float32) (sum, err float32) {
	sum = a + b
	return sum, (a - sum) + b
}

// nearestMultiple returns the integer nearest x×c as both types, for |x×c| < 2**22.
func nearestMultiple(x, c float32) (float32, int32) {
	// A sum with this has no bits for a fraction, and has the integer in its lowest bits.
	const shift = 0x1.8p23

	t := fma(x, c, shift)
	return t - shift, int32(math.Float32bits(t) - math.Float32bits(shift))
}
