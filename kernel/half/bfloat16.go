package half

import (
	"fmt"
	"math"
)

// A BFloat16 is the upper half of a float32. It has the same range, and 8 significant bits.
type BFloat16 struct {
	_    struct{} // makes a conversion to or from a Float16 an error, as it would keep the bits and not the value
	Bits uint16   // from the top: the sign, 8 bits of exponent and 7 of fraction
}

// NewBFloat16 returns the BFloat16 nearest x, and the even one of two. Any NaN gets the bits 0x7fff.
// A GPU of compute capability 7 takes a few instructions for it.
func NewBFloat16(x float32) BFloat16 { return BFloat16{Bits: roundToBFloat16(x)} }

// Float32 returns the value of h, exactly. A NaN keeps its bits.
func (h BFloat16) Float32() float32 { return math.Float32frombits(uint32(h.Bits) << 16) }

// String spells the value of h as package fmt does a float32.
func (h BFloat16) String() string { return fmt.Sprint(h.Float32()) }

// Format has package fmt print h as a float32.
func (h BFloat16) Format(state fmt.State, verb rune) { format(state, verb, h.Float32()) }

// roundToBFloat16 is an instruction in a kernel. A GPU that lacks it runs this source, from the IR's library.
func roundToBFloat16(x float32) uint16 {
	if isNaN(x) {
		return nan16
	}
	return uint16(shiftRounded(math.Float32bits(x), 16))
}
