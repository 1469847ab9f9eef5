package analysis

// This file does arithmetic on intervals of integers.

import (
	"math"
	"math/bits"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// An interval is the set lo ≤ x ≤ hi, where x is a value's canonical form read
// as an int64. A U64 is therefore only known to be small when lo ≥ 0.
type interval struct{ lo, hi int64 }

var (
	nothing    = interval{math.MaxInt64, math.MinInt64} // the interval of a value that is never computed
	everything = interval{math.MinInt64, math.MaxInt64}
)

func exactly(x int64) interval { return interval{x, x} }

// below returns the integers from 0 up to, but not including, n.
func below(n int) interval { return interval{0, int64(n) - 1} }

// anyOf returns all the values of a type.
func anyOf(t ir.Type) interval {
	if !t.IsInt() || t.Size() == 8 {
		return everything
	}
	least, greatest := t.Limits()
	return interval{int64(least), int64(greatest)}
}

func (x interval) isEmpty() bool { return x.lo > x.hi }

// isExact reports whether x holds just one number.
func (x interval) isExact() bool { return x.lo == x.hi }

// isNatural reports whether x holds no negative number.
func (x interval) isNatural() bool { return x.lo >= 0 }

// within reports whether y holds all that x does.
func (x interval) within(y interval) bool { return y.lo <= x.lo && x.hi <= y.hi }

// union returns the least interval that holds both x and y.
func (x interval) union(y interval) interval { return interval{min(x.lo, y.lo), max(x.hi, y.hi)} }

func (x interval) intersect(y interval) interval {
	both := interval{max(x.lo, y.lo), min(x.hi, y.hi)}
	if both.isEmpty() {
		return nothing
	}
	return both
}

// lesser and greater return the intervals of min(x, y) and max(x, y).
func lesser(x, y interval) interval  { return interval{min(x.lo, y.lo), min(x.hi, y.hi)} }
func greater(x, y interval) interval { return interval{max(x.lo, y.lo), max(x.hi, y.hi)} }

// without returns x without the number n. An interval can only lose one of its ends.
func (x interval) without(n int64) interval {
	switch {
	case x == exactly(n):
		return nothing
	case x.lo == n:
		x.lo++
	case x.hi == n:
		x.hi--
	}
	return x
}

// apply returns an interval that holds op(x, y), for an integer operation whose result has type t.
// Neither x nor y is empty, and a unary operation ignores y. Whatever might wrap can be any value of the type.
func apply(op ir.Op, t ir.Type, x, y interval) interval {
	if z := applyWithoutWrapping(op, t, x, y); z.within(anyOf(t)) {
		return z
	}
	return anyOf(t)
}

// applyWithoutWrapping is apply before the result is cut to the size of t. It returns everything if it knows no better.
func applyWithoutWrapping(op ir.Op, t ir.Type, x, y interval) interval {
	bothNatural := x.isNatural() && y.isNatural()
	ordersAsInt64 := bothNatural || t != ir.U64
	isPositiveDivisor := y.isNatural() && y.hi > 0 // a check has excluded zero
	switch {
	case op == ir.Add, op == ir.Sub, op == ir.Mul:
		return corners(op, x, y)
	case op == ir.Neg:
		return corners(ir.Sub, exactly(0), x)
	case op == ir.Convert:
		return x
	case op == ir.Min && ordersAsInt64:
		return lesser(x, y)
	case op == ir.Max && ordersAsInt64:
		return greater(x, y)
	case op == ir.Div && isPositiveDivisor && x.isNatural():
		return interval{x.lo / y.hi, x.hi / max(y.lo, 1)}
	case op == ir.Rem && isPositiveDivisor && (x.isNatural() || !t.IsSigned()):
		return interval{0, y.hi - 1}
	case op == ir.And && y.isNatural():
		return interval{0, y.hi}
	case op == ir.And && x.isNatural():
		return interval{0, x.hi}
	case (op == ir.Or || op == ir.Xor) && bothNatural: // no bit is set above the highest of either
		return interval{0, math.MaxInt64 >> (63 - bits.Len64(uint64(x.hi|y.hi)))}
	case op == ir.Shr && bothNatural:
		return interval{x.lo >> y.hi, x.hi >> y.lo}
	case op == ir.Shl && bothNatural && y.hi < 63:
		return corners(ir.Mul, x, interval{1 << y.lo, 1 << y.hi})
	}
	return everything
}

// corners bounds an Add, Sub or Mul. Each is monotonic in each argument, so its extremes are at the ends of x and y.
func corners(op ir.Op, x, y interval) interval {
	z := nothing
	for _, a := range [...]int64{x.lo, x.hi} {
		for _, b := range [...]int64{y.lo, y.hi} {
			result, overflows := applyChecked(op, a, b)
			if overflows {
				return everything
			}
			z = z.union(exactly(result))
		}
	}
	return z
}

// applyChecked computes an Add, Sub or Mul, and reports whether the true result does not fit.
func applyChecked(op ir.Op, a, b int64) (result int64, overflows bool) {
	switch op {
	case ir.Add:
		result = a + b
		return result, (result < a) != (b < 0)
	case ir.Sub:
		result = a - b
		return result, (result > a) != (b < 0)
	}
	// The product fits if its upper 64 bits only repeat its sign. Mul64 reads
	// a negative factor as 2⁶⁴ too large, which adds the other factor to those bits.
	high, low := bits.Mul64(uint64(a), uint64(b))
	if a < 0 {
		high -= uint64(b)
	}
	if b < 0 {
		high -= uint64(a)
	}
	result = int64(low)
	return result, int64(high) != result>>63
}
