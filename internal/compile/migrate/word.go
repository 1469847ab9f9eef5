package migrate

// This file converts between a sum's total, which is a T, and the word that holds it in the program.

import "github.com/braid-gpu/braid/internal/compile/ir"

// A writer writes a migrated kernel.
type writer struct {
	*ir.Builder
	words sumWords
}

// sumWords gives the exact word of each total that was read from one, or that adds to such a total.
// Storing that word makes groups[i].Add(x) add in float64, and dst[i] = src[i] lose nothing, as in Go.
type sumWords map[*ir.Value]*ir.Value

func (w writer) integer(n int) *ir.Value { return w.Const(ir.I64, uint64(n)) }

// totalOf returns the value, of type t, of the sum that a word holds.
func (w writer) totalOf(word *ir.Value, t ir.Type) *ir.Value {
	wide := word
	if t.IsFloat() {
		wide = w.Op(ir.Bitcast, ir.F64, word)
	}
	total := w.Op(ir.Convert, t, wide)
	w.words[total] = word
	return total
}

// wordOf returns the word that holds a total.
func (w writer) wordOf(total *ir.Value) *ir.Value {
	switch {
	case w.words[total] != nil:
		return w.words[total]
	case total.Type.IsFloat():
		return w.Op(ir.Bitcast, ir.U64, w.Op(ir.Convert, ir.F64, total))
	}
	return w.Op(ir.And, ir.U64, w.Op(ir.Convert, ir.U64, total), w.Const(ir.U64, total.Type.Mask()))
}

// constantWord is [writer.wordOf] for a constant in canonical form.
func constantWord(t ir.Type, total uint64) uint64 {
	if t.IsFloat() {
		return ir.Converted(ir.F64, t, total)
	}
	return total & t.Mask()
}

// keep writes an instruction as it is. If that may be the addition in Sum.Add, whose first argument
// is the total, it also writes the same addition in float64, which is dropped unless a sum receives it.
func (w writer) keep(v ir.Value) *ir.Value {
	result := w.Emit(v)
	if v.Op == ir.Add && v.Type == ir.F32 && w.words[v.Args[0]] != nil {
		total := w.Op(ir.Bitcast, ir.F64, w.words[v.Args[0]])
		addend := w.Op(ir.Convert, ir.F64, v.Args[1])
		w.words[result] = w.Op(ir.Bitcast, ir.U64, w.Op(ir.Add, ir.F64, total, addend))
	}
	return result
}
