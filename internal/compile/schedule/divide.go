package schedule

// This file divides integers by constant powers of two. The assembler would make a whole division of each, at some 20 instructions.
//
//	x / 4      ▶      (x < 0 ? x+3 : x) >> 2
//	x % 4      ▶      x − (x / 4) << 2

import (
	"math/bits"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// isConstantPowerOfTwo reports whether a value is a constant integer that is a positive power of two.
func isConstantPowerOfTwo(v *ir.Value) bool {
	return v.Op == ir.Const && v.Type.IsInt() && int64(v.Imm) > 0 && bits.OnesCount64(v.Imm) == 1
}

// quotient returns x divided by a power of two, rounded towards zero.
func (w *writer) quotient(x *ir.Value, divisor uint64) *ir.Value {
	if divisor == 1 {
		return x
	}
	if x.Type.IsSigned() {
		x = w.choose(w.less(x, w.constant(x.Type, 0)), w.add(x, w.Const(x.Type, divisor-1)), x)
	}
	return w.shiftRight(x, w.u64(bits.TrailingZeros64(divisor)))
}

// remainder returns what is left of x by quotient.
func (w *writer) remainder(x *ir.Value, divisor uint64) *ir.Value {
	if !x.Type.IsSigned() {
		return w.and(x, w.Const(x.Type, divisor-1))
	}
	return w.sub(x, w.shiftLeft(w.quotient(x, divisor), w.u64(bits.TrailingZeros64(divisor))))
}
