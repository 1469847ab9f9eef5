package frontend

// This file does complex arithmetic as the Go compiler does, which multiplies
// and divides in float64 whatever the type.

import (
	"go/token"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

func complexOf(re, im *ir.Value) value { return value{parts: []value{scalar(re), scalar(im)}} }

func mapComplex(z value, fn func(*ir.Value) *ir.Value) value {
	return complexOf(fn(z.parts[0].word), fn(z.parts[1].word))
}

func (f *frame) convertComplex(half ir.Type, z value) value {
	return mapComplex(z, func(part *ir.Value) *ir.Value { return f.convert(half, part) })
}

func (f *frame) complexOp(op token.Token, x, y value) value {
	half := x.parts[0].word.Type
	if op == token.ADD || op == token.SUB {
		return complexOf(f.binary(op, x.parts[0].word, y.parts[0].word), f.binary(op, x.parts[1].word, y.parts[1].word))
	}
	wide := append(f.convertComplex(ir.F64, x).words(), f.convertComplex(ir.F64, y).words()...)
	if op == token.QUO {
		return f.convertComplex(half, f.libraryCall("ComplexDiv", wide))
	}
	times := func(i, j int) *ir.Value { return f.Op(ir.Mul, ir.F64, wide[i], wide[2+j]) }
	return f.convertComplex(half, complexOf(f.Op(ir.Sub, ir.F64, times(0, 0), times(1, 1)), f.Op(ir.Add, ir.F64, times(0, 1), times(1, 0))))
}
