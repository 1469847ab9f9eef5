package frontend

// This file lowers instructions that compute a value.

import (
	"go/token"
	"go/types"

	"golang.org/x/tools/go/ssa"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

func (f *frame) expr(v ssa.Value) value {
	switch v := v.(type) {
	case *ssa.Phi:
		return f.read(f.phis[v])
	case *ssa.BinOp:
		return f.binOp(v)
	case *ssa.UnOp:
		return f.unOp(v)
	case *ssa.Convert:
		if half := halfOf(v.Type()); half != nil {
			return f.convertComplex(scalarType(half), f.value(v.X))
		}
		return scalar(f.convert(f.scalarType(v.Type()), f.word(v.X)))
	case *ssa.ChangeType:
		return f.value(v.X)
	case *ssa.Extract:
		return f.value(v.Tuple).parts[v.Index]
	case *ssa.Field:
		return f.partOf(f.value(v.X), v.X.Type(), v.Field)
	case *ssa.Index:
		return f.indexValue(v)
	case *ssa.Call:
		return f.call(v)
	case *ssa.Alloc:
		return value{ref: f.alloc(v)}
	case *ssa.MakeClosure:
		return value{ref: f.closure(v)}
	case *ssa.FieldAddr:
		return value{ref: f.part(f.nonNil(f.value(v.X).ref), elemOf(v.X.Type()), v.Field)}
	case *ssa.IndexAddr:
		return value{ref: f.indexAddr(v)}
	case *ssa.Slice:
		return value{ref: f.slice(v)}
	case *ssa.SliceToArrayPointer:
		return value{ref: f.sliceToArrayPointer(v)}
	case *ssa.MakeInterface:
		if isPanicArgument(v) {
			return value{}
		}
	}
	f.unsupported(v.(ssa.Instruction))
	return value{}
}

func (f *frame) binOp(v *ssa.BinOp) value {
	x, y := f.value(v.X), f.value(v.Y)
	switch {
	case x.word != nil:
		result := f.binary(v.Op, x.word, y.word)
		f.products[result] = f.fma && result.Type.IsFloat() && f.program.summands[v.Pos()]
		return scalar(result)
	case v.Op != token.EQL && v.Op != token.NEQ:
		return f.complexOp(v.Op, x, y)
	}
	var same *ir.Value
	if x.ref != nil && (len(x.ref.targets) == 0 || len(y.ref.targets) == 0) {
		same = f.binary(token.EQL, x.ref.words[which], y.ref.words[which])
	} else {
		same = f.equal(v.X.Type(), x, y)
	}
	if v.Op == token.NEQ {
		same = f.Op(ir.Not, ir.Bool, same)
	}
	return scalar(same)
}

func (f *frame) equal(t types.Type, x, y value) *ir.Value {
	switch _, pointer := t.Underlying().(*types.Pointer); {
	case x.word != nil:
		return f.binary(token.EQL, x.word, y.word)
	case pointer:
		identity := func(r *ref) *ir.Value {
			return f.Op(ir.Select, ir.I64, f.binary(token.EQL, r.words[which], f.integer(0)), f.integer(0), f.address(r))
		}
		return f.binary(token.EQL, identity(x.ref), identity(y.ref))
	case x.ref != nil:
		f.refuse("a kernel cannot compare values of type %s", typeName(t))
	}
	same := f.Const(ir.Bool, 1)
	for i, part := range f.partsOf(t) {
		if s, ok := t.Underlying().(*types.Struct); !ok || s.Field(i).Name() != "_" {
			same = f.Op(ir.And, ir.Bool, same, f.equal(part, x.parts[i], y.parts[i]))
		}
	}
	return same
}

var binaryOps = map[token.Token]ir.Op{
	token.ADD: ir.Add, token.SUB: ir.Sub, token.MUL: ir.Mul, token.QUO: ir.Div, token.REM: ir.Rem,
	token.AND: ir.And, token.OR: ir.Or, token.XOR: ir.Xor, token.SHL: ir.Shl, token.SHR: ir.Shr,
	token.EQL: ir.Eq, token.NEQ: ir.Ne, token.LSS: ir.Lt, token.LEQ: ir.Le,
}

func (f *frame) binary(op token.Token, x, y *ir.Value) *ir.Value {
	result := x.Type
	switch op {
	case token.ADD, token.SUB:
		if f.products[x] || f.products[y] {
			return f.fuse(op, x, y)
		}
	case token.GTR:
		return f.binary(token.LSS, y, x)
	case token.GEQ:
		return f.binary(token.LEQ, y, x)
	case token.AND_NOT:
		return f.binary(token.AND, x, f.Op(ir.Not, y.Type, y))
	case token.EQL, token.NEQ, token.LSS, token.LEQ:
		result = ir.Bool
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
	return f.Op(binaryOps[op], result, x, y)
}

// fuse adds or subtracts, without rounding the operand that is a product.
func (f *frame) fuse(op token.Token, x, y *ir.Value) *ir.Value {
	signed := func(v *ir.Value) *ir.Value {
		if op == token.SUB {
			return f.Op(ir.Neg, v.Type, v)
		}
		return v
	}
	if f.products[y] {
		return f.Op(ir.FMA, x.Type, signed(y.Args[0]), y.Args[1], x)
	}
	return f.Op(ir.FMA, x.Type, x.Args[0], x.Args[1], signed(y))
}

func (f *frame) unOp(v *ssa.UnOp) value {
	op := ir.Not
	switch v.Op {
	case token.MUL:
		return f.load(f.nonNil(f.value(v.X).ref), v.Type())
	case token.ARROW:
		f.unsupported(v)
	case token.SUB:
		op = ir.Neg
	}
	x := f.value(v.X)
	if x.word == nil {
		return mapComplex(x, func(part *ir.Value) *ir.Value { return f.Op(op, part.Type, part) })
	}
	return scalar(f.Op(op, x.word.Type, x.word))
}

func (f *frame) convert(to ir.Type, x *ir.Value) *ir.Value { return f.Op(ir.Convert, to, x) }
