package frontend

// This file lowers the methods of a kernel.Sum that is an ordinary value, such as an element of an array.
// Their Go source reinterprets memory, which a kernel cannot do.
//
// A Sum has a word for each real part of its T. That holds the bits
// of a float64, or those of an integer with zeros above them.

import (
	"go/types"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// sumWordBytes is the size of each of those words.
const sumWordBytes = 8

// addToSum lowers r.Add(v).
func (f *frame) addToSum(r *ref, v value) {
	for i, addend := range v.words() {
		at := f.sumWord(r, i)
		word := f.load(at, types.Typ[types.Uint64]).word
		if addend.Type.IsFloat() {
			total := f.Op(ir.Add, ir.F64, f.Op(ir.Bitcast, ir.F64, word), f.convert(ir.F64, addend))
			word = f.Op(ir.Bitcast, ir.U64, total)
		} else {
			total := f.Op(ir.Add, ir.U64, word, f.convert(ir.U64, addend))
			word = f.Op(ir.And, ir.U64, total, f.Const(ir.U64, addend.Type.Mask()))
		}
		f.store(at, types.Typ[types.Uint64], scalar(word))
	}
}

// valueOfSum lowers r.Value(), whose result has type t.
func (f *frame) valueOfSum(r *ref, t types.Type) value {
	var totals []*ir.Value
	for i, part := range scalarsOf(t, 0) {
		total := f.load(f.sumWord(r, i), types.Typ[types.Uint64]).word
		if part.Type.IsFloat() {
			total = f.Op(ir.Bitcast, ir.F64, total)
		}
		totals = append(totals, f.convert(part.Type, total))
	}
	return f.assemble(t, totals)
}

// sumWord returns a pointer to word i of the Sum that r points to.
func (f *frame) sumWord(r *ref, i int) *ref {
	word := r.clone()
	word.offset = f.add(r.offset, f.integer(i*sumWordBytes))
	return word
}
