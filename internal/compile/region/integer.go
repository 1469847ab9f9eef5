package region

// This file holds facts about the IR's integers: their ranges, and what wrapping and conversions keep.

import (
	"math/big"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// beforeWidening returns v without any conversions that keep every value as it is.
func beforeWidening(v *ir.Value) *ir.Value {
	for v.Op == ir.Convert && hasAllValues(v.Type, v.Args[0].Type) {
		v = v.Args[0]
	}
	return v
}

// hasAllValues reports whether every value of the integer type narrow is also one of the integer type wide.
func hasAllValues(wide, narrow ir.Type) bool {
	if !wide.IsInt() || !narrow.IsInt() {
		return false
	}
	if wide.IsSigned() == narrow.IsSigned() {
		return wide.Size() >= narrow.Size()
	}
	return wide.IsSigned() && wide.Size() > narrow.Size()
}

// splitConstant writes an integer as base + offset, modulo the size of its type.
// The base is v itself unless v adds or subtracts a constant.
func splitConstant(v *ir.Value) (base *ir.Value, offset int64) {
	switch {
	case v.Op == ir.Add && v.Args[1].Op == ir.Const:
		return v.Args[0], signExtended(v.Args[1].Imm, widthOf(v.Type))
	case v.Op == ir.Add && v.Args[0].Op == ir.Const:
		return v.Args[1], signExtended(v.Args[0].Imm, widthOf(v.Type))
	case v.Op == ir.Sub && v.Args[1].Op == ir.Const:
		return v.Args[0], signExtended(-v.Args[1].Imm, widthOf(v.Type))
	}
	return v, 0
}

// widthOf returns the number of bits of a type.
func widthOf(t ir.Type) int { return 8 * t.Size() }

// signExtended returns the number nearest to zero that has the same low bits as x.
func signExtended(x uint64, width int) int64 { return int64(x<<(64-width)) >> (64 - width) }

// exactValue returns the number that an integer's canonical form stands for.
func exactValue(t ir.Type, bits uint64) *big.Int {
	if t.IsSigned() {
		return big.NewInt(int64(bits))
	}
	return new(big.Int).SetUint64(bits)
}

// fits reports whether a number is a value of an integer type.
func fits(t ir.Type, x *big.Int) bool {
	if t.IsSigned() {
		return x.IsInt64() && t.Canon(uint64(x.Int64())) == uint64(x.Int64())
	}
	return x.IsUint64() && t.Canon(x.Uint64()) == x.Uint64()
}
