package ir

import (
	"math"
	"math/bits"
)

// Eval computes an arithmetic instruction, or an Approx, from the values of its arguments.
func (v *Value) Eval(args []uint64) uint64 {
	from, x := v.Args[0].Type, args[0]
	switch v.Op {
	case Select:
		return args[2-x]
	case Convert:
		return Converted(v.Type, from, x)
	case Bitcast:
		return v.Type.Canon(x)
	case FMA:
		return from.FromFloat(fma(from, from.Float(x), from.Float(args[1]), from.Float(args[2])))
	case MulAddWide: // the canonical forms are the operands, widened
		return x*args[1] + args[2]
	case Approx:
		return F32.FromFloat(approximations[v.Text](F32.Float(x)))
	case OnesCount:
		return uint64(bits.OnesCount64(x))
	case LeadingZeros:
		return uint64(8*from.Size() - bits.Len64(x))
	case Reverse:
		return bits.Reverse64(x) >> (64 - 8*from.Size())
	case MulHigh:
		high, _ := bits.Mul64(x<<(64-8*from.Size()), args[1])
		return high
	}
	return Apply(v.Op, from, x, args[len(args)-1])
}

// fma returns x*y+z in a form that rounds correctly to t.
func fma(t Type, x, y, z float64) float64 {
	sum := math.FMA(x, y, z)
	if t == F64 || math.IsInf(sum, 0) || math.Float64bits(sum)&1 == 1 {
		return sum
	}
	// The product is exact. Rounding the sum to odd makes the second rounding harmless.
	product := float64(x * y)
	fromZ := sum - product
	if lost := (product - (sum - fromZ)) + (z - fromZ); lost != 0 {
		return math.Nextafter(sum, math.Copysign(math.Inf(1), lost))
	}
	return sum
}

// Apply computes a unary or binary operation whose first argument has type t.
// A unary one ignores y.
func Apply(op Op, t Type, x, y uint64) uint64 {
	switch {
	case op >= Eq && op <= Le && t.IsFloat():
		return compare(op, t.Float(x), t.Float(y))
	case op >= Eq && op <= Le && t.IsSigned():
		return compare(op, int64(x), int64(y))
	case op >= Eq && op <= Le:
		return compare(op, x, y)
	case t.IsFloat():
		// Rounding twice is harmless here: float64 has more than twice float32's precision.
		return t.FromFloat(applyFloat(op, t.Float(x), t.Float(y)))
	case t.IsSigned():
		return t.Canon(uint64(applyInt(op, int64(x), int64(y))))
	}
	return t.Canon(applyInt(op, x, y))
}

func compare[T int64 | uint64 | float64](op Op, x, y T) uint64 {
	if op == Eq && x == y || op == Ne && x != y || op == Lt && x < y || op == Le && x <= y {
		return 1
	}
	return 0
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

func applyNumber[T int64 | uint64 | float64](op Op, x, y T) T {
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

// Converted returns a value of one type as another.
func Converted(to, from Type, x uint64) uint64 {
	switch {
	case to == from:
		return x
	case from.IsFloat() && to.IsInt():
		return floatToInteger(to, from.Float(x))
	case from.IsFloat():
		return convertNumber(to, from.Float(x))
	case from.IsSigned():
		return convertNumber(to, int64(x))
	}
	return convertNumber(to, x)
}

func convertNumber[T int64 | uint64 | float64](to Type, x T) uint64 {
	switch {
	case to == F32:
		return uint64(math.Float32bits(float32(x)))
	case to == F64:
		return math.Float64bits(float64(x))
	case to.IsSigned():
		return to.Canon(uint64(int64(x)))
	}
	return to.Canon(uint64(x))
}
