package language

import (
	"math"
	"testing"

	"github.com/braid-gpu/braid/kernel"
)

// shiftProducts shifts multiples of a number out altogether, which NVIDIA's assembler can take for no shift.
//
//braid:kernel
func shiftProducts(i kernel.Index, in []uint64, out [][3]uint64) {
	x := in[i]
	all := 64
	var packed uint64
	for count := uint32(0); count <= 64; count += 2 { // too long for Braid to unroll, but not for the assembler
		packed ^= x * 7 << count
	}
	out[i] = [3]uint64{x * 8 << all, packed, x * 7 << (x & 127)}
}

func TestShiftingAProductOutLeavesZero(t *testing.T) {
	agree(t, []uint64{0, 1, 63, 64, 65, 1 << 40, math.MaxUint64}, shiftProducts, shiftProductsOp)
}
