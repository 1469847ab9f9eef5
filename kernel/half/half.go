// Package half has two 16-bit floating-point types, which take half the memory of a float32.
//
// They are for storage: elements of arrays, fields and parameters. They have no arithmetic, so a
// kernel widens what it reads, computes in float32, and rounds what it writes:
//
//	y[i] = half.NewFloat16(a*x[i].Float32() + y[i].Float32())
//
// Each conversion is one instruction on a GPU, and gives the same bits on every device.
// Both types are laid out as a uint16 is. The == operator compares their
// bits, so it tells -0 from 0; compare the results of Float32 instead.
package half

import (
	"fmt"
	"math"
)

const (
	sign16 = 1 << 15
	sign32 = 1 << 31
	inf32  = 0x7f800000

	// These are the NaNs that NVIDIA's conversions give.
	nan16 = 0x7fff
	nan32 = 0x7fffffff
)

// shiftRounded returns bits >> n, rounded to nearest and to even. For the bits of a float,
// a carry out of the fraction raises the exponent, as it should, and at last gives infinity.
func shiftRounded(bits uint32, n uint) uint32 {
	belowHalf := uint32(1)<<(n-1) - 1
	return (bits + belowHalf + bits>>n&1) >> n
}

func isNaN(x float32) bool { return math.Float32bits(x)&^sign32 > inf32 }

// format prints x as package fmt would, and takes %s for %v.
func format(state fmt.State, verb rune, x float32) {
	if verb == 's' {
		verb = 'v'
	}
	_, _ = fmt.Fprintf(state, fmt.FormatString(state, verb), x) // a Formatter cannot report an error
}
