package ptx

// This file keeps NVIDIA's assembler from taking one multiple of a 64-bit integer for another.
//
// The assembler follows sums, products and left shifts, and notes each result as a multiple of some
// earlier number. But it compares only the low 32 bits of the factors. So in
//
//	a := x << 31
//	b := a*3 + 5
//
// it takes 3×2³¹ for 2³¹, and computes a + 5. It does so also after it has unrolled a loop, so a factor
// need not be a constant in the text. Versions 12.4, 13.0 and 13.2 all have this fault.
//
// An exclusive or with zero ends such a chain, and the assembler drops it later. Every
// instruction that can more than add one to a factor is followed by one.

import "github.com/braid-gpu/braid/internal/compile/ir"

// endChain takes the register that holds an instruction's result, and returns the one for later instructions to use.
func (p *printer) endChain(v *ir.Value, result string) string {
	if !canGrowFactor(v) {
		return result
	}
	return p.define(v.Type, untyped("xor", v.Type), result, "0")
}

func canGrowFactor(v *ir.Value) bool {
	if v.Type != ir.I64 && v.Type != ir.U64 {
		return false
	}
	switch v.Op {
	case ir.Mul, ir.Shl:
		return true
	case ir.Add, ir.Sub:
		return !startsChain(v.Args[0]) && !startsChain(v.Args[1])
	}
	return false
}

// startsChain reports whether the assembler surely takes a value for a multiple of nothing but itself.
func startsChain(v *ir.Value) bool {
	switch v.Op {
	case ir.Const, ir.Word, ir.Read, ir.Extract, ir.Base, ir.MulAddWide, ir.Mul, ir.Shl:
		return true
	case ir.Convert:
		return v.Args[0].Type.Size() < v.Type.Size() || startsChain(v.Args[0])
	}
	return false
}
