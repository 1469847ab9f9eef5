package template

// This file moves the elements that are too large for registers. Each value of such a type
// has a local of its own, and an instruction on it is a loop over its words.
//
// Most of them are loaded only to be stored, and need no local. For 4,096 bytes, dst[i] = src[j] is
//
//	for offset := 0; offset < 4096; offset += 16 {
//		a, b, c, d := the words of src[j] at offset
//		the words of dst[i] at offset = a, b, c, d
//	}
//
// That is legal if nothing is written between the load and the store.

import (
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

const (
	// maxWords is the most words of an element that is kept in registers. A thread has 255, and a swap holds two elements.
	maxWords = 64

	// maxWordsInPass is the most words that a pass of a loop moves, which are those of one vector.
	maxWordsInPass = 4
)

func (e Element) isLarge() bool { return e.words() > maxWords }

// moveLarge is [filler.instruction] for one on a large element.
func (f *filler) moveLarge(v *ir.Value, following []*ir.Value) operand {
	e := f.elementOf(v.Accessed())
	switch {
	case v.Op == ir.Const:
		return operand{}
	case v.Op == ir.Arg, v.Op == ir.Load && f.isOnlyStored(v, following):
		return operand{memory: f.locationOf(v)}
	case v.Op == ir.Load:
		return operand{memory: f.snapshot(e, f.locationOf(v))}
	case v.Op == ir.Store:
		f.copyLarge(e, f.locationOf(v), f.operands[v.Stored().ID].memory)
		return operand{}
	}
	result := f.newLocal(e)
	f.fillLarge(e, result, func(offset *ir.Value) *ir.Value {
		wordOf := func(arg *ir.Value) *ir.Value { return f.wordAt(e, f.operands[arg.ID].memory, offset) }
		return f.moveWord(v, offset, wordOf)
	})
	return operand{memory: result}
}

// isOnlyStored reports whether the one use of a load is the next instruction of its block that can change memory.
func (f *filler) isOnlyStored(load *ir.Value, following []*ir.Value) bool {
	next := slices.IndexFunc(following, func(v *ir.Value) bool { return v.Op.WritesParam() || v.Op.Synchronises() })
	if next < 0 || following[next].Op != ir.Store {
		return false
	}
	for v := range f.template.Instrs() {
		if v != following[next] && slices.Contains(v.Args, load) {
			return false
		}
	}
	return true
}

func (f *filler) newLocal(e Element) *location {
	return &location{param: f.Declare(ir.Param{Name: "a copy of an element", Role: ir.Local, Bytes: e.Size})}
}

// snapshot copies an element to a new local.
func (f *filler) snapshot(e Element, from *location) *location {
	local := f.newLocal(e)
	f.copyLarge(e, local, from)
	return local
}

// copyLarge copies an element, or zeroes it if from is nil. As in Go, two elements are the same or lie apart.
func (f *filler) copyLarge(e Element, to, from *location) {
	f.fillLarge(e, to, func(offset *ir.Value) *ir.Value { return f.wordAt(e, from, offset) })
}

// wordAt returns a word of the element at a location, which is nil for the zero value.
func (f *filler) wordAt(e Element, at *location, offset *ir.Value) *ir.Value {
	if at == nil {
		return f.Const(e.word(), 0)
	}
	return f.load(e, at, offset)
}

// fillLarge writes a loop that sets each word of an element to what a function gives for its offset.
func (f *filler) fillLarge(e Element, to *location, wordAt func(offset *ir.Value) *ir.Value) {
	inPass := min(maxWordsInPass, ir.VectorBytes/e.Align)
	for e.words()%inPass != 0 {
		inPass /= 2
	}
	f.Repeat(f.integer(e.words()/inPass), func(pass *ir.Value) {
		start := f.Op(ir.Mul, ir.I64, pass, f.integer(inPass*e.Align))
		var offsets, words []*ir.Value
		for i := range inPass {
			offsets = append(offsets, f.Op(ir.Add, ir.I64, start, f.integer(i*e.Align)))
			words = append(words, wordAt(offsets[i]))
		}
		for i, word := range words {
			f.store(to, offsets[i], word)
		}
	})
}
