package frontend

// This file lowers strings. A kernel cannot make one, so each is part of a constant, and
// is a [ref] into a table, like a slice of bytes. The empty constant leads nowhere.

import (
	"go/token"
	"go/types"
	"strconv"
	"unicode/utf8"

	"golang.org/x/tools/go/ssa"

	"github.com/braid-gpu/braid/internal/compile/frontend/globals"
	"github.com/braid-gpu/braid/internal/compile/frontend/gotype"
	"github.com/braid-gpu/braid/internal/compile/ir"
)

// constantString returns a string whose bytes are a table of their own.
func (f *frame) constantString(text string) *ref {
	if text == "" {
		return f.nilRef()
	}
	if f.literals[text] == nil {
		name := "string" + strconv.Itoa(len(f.literals))
		f.literals[text] = &globals.Table{Name: name, Data: []byte(text), Text: &text}
	}
	return f.refTo(f.placeOfTable(f.literals[text])).withLength(f.integer(len(text)))
}

// byteAt returns a byte of a string as an int. The index must be in range.
func (f *frame) byteAt(s *ref, i *ir.Value) *ir.Value {
	return f.convert(ir.I64, f.load(f.pointerToElement(s, gotype.Byte, i), gotype.Byte).word)
}

// indexString lowers s[i].
func (f *frame) indexString(v *ssa.Index) value {
	s := f.value(v.X).ref
	i := f.checkedIndex(f.word(v.Index), s.length)
	return f.load(f.pointerToElement(s, gotype.Byte, i), gotype.Byte)
}

// stringOp lowers an operator on two strings.
func (f *frame) stringOp(op token.Token, x, y *ref) *ir.Value {
	if op == token.ADD {
		f.refuse(noStrings)
	}
	return f.binary(op, f.differenceOf(x, y), f.integer(0))
}

// differenceOf returns a number whose sign says how two strings compare. The loop
// goes backwards, so that the first bytes to differ have the last word.
func (f *frame) differenceOf(x, y *ref) *ir.Value {
	difference := ir.NewVar(ir.I64)
	f.Set(difference, f.sub(x.length, y.length))
	n := f.Op(ir.Min, ir.I64, x.length, y.length)
	f.Repeat(n, func(pass *ir.Value) {
		i := f.sub(f.add(n, f.integer(-1)), pass)
		here := f.sub(f.byteAt(x, i), f.byteAt(y, i))
		f.Set(difference, f.choose(f.equals(here, f.integer(0)), f.Get(difference), here))
	})
	return f.Get(difference)
}

// startRunes lowers the start of a loop over a string. It returns a pointer to the position of the next rune.
func (f *frame) startRunes(loop *ssa.Range) value {
	if !gotype.IsString(loop.X.Type()) {
		f.unsupported(loop)
	}
	return reference(f.variable(loop, "the position in a string", types.Typ[types.Int]))
}

// nextRune lowers a step of a loop over a string. It returns whether there is a rune, its position and the rune.
func (f *frame) nextRune(loop *ssa.Range) value {
	s := f.value(loop.X).ref
	counter := f.value(loop).ref
	position := f.load(counter, types.Typ[types.Int]).word
	hasMore := f.less(position, s.length)

	code, width := ir.NewVar(ir.I64), ir.NewVar(ir.I64)
	f.Set(code, f.integer(0))
	f.Set(width, f.integer(1))
	f.If(hasMore, func() {
		first := f.byteAt(s, position)
		f.Set(code, first)
		f.If(f.less(f.integer(utf8.RuneSelf-1), first), func() {
			r, bytes := f.decodeRune(s, position, first)
			f.Set(code, r)
			f.Set(width, bytes)
		})
	})
	f.store(counter, types.Typ[types.Int], scalar(f.add(position, f.Get(width))))
	return composite([]value{scalar(hasMore), scalar(position), scalar(f.convert(ir.I32, f.Get(code)))})
}

// decodeRune decodes the UTF-8 at a position of a string, whose first byte is not ASCII.
//
// That byte says how many there are: 110xxxxx two, 1110xxxx three and 11110xxx four. Each of the
// others is 10xxxxxx. As in Go, anything else is U+FFFD and one byte wide. So is a
// surrogate, a number beyond Unicode, and a rune that has a shorter encoding.
func (f *frame) decodeRune(s *ref, position, first *ir.Value) (code, width *ir.Value) {
	below := func(x *ir.Value, limit int) *ir.Value { return f.less(x, f.integer(limit)) }
	masked := func(x *ir.Value, mask int) *ir.Value { return f.Op(ir.And, ir.I64, x, f.integer(mask)) }
	byWidth := func(two, three, four int) *ir.Value {
		return f.choose(below(first, 0b1110_0000), f.integer(two), f.choose(below(first, 0b1111_0000), f.integer(three), f.integer(four)))
	}
	invalid := f.Const(ir.Bool, 0)
	reject := func(cond *ir.Value) { invalid = f.Op(ir.Or, ir.Bool, invalid, cond) }

	width = byWidth(2, 3, 4)
	code = f.Op(ir.And, ir.I64, first, byWidth(0b1_1111, 0b1111, 0b111))
	reject(below(first, 0b1100_0000))
	reject(f.less(f.integer(0b1111_0111), first))
	reject(f.less(s.length, f.add(position, width)))
	last := f.add(s.length, f.integer(-1))
	for i := 1; i < utf8.UTFMax; i++ {
		belongs := f.less(f.integer(i), width)
		next := f.byteAt(s, f.Op(ir.Min, ir.I64, f.add(position, f.integer(i)), last))
		isWrong := f.Op(ir.Ne, ir.Bool, masked(next, 0b1100_0000), f.integer(0b1000_0000))
		reject(f.Op(ir.And, ir.Bool, belongs, isWrong))
		code = f.choose(belongs, f.add(f.mul(code, f.integer(1<<6)), masked(next, 0b11_1111)), code)
	}
	reject(f.less(code, byWidth(0x80, 0x800, 0x1_0000)))
	reject(f.less(f.integer(utf8.MaxRune), code))
	reject(f.equals(masked(code, ^0x7FF), f.integer(0xD800)))
	return f.choose(invalid, f.integer(utf8.RuneError), code), f.choose(invalid, f.integer(1), width)
}
