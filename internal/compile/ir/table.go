package ir

// This file is for reading tables.

import "math/bits"

// At returns the scalar of type t at some byte offset of a Table. The offset must be in range.
func (p *Param) At(t Type, offset int) uint64 {
	var word uint64
	for i := range t.Size() {
		word |= uint64(p.Data[offset+i]) << (8 * i)
	}
	return t.Canon(word)
}

// ScalesByPowerOfTwo reports whether v is an I64 times a constant that is a power of two, and could be the size of a table's elements.
func (v *Value) ScalesByPowerOfTwo() bool {
	if v.Op != Mul || v.Type != I64 || v.Args[1].Op != Const {
		return false
	}
	factor := v.Args[1].Imm
	return bits.OnesCount64(factor) == 1 && factor <= MaxTableBytes
}
