package ptx

// This file gives arithmetic Go's meaning. Most operations are one instruction
// from a table; the rest are where PTX differs from Go.

import (
	"math"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// Naming the rounding mode stops the assembler from fusing a multiply and an add.
var floatOpcodes = map[ir.Op]string{
	ir.Add: "add.rn", ir.Sub: "sub.rn", ir.Mul: "mul.rn", ir.Div: "div.rn", ir.Neg: "neg",
	ir.Abs: "abs", ir.Sqrt: "sqrt.rn", ir.FMA: "fma.rn",
}

var (
	intOpcodes     = map[ir.Op]string{ir.Add: "add", ir.Sub: "sub", ir.Mul: "mul.lo", ir.Min: "min", ir.Max: "max", ir.MulHigh: "mul.hi"}
	bitOpcodes     = map[ir.Op]string{ir.And: "and", ir.Or: "or", ir.Xor: "xor", ir.Not: "not", ir.OnesCount: "popc", ir.LeadingZeros: "clz", ir.Reverse: "brev"}
	roundings      = map[ir.Op]string{ir.Floor: "cvt.rmi", ir.Ceil: "cvt.rpi", ir.Trunc: "cvt.rzi", ir.RoundEven: "cvt.rni"}
	approximations = map[string]string{"exp2": "ex2", "log2": "lg2", "sin": "sin", "cos": "cos", "sqrt": "sqrt", "rsqrt": "rsqrt", "rcp": "rcp"}
	comparisons    = map[ir.Op]string{ir.Eq: "eq", ir.Ne: "ne", ir.Lt: "lt", ir.Le: "le"}
)

func (e *emitter) arithmetic(v *ir.Value, x []string) string {
	from := v.Args[0].Type
	switch v.Op {
	case ir.Eq, ir.Ne, ir.Lt, ir.Le:
		return e.compare(v.Op, from, x[0], x[1])
	case ir.Select:
		return e.choose(v.Type, x[0], x[1], x[2])
	case ir.Convert:
		return e.convert(v.Type, from, x[0])
	case ir.Approx:
		return e.op(ir.F32, approximations[v.Text]+".approx.ftz", x[0])
	case ir.OnesCount, ir.LeadingZeros:
		return e.convert(from, ir.U32, e.def(ir.U32, untyped(bitOpcodes[v.Op], from), x[0]))
	case ir.Bitcast:
		return e.def(v.Type, "mov.b"+number(8*from.Size()), x[0])
	}
	return e.apply(v.Op, v.Type, x...)
}

// apply computes an operation whose result has the type of its first operand.
func (e *emitter) apply(op ir.Op, t ir.Type, x ...string) string {
	if t.IsFloat() {
		return e.applyFloat(op, t, x)
	}
	var result string
	switch op {
	case ir.And, ir.Or, ir.Xor, ir.Not, ir.Reverse:
		result = e.def(t, untyped(bitOpcodes[op], t), x...)
	case ir.Neg:
		result = e.op(t, "sub", "0", x[0])
	case ir.Div:
		result = e.quotient(t, x[0], x[1])
	case ir.Rem: // the sign of PTX's remainder depends on the machine
		result = e.op(t, "sub", x[0], e.op(t, "mul.lo", e.quotient(t, x[0], x[1]), x[1]))
	case ir.Shl:
		result = e.def(t, untyped("shl", t), x[0], e.shiftCount(x[1]))
	case ir.Shr:
		result = e.op(t, "shr", x[0], e.shiftCount(x[1]))
	default:
		result = e.op(t, intOpcodes[op], x...)
	}
	return e.wrap(t, result)
}

func (e *emitter) applyFloat(op ir.Op, t ir.Type, x []string) string {
	switch op {
	case ir.Min, ir.Max: // PTX prefers the operand that is not NaN
		nan := literal(t, t.FromFloat(math.NaN()))
		return e.choose(t, e.test("nan", t, x[0], x[1]), nan, e.op(t, intOpcodes[op], x...))
	case ir.Floor, ir.Ceil, ir.Trunc, ir.RoundEven:
		return e.op(t, typed(roundings[op], t), x[0])
	}
	return e.op(t, floatOpcodes[op], x...)
}

// quotient avoids dividing the least value by −1, which PTX leaves undefined.
func (e *emitter) quotient(t ir.Type, x, y string) string {
	q := e.op(t, "div", x, y)
	if !t.IsSigned() {
		return q
	}
	return e.choose(t, e.test("eq", t, y, "-1"), e.op(t, "neg", x), q)
}

// shiftCount narrows a U64 count to the U32 that PTX takes and clamps further.
func (e *emitter) shiftCount(n string) string {
	return e.convert(ir.U32, ir.U64, e.op(ir.U64, "min", n, "64"))
}

// wrap brings the result of 32-bit arithmetic back into a narrower type.
func (e *emitter) wrap(t ir.Type, x string) string {
	if !t.IsInt() || t.Size() >= 4 {
		return x
	}
	return e.def(t, typed("cvt", t)+"."+types[t].memory, x)
}

func (e *emitter) compare(op ir.Op, t ir.Type, x, y string) string {
	switch {
	case t == ir.Bool && op == ir.Ne:
		return e.apply(ir.Xor, t, x, y)
	case t == ir.Bool:
		return e.apply(ir.Not, t, e.apply(ir.Xor, t, x, y))
	case t.IsFloat() && op == ir.Ne:
		return e.test("neu", t, x, y)
	}
	return e.test(comparisons[op], t, x, y)
}

func (e *emitter) choose(t ir.Type, cond, then, otherwise string) string {
	if t != ir.Bool {
		return e.op(t, "selp", then, otherwise, cond)
	}
	result := e.copy(t, otherwise)
	e.ins("@"+cond+" mov.pred", result, then)
	return result
}
