package analysis

// This file decides comparisons over a region, or finds the cut that would. Over i in [0:100],
//
//	i < 100     is true
//	i-1 < i+1   is true, though the spans of its sides overlap
//	i-1 < 0     may be either, and has the cut at 1

import "github.com/braid-gpu/braid/internal/compile/ir"

// The numbers of a bool.
var (
	isFalse   = constant(0)
	isTrue    = constant(1)
	undecided = plain(interval{0, 1})
)

func (n *number) isTrue() bool  { return n.span == exactly(1) }
func (n *number) isFalse() bool { return n.span == exactly(0) }

// not, both and either are !, && and || for the numbers of bools.
func not(x number) number { return plain(exactly(1).minus(x.span)).withCut(x.cut) }

func both(x, y number) number {
	return plain(lesser(x.span, y.span)).withCut(x.cut.or(y.cut))
}

func either(x, y number) number { return not(both(not(x), not(y))) }

// compare returns the outcome of a comparison of two integers of type t.
func (s *survey) compare(op ir.Op, t ir.Type, x, y number) number {
	switch op {
	case ir.Eq:
		return both(not(s.less(x, y)), not(s.less(y, x)))
	case ir.Ne:
		return not(s.compare(ir.Eq, t, x, y))
	case ir.Le:
		return not(s.compare(ir.Lt, t, y, x))
	}
	if t != ir.U64 {
		return s.less(x, y)
	}
	// What seems negative is huge. Two numbers on the same side of that are in the order that they seem to be.
	xIsHuge, yIsHuge := s.less(x, constant(0)), s.less(y, constant(0))
	onlyYIsHuge := both(not(xIsHuge), yIsHuge)
	onlyXIsHuge := both(xIsHuge, not(yIsHuge))
	return either(onlyYIsHuge, both(not(onlyXIsHuge), s.less(x, y)))
}

// less returns the outcome of x < y, for int64s.
func (s *survey) less(x, y number) number {
	switch {
	case x.span.hi < y.span.lo:
		return isTrue
	case x.span.lo >= y.span.hi:
		return isFalse
	}
	difference := s.add(ir.Sub, x, y)
	switch {
	case difference.span.hi < 0:
		return isTrue
	case difference.span.lo >= 0:
		return isFalse
	}
	return undecided.withCut(x.cut.or(y.cut).or(s.crossing(difference, 0)))
}

// crossing returns a cut at which the least or the greatest value of n passes from below a level to
// at least that, or back. There is none unless n varies with exactly one index of the region.
func (s *survey) crossing(n number, level int64) cut {
	dim, varies := s.onlyVaryingIndex(n)
	if !varies || !s.isLastVisit || !s.mayCut || !s.mayBeCutBy(s.current) {
		return cut{}
	}
	// These sums may wrap on the way, but their results are values of n, which do not.
	step := n.scale[dim]
	var atCorner int64
	for d, factor := range n.scale {
		atCorner += factor * int64(s.lo[d])
	}
	for _, offset := range [...]int64{n.offsets.lo, n.offsets.hi} {
		first := atCorner + offset
		last := first + step*int64(s.indices(dim).width())
		switch {
		case first < level && level <= last:
			return cut{s.current, dim, s.lo[dim] + int(uint64(level-1-first)/uint64(step)) + 1}
		case last < level && level <= first:
			return cut{s.current, dim, s.lo[dim] + int(uint64(first-level)/uint64(-step)) + 1}
		}
	}
	return cut{}
}

// onlyVaryingIndex returns the dimension in which n has a scale and the region is not thin, if there is exactly one.
func (r *region) onlyVaryingIndex(n number) (dim int, exists bool) {
	count := 0
	for d, factor := range n.scale {
		if factor != 0 && !r.isThin(d) {
			dim = d
			count++
		}
	}
	return dim, count == 1
}

// passes returns whether a check succeeds, in a block with the guard g.
func (s *survey) passes(g *guard, check *ir.Value) number {
	if s.proof.Passes(check) {
		return isTrue
	}
	x, limit := s.operands(g, check)
	if alwaysPasses(g, check, x.span, limit.span) {
		return isTrue
	}
	isNatural := not(s.less(x, constant(0)))
	switch check.Op {
	case ir.CheckIndex:
		return both(isNatural, s.less(x, limit))
	case ir.CheckSlice:
		return both(isNatural, not(s.less(limit, x)))
	case ir.CheckShift:
		return isNatural
	}
	return s.compare(ir.Ne, ir.I64, x, constant(0))
}

// under returns the number of v where g and its outer guards hold.
func (s *survey) under(g *guard, v *ir.Value) number {
	x := s.numbers[v.ID]
	for ; g != nil && !x.isUnreached(); g = g.outer {
		if other := g.otherSide(v); other != nil {
			x = s.narrow(g, v, x, s.numbers[other.ID])
		}
	}
	return x
}

// narrow returns x, the number of v, where g is true. Other is the number of g's other side.
// So j ≤ i+2 bounds both the span of j and, if j is 1×i plus offsets, those offsets.
func (s *survey) narrow(g *guard, v *ir.Value, x, other number) number {
	span := g.narrow(v, x.span, other.span)
	if span.isEmpty() {
		return unreached
	}
	offsets := x.offsets
	if !x.isPlain() && !g.comparesUint64() {
		if limit := s.offsetsFrom(x.scale, other); limit != everything {
			offsets = g.narrow(v, offsets, limit)
		}
	}
	return s.number(x.scale, offsets, span).withCut(x.cut)
}

// operands returns the numbers of an instruction's two arguments under a guard. If it has only one, both are of that.
func (s *survey) operands(g *guard, v *ir.Value) (x, y number) {
	return s.under(g, v.Args[0]), s.under(g, v.Args[len(v.Args)-1])
}
