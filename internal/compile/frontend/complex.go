package frontend

// This file does complex arithmetic as the Go compiler does, which multiplies
// and divides in float64 whatever the type.

import (
	"go/token"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

func complexOf(re, im *ir.Value) value { return composite([]value{scalar(re), scalar(im)}) }

// re and im return the parts of a complex number.

func (v value) re() *ir.Value { return v.parts[0].word }
func (v value) im() *ir.Value { return v.parts[1].word }

func mapComplex(z value, fn func(*ir.Value) *ir.Value) value {
	return complexOf(fn(z.re()), fn(z.im()))
}

// convertComplex returns z with parts of type half.
func (f *frame) convertComplex(half ir.Type, z value) value {
	return mapComplex(z, func(part *ir.Value) *ir.Value { return f.convert(half, part) })
}

// complexOp lowers +, -, * or /.
func (f *frame) complexOp(op token.Token, x, y value) value {
	if op == token.ADD || op == token.SUB {
		re := f.binary(op, x.re(), y.re())
		im := f.binary(op, x.im(), y.im())
		return complexOf(re, im)
	}

	half := x.re().Type
	x = f.convertComplex(ir.F64, x)
	y = f.convertComplex(ir.F64, y)
	if op == token.QUO {
		quotient := f.libraryCall("ComplexDiv", []*ir.Value{x.re(), x.im(), y.re(), y.im()})
		return f.convertComplex(half, quotient)
	}
	times := func(a, b *ir.Value) *ir.Value { return f.Op(ir.Mul, ir.F64, a, b) }
	re := f.Op(ir.Sub, ir.F64, times(x.re(), y.re()), times(x.im(), y.im()))
	im := f.Op(ir.Add, ir.F64, times(x.re(), y.im()), times(x.im(), y.re()))
	return f.convertComplex(half, complexOf(re, im))
}
