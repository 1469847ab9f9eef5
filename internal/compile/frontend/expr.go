package frontend

// This file lowers instructions that compute a value.

import (
	"go/token"
	"go/types"

	"golang.org/x/tools/go/ssa"

	"github.com/braid-gpu/braid/internal/compile/frontend/gotype"
	"github.com/braid-gpu/braid/internal/compile/ir"
)

func (f *frame) expr(v ssa.Value) value {
	switch v := v.(type) {
	case *ssa.Phi:
		return f.copied(copySite{owner: v}, f.read(f.phis[v]))
	case *ssa.BinOp:
		return f.binOp(v)
	case *ssa.UnOp:
		return f.unOp(v)
	case *ssa.Convert:
		if gotype.IsString(v.X.Type()) {
			return reference(f.bytesOfString(v))
		}
		if gotype.IsString(v.Type()) {
			return reference(f.stringOfBytes(v))
		}
		if half := gotype.ComplexPart(v.Type()); half != nil {
			return f.convertComplex(gotype.Scalar(half), f.value(v.X))
		}
		return scalar(f.convert(f.requireScalar(v.Type()), f.word(v.X)))
	case *ssa.ChangeType:
		return f.value(v.X)
	case *ssa.Extract:
		return f.value(v.Tuple).parts[v.Index]
	case *ssa.Field:
		return f.copied(copySite{owner: v}, f.partOf(f.value(v.X), v.X.Type(), v.Field))
	case *ssa.Index:
		if gotype.IsString(v.X.Type()) {
			return f.indexString(v)
		}
		return f.copied(copySite{owner: v}, f.indexValue(v))
	case *ssa.Range:
		return f.startRunes(v)
	case *ssa.Next:
		return f.nextRune(v.Iter.(*ssa.Range))
	case *ssa.Call:
		return f.call(v)
	case *ssa.Alloc:
		return reference(f.alloc(v))
	case *ssa.MakeSlice:
		return reference(f.makeSlice(v))
	case *ssa.MakeClosure:
		return reference(f.closure(v))
	case *ssa.FieldAddr:
		if pointer, isSet := f.values[v]; isSet { // by [frame.setAddresses]
			return pointer
		}
		return reference(f.pointerToPart(f.pointer(v.X), gotype.Elem(v.X.Type()), v.Field))
	case *ssa.IndexAddr:
		return reference(f.indexAddr(v))
	case *ssa.Slice:
		return reference(f.slice(v))
	case *ssa.SliceToArrayPointer:
		return reference(f.sliceToArrayPointer(v))
	}
	f.unsupported(v.(ssa.Instruction))
	return value{}
}

func (f *frame) convert(to ir.Type, x *ir.Value) *ir.Value { return f.Op(ir.Convert, to, x) }

func (f *frame) unOp(v *ssa.UnOp) value {
	switch v.Op {
	case token.MUL:
		return f.copied(copySite{owner: v}, f.load(f.pointer(v.X), v.Type()))
	case token.SUB:
		return f.negate(f.value(v.X))
	case token.NOT, token.XOR:
		x := f.word(v.X)
		return scalar(f.Op(ir.Not, x.Type, x))
	}
	f.unsupported(v) // it receives from a channel
	return value{}
}

// negate lowers -x for a real or complex number.
func (f *frame) negate(x value) value {
	negated := func(word *ir.Value) *ir.Value { return f.Op(ir.Neg, word.Type, word) }
	if x.word == nil {
		return mapComplex(x, negated)
	}
	return scalar(negated(x.word))
}

func (f *frame) binOp(v *ssa.BinOp) value {
	x := f.value(v.X)
	y := f.value(v.Y)
	if x.word != nil {
		result := f.binary(v.Op, x.word, y.word)
		if f.fma && result.Type.IsFloat() && f.program.summands[v.Pos()] {
			f.fusible[result] = true
		}
		return scalar(result)
	}
	if gotype.IsString(v.X.Type()) {
		return scalar(f.stringOp(v.Op, x.ref, y.ref))
	}
	if v.Op != token.EQL && v.Op != token.NEQ {
		return f.complexOp(v.Op, x, y) // other composites can only be compared
	}

	var same *ir.Value
	if x.ref != nil && (x.ref.isAlwaysNil() || y.ref.isAlwaysNil()) {
		same = f.equals(x.ref.placeID, y.ref.placeID)
	} else {
		same = f.equalValues(v.X.Type(), x, y)
	}
	if v.Op == token.NEQ {
		return scalar(f.Op(ir.Not, ir.Bool, same))
	}
	return scalar(same)
}

// equalValues lowers x == y for two values of type t.
func (f *frame) equalValues(t types.Type, x, y value) *ir.Value {
	_, isPointer := t.Underlying().(*types.Pointer)
	switch {
	case x.word != nil:
		return f.equals(x.word, y.word)
	case x.large != nil:
		return f.equalLarge(x.inMemory, y.inMemory, t)
	case isPointer:
		f.requireOwnAddress(x.ref)
		f.requireOwnAddress(y.ref)
		return f.equals(f.addressOrZero(x.ref), f.addressOrZero(y.ref))
	case gotype.IsString(t):
		return f.stringOp(token.EQL, x.ref, y.ref)
	case gotype.IsError(t):
		return f.equalErrors(x.ref, y.ref)
	case x.ref != nil:
		f.refuse("a kernel cannot compare values of type %s", gotype.Name(t))
	}
	same := f.Const(ir.Bool, 1)
	for i, part := range f.requireParts(t) {
		if !gotype.IsBlankField(t, i) {
			same = f.Op(ir.And, ir.Bool, same, f.equalValues(part, x.parts[i], y.parts[i]))
		}
	}
	return same
}

// addressOrZero is [frame.address] for a pointer that may be nil.
func (f *frame) addressOrZero(r *ref) *ir.Value {
	isNil := f.equals(r.placeID, f.integer(0))
	return f.choose(isNil, f.integer(0), f.address(r))
}

// arithmeticOps gives the instruction for each operator whose result has the type of its first operand.
var arithmeticOps = map[token.Token]ir.Op{
	token.ADD: ir.Add, token.SUB: ir.Sub, token.MUL: ir.Mul, token.QUO: ir.Div, token.REM: ir.Rem,
	token.AND: ir.And, token.OR: ir.Or, token.XOR: ir.Xor, token.SHL: ir.Shl, token.SHR: ir.Shr,
}

// binary lowers an operator on two scalars, with the checks that Go makes.
func (f *frame) binary(op token.Token, x, y *ir.Value) *ir.Value {
	switch op {
	case token.EQL:
		return f.equals(x, y)
	case token.NEQ:
		return f.Op(ir.Ne, ir.Bool, x, y)
	case token.LSS:
		return f.less(x, y)
	case token.GTR:
		return f.less(y, x)
	case token.LEQ:
		return f.Op(ir.Le, ir.Bool, x, y)
	case token.GEQ:
		return f.Op(ir.Le, ir.Bool, y, x)
	case token.AND_NOT:
		return f.Op(ir.And, x.Type, x, f.Op(ir.Not, y.Type, y))
	case token.ADD, token.SUB:
		if f.fusible[x] || f.fusible[y] {
			return f.fuse(op, x, y)
		}
	case token.QUO, token.REM:
		if y.Type.IsInt() {
			f.check(ir.CheckDivisor, "", y)
		}
	case token.SHL, token.SHR:
		if y.Type.IsSigned() {
			f.check(ir.CheckShift, "", f.convert(ir.I64, y))
		}
		y = f.convert(ir.U64, y)
	}
	return f.Op(arithmeticOps[op], x.Type, x, y)
}

// fuse lowers x + y or x - y without rounding the operand that is a product:
//
//	x - a*b    becomes    fma(-a, b, x)
//	a*b - y    becomes    fma(a, b, -y)
func (f *frame) fuse(op token.Token, x, y *ir.Value) *ir.Value {
	negateIfSubtracted := func(v *ir.Value) *ir.Value {
		if op == token.SUB {
			return f.Op(ir.Neg, v.Type, v)
		}
		return v
	}
	contracted := func(args ...*ir.Value) *ir.Value {
		return f.Emit(ir.Value{Op: ir.FMA, Type: x.Type, Args: args, Text: ir.Contracted})
	}
	if f.fusible[y] {
		a, b := y.Args[0], y.Args[1]
		return contracted(negateIfSubtracted(a), b, x)
	}
	a, b := x.Args[0], x.Args[1]
	return contracted(a, b, negateIfSubtracted(y))
}
