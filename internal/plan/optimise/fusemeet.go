package optimise

// This file finds which indices of two launches can access the same element.
//
// In a zone of a launch, each operand of an access is a sum of indices times constants, give or take
// an offset. Two accesses meet only if their operands are equal, and that bounds the index of
// each, and how far apart the two are. For a[i*n+j] in two kernels over n×n indices:
//
//	n×Δi + Δj = 0, and −n < Δj < n      so Δi = 0      and then Δj = 0
//
// So an element concerns just one index. Likewise, a[5*n+7] meets a[i*n+j] only at (5, 7).

import (
	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/plan"
)

// A span is the integers from lo to hi, both included.
type span struct{ lo, hi int64 }

func (s span) isEmpty() bool         { return s.lo > s.hi }
func (s span) plus(t span) span      { return span{s.lo + t.lo, s.hi + t.hi} }
func (s span) minus(t span) span     { return span{s.lo - t.hi, s.hi - t.lo} }
func (s span) intersect(t span) span { return span{max(s.lo, t.lo), min(s.hi, t.hi)} }

func (s span) times(n int64) span { return span{min(s.lo*n, s.hi*n), max(s.lo*n, s.hi*n)} }

// dividedBy returns the integers that, times a number that is not zero, lie in the span.
func (s span) dividedBy(n int64) span {
	if n < 0 {
		return s.times(-1).dividedBy(-n)
	}
	return span{-floorDiv(-s.lo, n), floorDiv(s.hi, n)}
}

// floorDiv divides by a positive number, and rounds down.
func floorDiv(a, b int64) int64 {
	if a%b < 0 {
		return a/b - 1
	}
	return a / b
}

// indexSpans holds a span for each dimension. Those beyond the rank hold 0 alone.
type indexSpans [ir.MaxRank]span

func spansOf(box plan.Box) (spans indexSpans) {
	for dim := range box.Rank {
		spans[dim] = span{int64(box.Lo[dim]), int64(box.Hi[dim]) - 1}
	}
	return spans
}

// box is the inverse of spansOf.
func (x *indexSpans) box(rank int) plan.Box {
	box := plan.Box{Rank: rank}
	for dim := range rank {
		box.Lo[dim] = int(x[dim].lo)
		box.Hi[dim] = int(x[dim].hi) + 1
	}
	return box
}

// scales holds a factor for each index.
type scales [ir.MaxRank]int64

func (s scales) minus(t scales) scales {
	for dim := range s {
		s[dim] -= t[dim]
	}
	return s
}

// sum bounds Σ factor×index.
func (x *indexSpans) sum(factors scales) (total span) {
	for dim, factor := range factors {
		total = total.plus(x[dim].times(factor))
	}
	return total
}

// require narrows the indices to those for which Σ factor×index can lie in a span. It reports whether any are left.
func (x *indexSpans) require(factors scales, total span) bool {
	for dim, factor := range factors {
		if factor == 0 {
			continue
		}
		others := factors
		others[dim] = 0
		x[dim] = x[dim].intersect(total.minus(x.sum(others)).dividedBy(factor))
		if x[dim].isEmpty() {
			return false
		}
	}
	return !x.sum(factors).intersect(total).isEmpty()
}

// A coordinate is Σ scale×index plus some offset. It is an operand of an access, or the bytes of a buffer that one touches.
type coordinate struct {
	scale  scales
	offset span
}

// A reach is an access that a part of a fused launch makes from a box of the fused launch's indices.
type reach struct {
	indices  indexSpans
	operands [ir.MaxRank]coordinate
	writes   bool
}

// moveTo makes the access of a launch that has one index come from another.
func (r *reach) moveTo(index plan.Box) {
	for dim, operand := range r.operands {
		r.operands[dim] = coordinate{offset: operand.over(&r.indices)}
	}
	r.indices = spansOf(index)
}

func (c coordinate) over(indices *indexSpans) span { return indices.sum(c.scale).plus(c.offset) }

// bytes returns where in its buffer the access goes, if it is through some view.
func (r *reach) bytes(view *plan.View) coordinate {
	c := coordinate{offset: span{int64(view.Offset), int64(view.Offset + view.Elem - 1)}}
	for dim, operand := range r.operands[:view.Rank] {
		stride := int64(view.Strides[dim])
		c.offset = c.offset.plus(operand.offset.times(stride))
		for index, scale := range operand.scale {
			c.scale[index] += scale * stride
		}
	}
	return c
}

// A meeting bounds the pairs of indices at which two accesses touch the same element.
type meeting struct {
	first, second indexSpans
	distance      indexSpans // first − second
}

// meet returns where two accesses, through views of one buffer, may touch the same element, if they can.
func meet(a, b *reach, aView, bView *plan.View) (m meeting, possible bool) {
	m = meeting{first: a.indices, second: b.indices}
	for dim := range m.distance {
		m.distance[dim] = m.first[dim].minus(m.second[dim])
	}
	// Each round settles at least one more dimension, if any can be.
	for range ir.MaxRank {
		before := m
		if !m.requireSameElement(a, b, aView, bView) {
			return m, false
		}
		if m == before {
			break
		}
	}
	return m, true
}

func (m *meeting) requireSameElement(a, b *reach, aView, bView *plan.View) bool {
	if *aView != *bView {
		return m.requireEqual(a.bytes(aView), b.bytes(bView))
	}
	for dim := range aView.Rank {
		if !m.requireEqual(a.operands[dim], b.operands[dim]) {
			return false
		}
	}
	return true
}

// requireEqual narrows a meeting to where a coordinate of each access can be the same. It reports whether anything is left.
func (m *meeting) requireEqual(a, b coordinate) bool {
	if !m.first.require(a.scale, b.over(&m.second).minus(a.offset)) || !m.second.require(b.scale, a.over(&m.first).minus(b.offset)) {
		return false
	}
	for dim := range m.distance {
		m.distance[dim] = m.distance[dim].intersect(m.first[dim].minus(m.second[dim]))
		if m.distance[dim].isEmpty() {
			return false
		}
	}
	// With a×i − b×j = gap, both b×(i−j) = gap − (a−b)×i and a×(i−j) = gap − (a−b)×j.
	gap := b.offset.minus(a.offset)
	excess := a.scale.minus(b.scale)
	return m.distance.require(b.scale, gap.minus(m.first.sum(excess))) && m.distance.require(a.scale, gap.minus(m.second.sum(excess)))
}

// isAtOneIndex reports whether the accesses meet only where both are made by the same index.
func (m meeting) isAtOneIndex() bool { return m.distance == indexSpans{} }
