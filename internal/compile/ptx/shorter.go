package ptx

// This file finds the instructions whose operands allow a shorter form that the assembler does not find.

import (
	"math"
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// withoutCanonicalNaNs returns the arguments of v, with x in place of each "if x != x, a constant NaN, else x"
// that makes no difference. Package math32 ends its functions so, but arithmetic on F32 gives the same NaN for any other.
func withoutCanonicalNaNs(v *ir.Value) []*ir.Value {
	isArithmetic := v.Op == ir.Add || v.Op == ir.Sub || v.Op == ir.Mul || v.Op == ir.Div || v.Op == ir.FMA
	if !isArithmetic || v.Type != ir.F32 {
		return v.Args
	}
	args := slices.Clone(v.Args)
	for i, arg := range args {
		if arg.Op != ir.Select {
			continue
		}
		test, x := arg.Args[0], arg.Args[2]
		if test.Op == ir.Ne && test.Args[0] == x && test.Args[1] == x && isConstantNaN(arg.Args[1]) {
			args[i] = x
		}
	}
	return args
}

// isConstantNaN reports whether an F32 is a NaN with constant bits, which the IR spells as a Bitcast.
func isConstantNaN(v *ir.Value) bool {
	return v.Op == ir.Bitcast && v.Args[0].Op == ir.Const && math.IsNaN(float64(math.Float32frombits(uint32(v.Args[0].Imm))))
}

// isWideProduct reports whether v is like uint64(x) * uint64(y) for two uint32s, of which the second may be a constant.
// Hashes and random numbers are full of those, and the assembler spends two more instructions on each if it has to find that out.
func isWideProduct(v *ir.Value) bool {
	if v.Op != ir.Mul || v.Type != ir.U64 {
		return false
	}
	isWidened := func(x *ir.Value) bool { return x.Op == ir.Convert && x.Args[0].Type == ir.U32 }
	factor := v.Args[1]
	return isWidened(v.Args[0]) && (isWidened(factor) || factor.Op == ir.Const && factor.Imm <= math.MaxUint32)
}

// narrowFactor returns the operand for the second argument of a wide product.
func (p *printer) narrowFactor(factor *ir.Value) string {
	if factor.Op == ir.Convert {
		factor = factor.Args[0]
	}
	return p.operand(factor)
}

// isLen32 reports whether v is 32 - int(the leading zeros of a uint32), which is how bits.Len32 is written.
func isLen32(v *ir.Value) bool {
	if v.Op != ir.Sub || v.Type != ir.I64 {
		return false
	}
	width, zeros := v.Args[0], v.Args[1]
	if width.Op != ir.Const || width.Imm != 32 || zeros.Op != ir.Convert {
		return false
	}
	count := zeros.Args[0]
	return count.Op == ir.LeadingZeros && count.Type == ir.U32
}

// len32 prints such a value as the position of the highest set bit, plus one. That position is what a GPU has
// an instruction for. The assembler would subtract it from 31 to count the zeros, and then those from 32.
func (p *printer) len32(v *ir.Value) string {
	count := v.Args[1].Args[0]
	position := p.define(ir.I32, "bfind.u32", p.operand(count.Args[0])) // −1 if no bit is set
	return p.compute(ir.I64, "add", p.convert(ir.I64, ir.I32, position), "1")
}
