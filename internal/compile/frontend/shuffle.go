package frontend

// This file lowers kernel.Shuffle.
//
// A shuffle in the IR moves one scalar. Any other value is cut into pieces of eight bytes, and the
// scalars of each piece are packed into one word. A struct{ x float32; n uint16; ok bool } is
//
//	uint64(math.Float32bits(x)) | uint64(n)<<32 | uint64(ok)<<48
//
// The Go source of kernel.Shuffle cuts a value in the same way, so the same lanes meet on every device.

import (
	"go/types"

	"golang.org/x/tools/go/ssa"

	"github.com/braid-gpu/braid/internal/compile/frontend/gotype"
	"github.com/braid-gpu/braid/internal/compile/ir"
)

// shufflePiece is the most bytes that one shuffle moves.
const shufflePiece = 8

// shuffle lowers a call of fn, which is an instance of kernel.Shuffle.
func (f *frame) shuffle(fn *ssa.Function, offered value, lane *ir.Value) value {
	t := fn.Signature.Results().At(0).Type()
	if !gotype.IsPlain(t) {
		f.refuse("a shuffle takes plain data (numbers, bools, and structs and arrays of them), not a %s; shuffle an index in place of a reference", gotype.Name(t))
	}
	if gotype.LayoutOf(t).Scalars > gotype.MaxParts {
		f.refuse("a %s has too many parts to shuffle, and the limit is %d; pass it through shared memory", gotype.Name(t), gotype.MaxParts)
	}
	return f.shuffleValue(t, offered, lane)
}

func (f *frame) shuffleValue(t types.Type, offered value, lane *ir.Value) value {
	if gotype.IsScalar(t) && gotype.Scalar(t) != ir.Bool {
		return scalar(f.Op(ir.Shuffle, offered.word.Type, offered.word, lane))
	}
	if gotype.LayoutOf(t).Varies && !f.isLarge(t) { // where its pieces would start is not known, so it goes part by part
		var received []value
		for i, part := range f.requireParts(t) {
			received = append(received, f.shuffleValue(part, offered.parts[i], lane))
		}
		return composite(received)
	}
	return f.assemble(t, f.shuffleFields(scalarsOf(t, 0), f.scalarsIn(offered), sizeOf(t), lane))
}

// shuffleFields shuffles a value of some size, given as a word for each of its fields, and returns the same of the result.
func (f *frame) shuffleFields(fields []ir.Field, offered []*ir.Value, size int, lane *ir.Value) (received []*ir.Value) {
	var pieces []*ir.Value
	for start := 0; start < size; start += shufflePiece {
		if size-start > ir.U32.Size() {
			pieces = append(pieces, f.Const(ir.U64, 0))
		} else {
			pieces = append(pieces, f.Const(ir.U32, 0))
		}
	}
	shiftOf := func(field ir.Field) *ir.Value { return f.Const(ir.U64, uint64(field.Offset%shufflePiece*8)) }

	for i, field := range fields {
		piece := &pieces[field.Offset/shufflePiece]
		t := (*piece).Type
		*piece = f.Op(ir.Or, t, *piece, f.Op(ir.Shl, t, f.convert(t, f.toBits(offered[i])), shiftOf(field)))
	}
	for i, piece := range pieces {
		pieces[i] = f.Op(ir.Shuffle, piece.Type, piece, lane)
	}
	for _, field := range fields {
		piece := pieces[field.Offset/shufflePiece]
		received = append(received, f.fromBits(field.Type, f.Op(ir.Shr, piece.Type, piece, shiftOf(field))))
	}
	return received
}

// toBits returns a scalar's bits, as an unsigned integer of the same size.
func (f *frame) toBits(x *ir.Value) *ir.Value {
	unsigned := x.Type.Unsigned()
	switch {
	case x.Type == ir.Bool:
		return f.choose(x, f.Const(unsigned, 1), f.Const(unsigned, 0))
	case x.Type.IsFloat():
		return f.Op(ir.Bitcast, unsigned, x)
	}
	return f.convert(unsigned, x)
}

// fromBits returns the scalar of type t that lies in the lowest bits of a word.
func (f *frame) fromBits(t ir.Type, word *ir.Value) *ir.Value {
	bits := f.convert(t.Unsigned(), word)
	switch {
	case t == ir.Bool:
		return f.Op(ir.Ne, ir.Bool, bits, f.Const(bits.Type, 0))
	case t.IsFloat():
		return f.Op(ir.Bitcast, t, bits)
	}
	return f.convert(t, bits)
}
