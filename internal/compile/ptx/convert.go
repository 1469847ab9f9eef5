package ptx

// This file converts between numeric types.

import "github.com/braid-gpu/braid/internal/compile/ir"

func (e *emitter) convert(to, from ir.Type, x string) string {
	opcode := "cvt"
	switch {
	case types[to].class == types[from].class:
		return e.wrap(to, x)
	case to.IsInt() && from.IsFloat():
		return e.floatToInteger(to, from, x)
	case to.IsFloat() && from.IsInt(), to == ir.F32:
		opcode = "cvt.rn"
	}
	return e.wrap(to, e.def(to, typed(typed(opcode, to), from), x))
}

// floatToInteger gives the results of amd64; see [ir.Type.ConvertedThrough].
func (e *emitter) floatToInteger(to, from ir.Type, x string) string {
	through := to.ConvertedThrough()
	least := literal(through, through.Canon(1<<(8*through.Size()-1)))
	truncated := func(t ir.Type) string { return e.def(t, typed(typed("cvt.rzi", t), from), x) }
	isBelow := func(limit float64) string { return e.test("lt", from, x, literal(from, from.FromFloat(limit))) }

	// PTX saturates, which is already right for what is too negative. NaN is below nothing.
	if to == ir.U64 {
		whole := e.choose(to, isBelow(0), truncated(ir.I64), truncated(ir.U64))
		return e.choose(to, isBelow(to.Ceiling()), whole, least)
	}
	result := e.choose(through, isBelow(through.Ceiling()), truncated(through), least)
	return e.convert(to, through, result)
}
