package schedule

// This file writes the test of one bit without a shift:
//
//	x>>3&1 != 0      ▶      x&8 != 0
//
// NVIDIA's assembler keeps the shift. Without it, one instruction tests several bits of a number.

import "github.com/braid-gpu/braid/internal/compile/ir"

// testOfBit writes an Eq or Ne that compares x>>n&1 with 0 or 1, for a constant n. It returns nil for any other.
func (b *bodyWriter) testOfBit(comparison *ir.Value) *ir.Value {
	bit, wanted := comparison.Args[0], comparison.Args[1]
	if bit.Op != ir.And || !isConstant(bit.Args[1], 1) || wanted.Op != ir.Const || wanted.Imm > 1 {
		return nil
	}
	shift := bit.Args[0]
	if shift.Op != ir.Shr {
		return nil
	}
	x, count := shift.Args[0], shift.Args[1]
	if count.Op != ir.Const || count.Imm >= uint64(8*x.Type.Size()) {
		return nil
	}
	masked := b.and(b.copyOf(x), b.Const(x.Type, 1<<count.Imm))
	if isTrueIfSet := (comparison.Op == ir.Eq) == (wanted.Imm == 1); isTrueIfSet {
		return b.nonZero(masked)
	}
	return b.isZero(masked)
}

func isConstant(v *ir.Value, bits uint64) bool { return v.Op == ir.Const && v.Imm == bits }
