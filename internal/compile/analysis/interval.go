package analysis

import (
	"math"
	"math/bits"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// An interval is the set lo ≤ x ≤ hi, where x is a value's canonical form read
// as an int64. A U64 is therefore only known to be small when lo ≥ 0.
type interval struct{ lo, hi int64 }

var (
	nothing    = interval{math.MaxInt64, math.MinInt64}
	everything = interval{math.MinInt64, math.MaxInt64}
)

func exactly(x int64) interval { return interval{x, x} }

// anyOf returns all the values of a type.
func anyOf(t ir.Type) interval {
	if !t.IsInt() || t.Size() == 8 {
		return everything
	}
	least, greatest := t.Limits()
	return interval{int64(least), int64(greatest)}
}

func (x interval) empty() bool { return x.lo > x.hi }

func (x interval) union(y interval) interval { return interval{min(x.lo, y.lo), max(x.hi, y.hi)} }

func (x interval) intersect(y interval) interval {
	if z := (interval{max(x.lo, y.lo), min(x.hi, y.hi)}); !z.empty() {
		return z
	}
	return nothing
}

// bound returns an interval that holds op(x, y) for an integer operation of
// type t. Whatever might wrap can be any value of the type.
func bound(op ir.Op, t ir.Type, x, y interval) interval {
	z, natural := everything, x.lo >= 0 && y.lo >= 0
	switch {
	case op == ir.Add, op == ir.Sub, op == ir.Mul:
		z = corners(op, x, y)
	case op == ir.Neg:
		z = corners(ir.Sub, exactly(0), x)
	case op == ir.Convert:
		z = x
	case op == ir.Min && (natural || t != ir.U64):
		z = interval{min(x.lo, y.lo), min(x.hi, y.hi)}
	case op == ir.Max && (natural || t != ir.U64):
		z = interval{max(x.lo, y.lo), max(x.hi, y.hi)}
	case op == ir.Div && natural && y.hi > 0:
		z = interval{x.lo / y.hi, x.hi / max(y.lo, 1)}
	case op == ir.Rem && y.lo >= 0 && y.hi > 0 && (natural || !t.IsSigned()):
		z = interval{0, y.hi - 1}
	case op == ir.And && y.lo >= 0:
		z = interval{0, y.hi}
	case op == ir.And && x.lo >= 0:
		z = interval{0, x.hi}
	case op == ir.Shr && natural:
		z = interval{x.lo >> y.hi, x.hi >> y.lo}
	case op == ir.Shl && natural && y.hi < 63:
		z = corners(ir.Mul, x, interval{1 << y.lo, 1 << y.hi})
	}
	if all := anyOf(t); z.lo < all.lo || z.hi > all.hi {
		return all
	}
	return z
}

// corners bounds an operation that is monotonic in each argument.
func corners(op ir.Op, x, y interval) interval {
	z := nothing
	for _, a := range [...]int64{x.lo, x.hi} {
		for _, b := range [...]int64{y.lo, y.hi} {
			c := int64(ir.Apply(op, ir.I64, uint64(a), uint64(b)))
			if overflows(op, a, b, c) {
				return everything
			}
			z = z.union(exactly(c))
		}
	}
	return z
}

// overflows reports whether c, the wrapped result of op(a, b), is not the true one.
func overflows(op ir.Op, a, b, c int64) bool {
	switch op {
	case ir.Add:
		return (a^c)&(b^c) < 0
	case ir.Sub:
		return (a^b)&(a^c) < 0
	}
	high, _ := bits.Mul64(uint64(a), uint64(b))
	return int64(high)-a>>63&b-b>>63&a != c>>63
}
