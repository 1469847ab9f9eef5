package fast

// This file has the functions that neural networks use. Each takes about 15 instructions. The
// polynomials are the best of their degrees, found by Remez's exchange and rounded to float32.

import (
	"math"

	"github.com/braid-gpu/braid/kernel/math32"
)

// Below this magnitude a series is used, since subtracting from 1 would lose too many digits.
const nearZero = 0.25

// Tanh returns the hyperbolic tangent within 2**-21, and within 2**-19 of its magnitude.
func Tanh(x float32) float32 {
	z := x * x
	series := x * math32.FMA(math32.FMA(math32.FMA(-0.05143942, z, 0.13324323), z, -0.33333242), z, 1)
	a := math32.Abs(x)
	far := math32.FMA(-2, Rcp(1+Exp2(a*(2*math.Log2E))), 1)
	return nearOrFar(x, series, far)
}

// Erf returns the error function within 2**-20, and within 2**-18 of its magnitude.
func Erf(x float32) float32 {
	z := x * x
	series := x * math32.FMA(math32.FMA(0.11037149, z, -0.37606978), z, 1.128379)

	// This approximates log₂(1 - erf(a)) / a up to 4, and goes on falling.
	a := math32.Abs(x)
	p := math32.FMA(-0.0029111316, a, 0.029442333)
	p = math32.FMA(p, a, -0.14843898)
	p = math32.FMA(p, a, -0.9186489)
	p = math32.FMA(p, a, -1.6278604)
	return nearOrFar(x, series, 1-Exp2(a*p))
}

// nearOrFar returns an odd function of x, given its value if x is near zero, and otherwise its magnitude.
// Computing both leaves a kernel without a branch.
func nearOrFar(x, near, far float32) float32 {
	if math32.Abs(x) < nearZero {
		return near
	}
	return math32.Copysign(far, x)
}
