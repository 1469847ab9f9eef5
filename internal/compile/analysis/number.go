package analysis

// This file says what is known of an integer over a region of indices, and adds, scales and joins such knowledge.
//
// Two things are known at once, since each can be the tighter. Over i in [0:100], with d in [−1, 1],
//
//	j := i + d        is 1×i + [−1, 1], and lies in [−1, 100]
//	if j >= 0 { … }   leaves it 1×i + [−1, 1], and there it lies in [0, 100]
//
// The arithmetic here is that of mathematics. Where that might overflow an int64, the result is just
// the span of everything. Wrapping to a smaller type is a separate step; see [survey.wrap].

import "github.com/braid-gpu/braid/internal/compile/ir"

// scales has a factor for each of a kernel's indices.
type scales [ir.MaxRank]int64

// A number is an integer or a bool that equals Σ scale[d]×index[d] + c for some c in offsets, and also lies in span.
// That sum overflows at no index of the region, for no such c. Without scales, the two intervals are equal.
type number struct {
	scale   scales
	offsets interval
	span    interval
	cut     cut // a cut of the region after which more would be known of it
}

// unreached is the number of a value that is never computed.
var unreached = plain(nothing)

// plain returns a number of which only the span is known.
func plain(span interval) number { return number{offsets: span, span: span} }

func constant(x int64) number { return plain(exactly(x)) }

func (n *number) isUnreached() bool { return n.span.isEmpty() }

func (n *number) isPlain() bool { return n.scale == scales{} }

// withCut returns n with a cut in place of its own, unless n is already one function of the indices.
func (n number) withCut(c cut) number {
	if n.offsets.isExact() {
		c = cut{}
	}
	n.cut = c
	return n
}

// width returns how far apart the ends of an interval are, which must not be empty.
func (x interval) width() uint64 { return uint64(x.hi - x.lo) }

// plus and minus are corners for an Add and a Sub, with half the work.
func (x interval) plus(y interval) interval  { return ends(ir.Add, x.lo, y.lo, x.hi, y.hi) }
func (x interval) minus(y interval) interval { return ends(ir.Sub, x.lo, y.hi, x.hi, y.lo) }

// times is corners for a Mul by one number.
func (x interval) times(factor int64) interval { return ends(ir.Mul, x.lo, factor, x.hi, factor) }

// ends returns the interval between op(a, b) and op(c, d), or everything if one of them overflows.
func ends(op ir.Op, a, b, c, d int64) interval {
	first, firstOverflows := applyChecked(op, a, b)
	second, secondOverflows := applyChecked(op, c, d)
	if firstOverflows || secondOverflows {
		return everything
	}
	return interval{min(first, second), max(first, second)}
}

// indices returns the interval of the region's indices in one dimension.
func (r *region) indices(dim int) interval { return interval{int64(r.lo[dim]), int64(r.hi[dim]) - 1} }

// linear returns the interval of Σ scale[d]×index[d] over the region, or everything if that may overflow.
func (r *region) linear(scale scales) interval {
	sum := exactly(0)
	for dim, factor := range scale {
		if factor == 0 {
			continue
		}
		term := r.indices(dim).times(factor)
		sum = sum.plus(term)
		if term == everything || sum == everything {
			return everything
		}
	}
	return sum
}

// number makes a number, in which each of the two intervals is narrowed by the other.
// Offsets that are everything say nothing.
func (r *region) number(scale scales, offsets, span interval) number {
	if offsets.isEmpty() || span.isEmpty() {
		return unreached
	}
	if scale == (scales{}) {
		return plain(span.intersect(offsets))
	}
	linear := r.linear(scale)
	reach := linear.plus(offsets)
	if linear == everything || offsets == everything || reach == everything {
		return plain(span)
	}
	span = span.intersect(reach)
	if span.isEmpty() {
		return unreached
	}
	return number{scale: scale, offsets: offsets.intersect(span.minus(linear)), span: span}
}

// confine returns n with the knowledge that it lies in an interval.
func (r *region) confine(n number, span interval) number {
	if n.span.within(span) {
		return n
	}
	return r.number(n.scale, n.offsets, n.span.intersect(span)).withCut(n.cut)
}

// add returns x + y or x − y.
func (r *region) add(op ir.Op, x, y number) number {
	combine := interval.plus
	if op == ir.Sub {
		combine = interval.minus
	}
	span := combine(x.span, y.span)
	var scale scales
	for dim := range scale {
		sum, overflows := applyChecked(op, x.scale[dim], y.scale[dim])
		if overflows {
			return plain(span)
		}
		scale[dim] = sum
	}
	return r.number(scale, combine(x.offsets, y.offsets), span)
}

// multiply returns x × factor.
func (r *region) multiply(x number, factor int64) number {
	span := x.span.times(factor)
	var scale scales
	for dim := range scale {
		product, overflows := applyChecked(ir.Mul, x.scale[dim], factor)
		if overflows {
			return plain(span)
		}
		scale[dim] = product
	}
	return r.number(scale, x.offsets.times(factor), span)
}

// offsetsFrom returns the offsets that n has if it is written with other scales, or everything if they may overflow.
// In a region of the one index i = 7, the constant 9 is 1×i + 2.
func (r *region) offsetsFrom(scale scales, n number) interval {
	if scale == n.scale {
		return n.offsets
	}
	base := r.number(scale, exactly(0), everything)
	return r.add(ir.Sub, n, base).span
}

// merge returns a number in a span, whose offsets are made from those of x and y once both are written
// with the same scales. It takes the scales of whichever gives fewer offsets, and for a tie prefers to have some.
func (r *region) merge(x, y number, span interval, combine func(x, y interval) interval) number {
	withScales := func(scale scales) number {
		xOffsets, yOffsets := r.offsetsFrom(scale, x), r.offsetsFrom(scale, y)
		if xOffsets == everything || yOffsets == everything {
			return plain(span)
		}
		return r.number(scale, combine(xOffsets, yOffsets), span)
	}
	if x.isPlain() {
		x, y = y, x
	}
	best := withScales(x.scale)
	if y.scale == x.scale {
		return best
	}
	if other := withScales(y.scale); other.offsets.width() < best.offsets.width() {
		return other
	}
	return best
}

// join returns a number that may be either x or y.
func (r *region) join(x, y number) number {
	switch {
	case x.isUnreached():
		return y
	case y.isUnreached():
		return x
	}
	return r.merge(x, y, x.span.union(y.span), interval.union).withCut(x.cut.or(y.cut))
}

// affine returns the form of n that callers see. That is its span if the scales add indices that it does not reach, and save no offsets.
func (r *region) affine(n number) Affine {
	overshoots := !r.linear(n.scale).plus(n.offsets).within(n.span)
	if overshoots && !n.offsets.isExact() && n.offsets.width() >= n.span.width() {
		n = plain(n.span)
	}
	a := Affine{Min: int(n.offsets.lo), Max: int(n.offsets.hi)}
	for dim, factor := range n.scale {
		a.Scale[dim] = int(factor)
	}
	return a
}
