package gotype

import (
	"go/constant"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// Bits returns a constant as the IR holds a scalar of type t.
func Bits(c constant.Value, t ir.Type) uint64 {
	switch {
	case t == ir.Bool:
		if constant.BoolVal(c) {
			return 1
		}
		return 0
	case t == ir.F32:
		x, _ := constant.Float32Val(constant.ToFloat(c)) // going through float64 would round twice
		return t.FromFloat(float64(x))
	case t == ir.F64:
		x, _ := constant.Float64Val(constant.ToFloat(c))
		return t.FromFloat(x)
	case t.IsSigned():
		n, _ := constant.Int64Val(constant.ToInt(c))
		return uint64(n)
	}
	n, _ := constant.Uint64Val(constant.ToInt(c))
	return n
}
