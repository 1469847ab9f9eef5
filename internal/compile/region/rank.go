package region

// This file recognises what a kernel computes from a thread's rank that is the same in a whole warp.

import (
	"math/bits"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// dependsOnWarpAlone reports whether an instruction uses a thread's rank in a way that its lane
// makes no difference to, as rank/32, rank>>6, rank&^31, rank < 64 and rank > 31 do.
func dependsOnWarpAlone(v *ir.Value) bool {
	if len(v.Args) != 2 {
		return false
	}
	const lastLane = ir.WarpSize - 1
	x, y := v.Args[0], v.Args[1]
	if x.Op == ir.Const && isRank(y) {
		lane := x.Imm % ir.WarpSize
		return v.Op == ir.Le && lane == 0 || v.Op == ir.Lt && lane == lastLane
	}
	if y.Op != ir.Const || !isRank(x) {
		return false
	}
	switch v.Op {
	case ir.Div, ir.And, ir.Lt:
		return y.Imm%ir.WarpSize == 0
	case ir.Le:
		return y.Imm%ir.WarpSize == lastLane
	case ir.Shr:
		return y.Imm >= uint64(bits.Len(lastLane))
	}
	return false
}

// isRank reports whether a value is (z×height + y)×width + x of the thread's place in its block, as kernel.Thread's Rank writes it.
func isRank(v *ir.Value) bool { return isRankFrom(ir.AxisX, v) }

// isRankFrom is isRank with the axes below one left out. For y that is z×height + y.
func isRankFrom(axis int, v *ir.Value) bool {
	isPlace := func(v *ir.Value, quantity uint64) bool {
		v = withoutWideConversions(v)
		return v.Op == ir.Place && v.Imm == ir.PlaceAlong(quantity, axis)
	}
	if axis == ir.AxisZ {
		return isPlace(v, ir.PlaceThread)
	}
	sum := withoutWideConversions(v)
	if sum.Op != ir.Add || !isPlace(sum.Args[1], ir.PlaceThread) {
		return false
	}
	product := withoutWideConversions(sum.Args[0])
	return product.Op == ir.Mul && isPlace(product.Args[1], ir.PlaceBlockSize) && isRankFrom(axis+1, product.Args[0])
}

// withoutWideConversions looks through conversions between integers of 32 and 64 bits, which change no rank.
func withoutWideConversions(v *ir.Value) *ir.Value {
	for v.Op == ir.Convert && isWideInteger(v) && isWideInteger(v.Args[0]) {
		v = v.Args[0]
	}
	return v
}
