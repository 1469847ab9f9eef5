package analysis

// This file finds the number of an instruction from those of its arguments, as bounds.go does for intervals.
//
// Division is linear wherever its quotient stays the same. With n = 100,
//
//	(i+99) % n   is i+99 over [0:1], and i−1 over [1:100]
//
// and over [0:100] it is the span [0, 99], with the cut at 1. Masks, shifts and conversions that wrap are divisions too.

import (
	"math"
	"math/bits"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// maxQuotientSteps is how often a quotient may change over a region that is to be cut at each change.
// An index that wraps at both borders has two. Something like i%2 has many, and is left as a span.
const maxQuotientSteps = 3

// evaluate returns the number of an instruction whose result is an integer or a bool, and whose block has the guard g.
func (s *survey) evaluate(g *guard, v *ir.Value) number {
	switch {
	case v.Op == ir.Const:
		return constant(int64(v.Imm))
	case v.Op == ir.Index:
		var scale scales
		scale[v.Imm] = 1
		return s.number(scale, exactly(0), s.indices(int(v.Imm)))
	case v.Op == ir.Select:
		return s.choose(g, v)
	case v.Op == ir.Arg && v.Type == ir.Bool:
		return plain(s.launch.passed(v, exactly(0)))
	case isPassedScalar(s.kernel.Params, v):
		offset := s.under(g, v.Args[0])
		return plain(s.launch.passed(v, offset.span)).withCut(offset.cut)
	case v.Op == ir.Load && s.kernel.Params[v.Param].Role == ir.Table:
		offset := s.under(g, v.Args[0])
		loaded := loadedFrom(&s.kernel.Params[v.Param], v.Type, offset.span)
		return plain(loaded.intersect(anyNumber(v.Type))).withCut(offset.cut)
	case v.Op.IsArithmetic() && isCounted(v.Args[0].Type) && v.Op != ir.OnesCount && v.Op != ir.LeadingZeros:
		x, y := s.operands(g, v)
		if x.isUnreached() || y.isUnreached() {
			return unreached
		}
		if v.Type == ir.Bool {
			return s.logic(v, x, y)
		}
		return s.arithmetic(v, x, y)
	case v.Type == ir.Bool:
		return undecided
	}
	return plain(s.launch.compute(nil, v)) // which needs none of the arguments
}

// isCounted reports whether values of a type have numbers.
func isCounted(t ir.Type) bool { return t.IsInt() || t == ir.Bool }

// anyNumber is anyOf for a type that may be Bool.
func anyNumber(t ir.Type) interval {
	if t == ir.Bool {
		return undecided.span
	}
	return anyOf(t)
}

// choose evaluates a Select. Each side is seen under the outcome that chooses it, as in a branch.
func (s *survey) choose(g *guard, v *ir.Value) number {
	condition := s.numbers[v.Args[0].ID]
	switch {
	case condition.isUnreached():
		return unreached
	case condition.isTrue():
		return s.under(g, v.Args[1])
	case condition.isFalse():
		return s.under(g, v.Args[2])
	}
	chosen := s.join(s.under(g.and(v.Args[0], true), v.Args[1]), s.under(g.and(v.Args[0], false), v.Args[2]))
	return chosen.withCut(condition.cut.or(chosen.cut))
}

// logic evaluates an instruction that makes a bool from integers or bools.
func (s *survey) logic(v *ir.Value, x, y number) number {
	switch {
	case v.Op.IsComparison():
		return s.compare(v.Op, v.Args[0].Type, x, y)
	case v.Op == ir.Xor:
		return s.compare(ir.Ne, ir.Bool, x, y)
	case v.Op == ir.And:
		return both(x, y)
	case v.Op == ir.Or:
		return either(x, y)
	case v.Op == ir.Not:
		return not(x)
	}
	return undecided
}

// arithmetic evaluates an instruction that makes an integer from integers.
func (s *survey) arithmetic(v *ir.Value, x, y number) number {
	unwrapped := s.unwrapped(v, x, y)
	if unwrapped.isUnreached() {
		return unreached
	}
	result := s.confine(s.wrap(unwrapped, v.Type), apply(v.Op, v.Type, x.span, y.span))
	return result.withCut(x.cut.or(y.cut).or(result.cut))
}

// unwrapped is arithmetic before the result is cut to the size of its type.
func (s *survey) unwrapped(v *ir.Value, x, y number) number {
	commutes := v.Op == ir.Mul || v.Op == ir.And || v.Op == ir.Min || v.Op == ir.Max
	if commutes && isMoreFixed(x, y) {
		x, y = y, x
	}
	fixed, isFixed := y.span.lo, y.span.isExact()
	ordersAsInt64 := v.Type != ir.U64 || x.span.isNatural()
	isSmallShift := isFixed && 0 <= fixed && fixed < 63
	isLowMask := isFixed && 0 <= fixed && fixed < math.MaxInt64 && bits.OnesCount64(uint64(fixed)+1) == 1
	switch {
	case v.Op == ir.Convert:
		return x
	case v.Op == ir.Add, v.Op == ir.Sub:
		return s.add(v.Op, x, y)
	case v.Op == ir.Neg:
		return s.multiply(x, -1)
	case v.Op == ir.Not:
		return s.add(ir.Sub, constant(-1), x)
	case v.Op == ir.Min, v.Op == ir.Max:
		return s.extreme(v, x, y)
	case v.Op == ir.Mul && isFixed:
		return s.multiply(x, fixed)
	case v.Op == ir.Shl && isSmallShift:
		return s.multiply(x, 1<<fixed)
	case v.Op == ir.Shr && isSmallShift && ordersAsInt64:
		return s.divideDown(x, 1<<fixed).quotient
	case v.Op == ir.And && isLowMask:
		return s.divideDown(x, fixed+1).remainder
	case v.Op == ir.Div && isFixed && fixed > 0 && ordersAsInt64:
		return s.divide(x, fixed).quotient
	case v.Op == ir.Rem && isFixed && fixed > 0 && ordersAsInt64:
		return s.divide(x, fixed).remainder
	case isFixed && x.span.isExact() && len(v.Args) == 2:
		return constant(int64(v.Eval([]uint64{uint64(x.span.lo), uint64(fixed)})))
	}
	return plain(anyOf(v.Type))
}

// isMoreFixed reports whether x is a better choice than y for the constant side of an operation.
func isMoreFixed(x, y number) bool {
	if x.span.isExact() != y.span.isExact() {
		return x.span.isExact()
	}
	return x.isPlain() && !y.isPlain()
}

// extreme evaluates a Min or a Max. A tie goes to x, so that max(i-1, 0) is cut at 1 and not at 2.
func (s *survey) extreme(v *ir.Value, x, y number) number {
	yWins, combine := s.compare(ir.Lt, v.Type, y, x), lesser
	if v.Op == ir.Max {
		yWins, combine = s.compare(ir.Lt, v.Type, x, y), greater
	}
	switch {
	case yWins.isTrue():
		return y
	case yWins.isFalse():
		return x
	case v.Type == ir.U64 && !x.span.union(y.span).isNatural():
		return s.join(x, y).withCut(yWins.cut)
	}
	return s.merge(x, y, combine(x.span, y.span), combine).withCut(yWins.cut)
}

// wrap returns what is left of n in a type.
func (s *survey) wrap(n number, t ir.Type) number {
	whole := anyOf(t)
	if n.span.within(whole) {
		return n
	}
	least := constant(whole.lo)
	aboveLeast := s.divideDown(s.add(ir.Sub, n, least), whole.hi-whole.lo+1).remainder
	return s.add(ir.Add, aboveLeast, least).withCut(n.cut.or(aboveLeast.cut))
}

// A division is the two results of dividing a number.
type division struct{ quotient, remainder number }

// divide divides as Go does, towards zero, by a positive divisor.
func (s *survey) divide(x number, divisor int64) division {
	quotients := interval{x.span.lo / divisor, x.span.hi / divisor}
	switch {
	case x.span.isNatural():
		return s.divideDown(x, divisor)
	case quotients == exactly(0):
		return division{constant(0), x}
	case x.span.hi <= 0 && x.span.lo > math.MinInt64:
		mirrored := s.divideDown(s.multiply(x, -1), divisor)
		return division{
			quotient:  s.multiply(mirrored.quotient, -1).withCut(mirrored.quotient.cut),
			remainder: s.multiply(mirrored.remainder, -1).withCut(mirrored.remainder.cut),
		}
	}
	var atZero cut
	if quotients.width() <= maxQuotientSteps {
		atZero = s.crossing(x, 0)
	}
	return division{plain(quotients).withCut(atZero), plain(interval{1 - divisor, divisor - 1}).withCut(atZero)}
}

// divideDown divides by a positive divisor, and rounds down, so that the remainder is never negative.
func (s *survey) divideDown(x number, divisor int64) division {
	remainders := interval{0, divisor - 1}
	quotients := x.span.dividedDown(divisor)
	if quotients.isExact() {
		multiple := s.multiply(plain(quotients), divisor)
		return division{plain(quotients), s.confine(s.add(ir.Sub, x, multiple), remainders)}
	}

	// The terms that the divisor divides go straight to the quotient: (y*w + x) / w is y wherever x / w is 0.
	var whole, rest scales
	for dim, factor := range x.scale {
		if factor%divisor == 0 {
			whole[dim] = factor / divisor
		} else {
			rest[dim] = factor
		}
	}
	if whole != (scales{}) {
		if left := s.number(rest, x.offsets, everything); left.span != everything {
			d := s.divideDown(left, divisor)
			d.quotient = s.add(ir.Add, s.number(whole, exactly(0), everything), d.quotient).withCut(d.quotient.cut)
			d.quotient = s.confine(d.quotient, quotients)
			return d
		}
	}

	var atStep cut
	if quotients.width() <= maxQuotientSteps {
		for q := quotients.hi; q > quotients.lo; q-- {
			atStep = s.crossing(x, q*divisor).or(atStep)
		}
	}
	return division{plain(quotients).withCut(atStep), plain(remainders).withCut(atStep)}
}

// dividedDown returns the quotients of x and a positive divisor, rounded down.
func (x interval) dividedDown(divisor int64) interval {
	down := func(n int64) int64 {
		if n%divisor < 0 {
			return n/divisor - 1
		}
		return n / divisor
	}
	return interval{down(x.lo), down(x.hi)}
}
