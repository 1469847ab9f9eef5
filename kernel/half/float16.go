package half

import (
	"fmt"
	"math"
)

// A Float16 is IEEE 754's binary16. It has 11 significant bits, and magnitudes from 2**-24 to 65504.
type Float16 struct {
	Bits uint16 // from the top: the sign, 5 bits of exponent and 10 of fraction
}

// NewFloat16 returns the Float16 nearest x, and the even one of two.
// A magnitude of 65520 or more becomes infinite, and any NaN gets the bits 0x7fff.
func NewFloat16(x float32) Float16 { return Float16{Bits: roundToFloat16(x)} }

// Float32 returns the value of h, exactly. Any NaN gets the bits 0x7fffffff.
func (h Float16) Float32() float32 { return widenFloat16(h.Bits) }

// String spells the value of h as package fmt does a float32.
func (h Float16) String() string { return fmt.Sprint(h.Float32()) }

// Format has package fmt print h as a float32.
func (h Float16) Format(state fmt.State, verb rune) { format(state, verb, h.Float32()) }

const (
	float16Inf       = 0x7c00
	float16MinNormal = 0x0400

	float16Dropped = 13               // how many more bits of fraction a float32 has
	float16Rebias  = (127 - 15) << 23 // the difference of the exponents' biases, in a float32's bits
)

// roundToFloat16 is an instruction in a kernel.
func roundToFloat16(x float32) uint16 {
	sign := uint16(math.Float32bits(x)>>16) & sign16
	bits := math.Float32bits(x) &^ sign32
	switch magnitude := math.Float32frombits(bits); {
	case isNaN(x):
		return nan16
	case magnitude >= 0x1p16:
		return sign | float16Inf
	case magnitude < 0x1p-14:
		// The result is subnormal, a multiple of 2**-24. That is the ulp of ½, so the addition rounds to one.
		return sign | uint16(math.Float32bits(magnitude+0.5))
	}
	return sign | uint16(shiftRounded(bits-float16Rebias, float16Dropped))
}

// widenFloat16 is an instruction in a kernel.
func widenFloat16(h uint16) float32 {
	sign := uint32(h&sign16) << 16
	bits := uint32(h &^ sign16)
	switch {
	case bits > float16Inf:
		return math.Float32frombits(nan32)
	case bits == float16Inf:
		return math.Float32frombits(sign | inf32)
	case bits < float16MinNormal:
		return math.Float32frombits(sign | math.Float32bits(float32(bits)*0x1p-24))
	}
	return math.Float32frombits(sign | (bits<<float16Dropped + float16Rebias))
}
