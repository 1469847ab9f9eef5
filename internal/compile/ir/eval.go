package ir

// This file computes arithmetic on values in canonical form. Folding and the interpreter both use it.

import (
	"math"
	"math/bits"

	"github.com/braid-gpu/braid/kernel/half"
	"github.com/braid-gpu/braid/kernel/math32"
)

// Eval computes an arithmetic instruction, or an Approx, from the values of its arguments.
func (v *Value) Eval(args []uint64) uint64 {
	t := v.Args[0].Type
	x := args[0]
	switch v.Op {
	case Select:
		if x != 0 {
			return args[1]
		}
		return args[2]
	case Convert:
		return Converted(v.Type, t, x)
	case Bitcast:
		return v.Type.Canon(x)
	case FMA:
		return evalFMA(t, x, args[1], args[2])
	case ToFloat16:
		return uint64(half.NewFloat16(float32Of(x)).Bits)
	case FromFloat16:
		return fromFloat32(half.Float16{Bits: uint16(x)}.Float32())
	case ToBFloat16:
		return uint64(half.NewBFloat16(float32Of(x)).Bits)
	case MulAddWide: // the canonical forms are the operands, widened
		return x*args[1] + args[2]
	case Approx:
		exact := approximations[v.Text]
		return F32.FromFloat(exact(F32.Float(x)))
	case OnesCount:
		return uint64(bits.OnesCount64(x))
	case LeadingZeros:
		return uint64(t.width() - bits.Len64(x))
	case Reverse:
		return bits.Reverse64(x) >> (64 - t.width())
	case MulHigh:
		// Moving x to the top of 64 bits moves the upper half of a narrower product into the high word.
		high, _ := bits.Mul64(x<<(64-t.width()), args[1])
		return high
	}
	return Apply(v.Op, t, x, args[len(args)-1])
}

// approximations holds the exact form of each function that an Approx can name.
var approximations = map[string]func(float64) float64{
	"exp2":  math.Exp2,
	"log2":  math.Log2,
	"sin":   math.Sin,
	"cos":   math.Cos,
	"sqrt":  math.Sqrt,
	"rsqrt": func(x float64) float64 { return 1 / math.Sqrt(x) },
	"rcp":   func(x float64) float64 { return 1 / x },
}

func evalFMA(t Type, x, y, z uint64) uint64 {
	if t == F32 {
		return fromFloat32(math32.FMA(float32Of(x), float32Of(y), float32Of(z)))
	}
	return F64.FromFloat(math.FMA(F64.Float(x), F64.Float(y), F64.Float(z)))
}

// float32Of and fromFloat32 convert to and from the canonical form of an F32. They keep the bits of a NaN.
func float32Of(bits uint64) float32 { return math.Float32frombits(uint32(bits)) }
func fromFloat32(x float32) uint64  { return uint64(math.Float32bits(x)) }

// Apply computes a unary or binary operation whose first argument has type t.
// A unary one ignores y.
func Apply(op Op, t Type, x, y uint64) uint64 {
	switch {
	case op.IsComparison() && t.IsFloat():
		return fromBool(compare(op, t.Float(x), t.Float(y)))
	case op.IsComparison() && t.IsSigned():
		return fromBool(compare(op, int64(x), int64(y)))
	case op.IsComparison():
		return fromBool(compare(op, x, y))
	case t.IsFloat():
		// Rounding twice is harmless here: float64 has more than twice float32's precision.
		return t.FromFloat(applyFloat(op, t.Float(x), t.Float(y)))
	case t.IsSigned():
		return t.Canon(uint64(applyInt(op, int64(x), int64(y))))
	}
	return t.Canon(applyInt(op, x, y))
}

// A number is one of the three Go types in which all arithmetic is computed.
type number interface{ int64 | uint64 | float64 }

func compare[T number](op Op, x, y T) bool {
	switch op {
	case Eq:
		return x == y
	case Ne:
		return x != y
	case Lt:
		return x < y
	}
	return x <= y
}

func applyInt[T int64 | uint64](op Op, x, y T) T {
	switch op {
	case Div, Rem:
		if y == 0 {
			return 0 // only folding gets here, behind a check that always fails
		}
		if op == Div {
			return x / y
		}
		return x % y
	case And:
		return x & y
	case Or:
		return x | y
	case Xor:
		return x ^ y
	case Not:
		return ^x
	case Shl:
		return x << uint64(y)
	case Shr:
		return x >> uint64(y)
	}
	return applyNumber(op, x, y)
}

func applyFloat(op Op, x, y float64) float64 {
	switch op {
	case Div:
		return x / y
	case Abs:
		return math.Abs(x)
	case Sqrt:
		return math.Sqrt(x)
	case Floor:
		return math.Floor(x)
	case Ceil:
		return math.Ceil(x)
	case Trunc:
		return math.Trunc(x)
	case RoundEven:
		return math.RoundToEven(x)
	}
	return applyNumber(op, x, y)
}

func applyNumber[T number](op Op, x, y T) T {
	switch op {
	case Add:
		return x + y
	case Sub:
		return x - y
	case Mul:
		return x * y
	case Neg:
		return -x
	case Min:
		return min(x, y)
	case Max:
		return max(x, y)
	}
	panic("ir: cannot apply " + op.String())
}
