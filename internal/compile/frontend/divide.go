package frontend

// This file lowers the Div and Rem functions of math/bits. They can panic, which a function of the IR's library cannot.

import "github.com/braid-gpu/braid/internal/compile/ir"

// lowerDiv lowers Div, Div32 or Div64(hi, lo, y).
func lowerDiv(f *frame, args []*ir.Value) value {
	hi, lo, y := args[0], args[1], args[2]
	f.check(ir.CheckDivisor, "", y)
	f.panicIf(f.Op(ir.Le, ir.Bool, y, hi), "integer overflow")
	return f.divideWide(hi, lo, y)
}

// lowerRem lowers Rem, Rem32 or Rem64(hi, lo, y), which allow any hi.
func lowerRem(f *frame, args []*ir.Value) value {
	hi, lo, y := args[0], args[1], args[2]
	f.check(ir.CheckDivisor, "", y)
	return f.divideWide(f.Op(ir.Rem, y.Type, hi, y), lo, y).parts[1]
}

// divideWide returns the quotient and the remainder of (hi, lo) over y, where hi is less than y.
func (f *frame) divideWide(hi, lo, y *ir.Value) value {
	if y.Type == ir.U64 {
		return f.libraryCall("Div64", []*ir.Value{hi, lo, y})
	}
	upper := f.Op(ir.Shl, ir.U64, f.convert(ir.U64, hi), f.Const(ir.U64, 32))
	dividend := f.Op(ir.Or, ir.U64, upper, f.convert(ir.U64, lo))
	quotient := f.convert(ir.U32, f.Op(ir.Div, ir.U64, dividend, f.convert(ir.U64, y)))
	remainder := f.Op(ir.Sub, ir.U32, lo, f.Op(ir.Mul, ir.U32, quotient, y))
	return composite([]value{scalar(quotient), scalar(remainder)})
}
