package language

// NVIDIA's assembler gets this arithmetic wrong if it is printed in the obvious way; see package ptx.

import (
	"math"
	"math/rand/v2"
	"testing"

	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/kernel"
	"github.com/braid-gpu/braid/kernel/fast"
	"github.com/braid-gpu/braid/kernel/math32"
)

// shiftProducts shifts multiples of a number out altogether.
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

// scaleInSteps has a number of its own for each way in which a factor can outgrow 32 bits.
//
//braid:kernel
func scaleInSteps(i kernel.Index, in, out [][7]uint64) {
	x := in[i]
	for range 40 { // these loops are too long for Braid to unroll, but not for the assembler
		x[4] = x[4]*30 + 9
	}
	for range 40 {
		x[5] += x[5]
	}
	for k := range uint64(36) {
		x[6] *= k + 1
	}
	high := x[2] << 20
	out[i] = [7]uint64{
		x[0]<<31*3 + 5,
		x[1]<<16<<16 + x[1] + 5,
		high - high*(1<<28),
		x[3]*65536*65537 + 5,
		x[4],
		x[5] + 5,
		x[6] + 5,
	}
}

func TestMultiplesWhoseFactorsShareTheirLowBits(t *testing.T) {
	in := draws(64, func(r *rand.Rand) (x [7]uint64) {
		for j := range x {
			x[j] = r.Uint64()
		}
		return x
	})
	agree(t, in, scaleInSteps, scaleInStepsOp)
}

//braid:kernel
func shiftNegatedHalves(i kernel.Index, in []uint64, out [][2]int32) {
	low, high := uint32(in[i]), uint32(in[i]>>32)
	out[i] = [2]int32{-int32(low)>>21 + int32(high), -int32(-high>>31 + low)}
}

func TestShiftingANegatedNumberRoundsDown(t *testing.T) {
	agree(t, draws(64, (*rand.Rand).Uint64), shiftNegatedHalves, shiftNegatedHalvesOp)
}

// compareBeyondRanges makes comparisons that only a NaN fails.
//
//braid:kernel
func compareBeyondRanges(i kernel.Index, in []float32, out [][4]bool) {
	x := in[i]
	out[i] = [4]bool{math32.Abs(x) >= 0, fast.Exp(x) > -1, fast.Sin(x) < 2, fast.Cos(x) > -2}
}

func TestNaNIsInTheRangeOfNoFunction(t *testing.T) {
	agree(t, []float32{0, -1.5, 3, float32(math.NaN())}, compareBeyondRanges, compareBeyondRangesOp)
}

// convertNegative has a comparison within its conversion to an integer, which only a NaN fails.
//
//braid:kernel
func convertNegative(i kernel.Index, in []float32, out []bool) {
	out[i] = int32(-math32.Abs(in[i])) > -100
}

func TestNaNIsInTheRangeOfNoConversion(t *testing.T) {
	SkipUnlessConversionsAreAMD64s(t)
	agree(t, []float32{0, -1.5, 3, float32(math.NaN())}, convertNegative, convertNegativeOp)
}

//braid:kernel
func chooseNegativeZero(i kernel.Index, in []float32, out [][2]uint32) {
	negativeZero := math.Float32frombits(1 << 31)
	up, down := negativeZero, negativeZero
	if in[i] > 2 {
		up = 1
	}
	if in[i] < -2 {
		down = -1
	}
	out[i] = [2]uint32{math.Float32bits(up * in[i]), math.Float32bits(down * in[i])}
}

func TestChoosingNegativeZeroKeepsItsSign(t *testing.T) {
	agree(t, []float32{-3, -1, 1, 3}, chooseNegativeZero, chooseNegativeZeroOp)
}
