package ptx

// This file converts between numeric types.

import "github.com/braid-gpu/braid/internal/compile/ir"

// convert returns a register that holds x as another type. That may be x itself.
func (p *printer) convert(to, from ir.Type, x string) string {
	if classOf(to) == classOf(from) {
		return p.wrap(to, x)
	}
	if to.IsInt() && from.IsFloat() {
		return p.floatToInteger(to, from, x)
	}
	if to == ir.I64 && !from.IsSigned() {
		// The bits are the same. But NVIDIA's assembler extends the sign
		// of cvt.s64.u32 if the result is then shifted left by a constant.
		to = ir.U64
	}
	opcode := "cvt"
	if mayRound := to == ir.F32 || to == ir.F64 && from.IsInt(); mayRound {
		opcode = "cvt.rn"
	}
	return p.wrap(to, p.define(to, conversion(opcode, to, from), x))
}

// conversion appends the two types to the opcode of a conversion.
func conversion(opcode string, to, from ir.Type) string { return typed(typed(opcode, to), from) }

// floatToInteger gives the results of amd64, where a number that does not fit becomes the
// least signed integer; see [ir.Type.ConvertedThrough].
//
// PTX saturates instead, which is already right for what is too negative. So the result is
// replaced only if x is not below the type's ceiling. That covers NaN, which is below nothing.
func (p *printer) floatToInteger(to, from ir.Type, x string) string {
	through := to.ConvertedThrough()
	leastSigned := literal(through, through.Canon(1<<(8*through.Size()-1)))
	truncated := func(t ir.Type) string { return p.define(t, conversion("cvt.rzi", t, from), x) }
	isBelow := func(limit float64) string { return p.test("lt", from, x, literal(from, from.FromFloat(limit))) }

	if to == ir.U64 { // a negative number goes through I64
		whole := p.choose(to, isBelow(0), truncated(ir.I64), truncated(ir.U64))
		return p.choose(to, isBelow(to.Ceiling()), whole, leastSigned)
	}
	result := p.choose(through, isBelow(through.Ceiling()), truncated(through), leastSigned)
	return p.convert(to, through, result)
}
