package frontend

// This file lowers what needs no allocation of the conversions between
// strings and bytes, and the comparisons and searches of packages bytes and strings.

import (
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/braid-gpu/braid/internal/compile/frontend/gossa"
	"github.com/braid-gpu/braid/internal/compile/frontend/gotype"
	"github.com/braid-gpu/braid/internal/compile/ir"
)

func isByteSlice(t types.Type) bool {
	slice, isSlice := t.Underlying().(*types.Slice)
	return isSlice && gotype.Scalar(slice.Elem()) == ir.U8
}

// bytesOfString lowers []byte(s) to a local array, which becomes a table if it is only read. The length must be constant.
func (f *frame) bytesOfString(v *ssa.Convert) *ref {
	s := f.value(v.X).ref
	length, isConstant := constantOf(s.length)
	if !isConstant || length < 0 || !isByteSlice(v.Type()) {
		f.refuse(noStrings)
	}
	array := f.variable(v, "the bytes of a string", types.NewArray(gotype.Byte, length))
	for i := range int(length) {
		f.store(f.pointerToElement(array, gotype.Byte, f.integer(i)), gotype.Byte, scalar(f.convert(ir.U8, f.byteAt(s, f.integer(i)))))
		f.checkSize()
	}
	return array.withLength(f.integer(int(length)))
}

// stringOfBytes lowers string(b) where that is only compared, as in a switch. The string is then the bytes themselves.
func (f *frame) stringOfBytes(v *ssa.Convert) *ref {
	needsCopy := func(use ssa.Instruction) bool {
		comparison, isOperator := use.(*ssa.BinOp)
		return !isOperator || comparison.Op == token.ADD || f.mayWriteBetween(v, use)
	}
	if !isByteSlice(v.X.Type()) || slices.ContainsFunc(*v.Referrers(), needsCopy) {
		f.refuse(noStrings)
	}
	return f.value(v.X).ref
}

// mayWriteBetween reports whether memory may change from one instruction to another that it dominates.
// It errs towards true if more than one path leads there.
func (f *frame) mayWriteBetween(first, last ssa.Instruction) bool {
	order := f.orderOf(f.fn)
	b := last.Block()
	before := order[b][:slices.Index(order[b], last)]
	for {
		for _, instr := range slices.Backward(before) {
			if instr == first {
				return false
			}
			_, isStore := instr.(*ssa.Store)
			_, isCall := instr.(*ssa.Call)
			if isStore || isCall {
				return true
			}
		}
		if len(b.Preds) != 1 {
			return true
		}
		b = b.Preds[0]
		before = order[b]
	}
}

// byteSearch lowers a function of which [gossa.IsByteSearch] holds.
func (f *frame) byteSearch(name string, args []value) *ir.Value {
	s := args[0].ref
	switch name {
	case "IndexByte":
		return f.indexOfByte(s, args[1].word)
	case "Equal":
		return f.stringOp(token.EQL, s, args[1].ref)
	case "Compare":
		difference := f.differenceOf(s, args[1].ref)
		return f.Op(ir.Max, ir.I64, f.integer(-1), f.Op(ir.Min, ir.I64, f.integer(1), difference))
	}
	affix := args[1].ref
	length := f.Op(ir.Min, ir.I64, s.length, affix.length)
	if name == "HasSuffix" {
		s = f.advance(s, gotype.Byte, f.sub(s.length, length))
	}
	return f.stringOp(token.EQL, s.withLength(length), affix)
}

// indexOfByte emits a search for the first byte of s that is c, whose result is −1 if there is none.
func (f *frame) indexOfByte(s *ref, c *ir.Value) *ir.Value {
	index := ir.NewVar(ir.I64)
	end := f.NewBlock()
	f.Set(index, f.integer(-1))
	f.Repeat(s.length, func(i *ir.Value) {
		found, other := f.Branch(f.equals(f.byteAt(s, i), f.convert(ir.I64, c)))
		f.Enter(found)
		f.Set(index, i)
		f.Jump(end)
		f.Enter(other)
	})
	f.Jump(end)
	f.Enter(end)
	return f.Get(index)
}

// isByteSearchOrErrorTest reports whether fn is one of the standard library's intrinsics that only read what they are passed.
func isByteSearchOrErrorTest(fn *types.Func) bool { return gossa.IsByteSearch(fn) || isErrorsIs(fn) }
