package analysis

// This file finds the interval of an instruction from those of its arguments.

import (
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// bounds holds an interval for each value of a kernel, over all the indices of one launch.
type bounds struct {
	params    []ir.Param
	facts     ir.Facts
	intervals []interval // by value ID
}

// newBounds starts with the same interval for every value.
func newBounds(k *ir.Kernel, facts ir.Facts, initial interval) bounds {
	return bounds{params: k.Params, facts: facts, intervals: slices.Repeat([]interval{initial}, k.Values)}
}

// of returns the interval of v where it is defined.
func (b *bounds) of(v *ir.Value) interval { return b.intervals[v.ID] }

// under returns the interval of v where g and its outer guards hold.
func (b *bounds) under(g *guard, v *ir.Value) interval {
	x := b.of(v)
	for ; g != nil && !x.isEmpty(); g = g.outer {
		if other := g.otherSide(v); other != nil {
			x = g.narrow(v, x, b.of(other))
		}
		x = x.intersect(b.impliedBy(g, g.left, g.right, v))
		x = x.intersect(b.impliedBy(g, g.right, g.left, v))
	}
	return x
}

// compute returns an interval for the result of an instruction whose block has the guard g.
func (b *bounds) compute(g *guard, v *ir.Value) interval {
	if !v.Type.IsInt() {
		return everything
	}
	switch v.Op {
	case ir.Const:
		return exactly(int64(v.Imm))
	case ir.Index:
		return interval{int64(b.facts.Lo[v.Imm]), int64(b.facts.Hi[v.Imm]) - 1}
	case ir.Place:
		return b.place(v.Imm)
	case ir.Arg:
		if b.facts.Args == nil || b.facts.Args[v.Param].IsOpen {
			return anyOf(v.Type)
		}
		return exactly(int64(b.facts.Args[v.Param].Bits))
	case ir.Extent:
		return exactly(int64(b.facts.Args[v.Param].Extents[v.Imm]))
	case ir.Load:
		switch p := &b.params[v.Param]; p.Role {
		case ir.Table:
			return loadedFrom(p, v.Type, b.under(g, v.Args[0]))
		case ir.Scalar:
			return b.passed(v, b.under(g, v.Args[0]))
		}
	case ir.OnesCount, ir.LeadingZeros:
		return interval{0, int64(8 * v.Type.Size())}
	case ir.Select:
		if outcome, isKnown := b.outcome(v.Args[0]); isKnown {
			return b.under(g, v.Args[1+targetFor(outcome)])
		}
		return b.under(g, v.Args[1]).union(b.under(g, v.Args[2]))
	}
	if !v.Op.IsArithmetic() || !v.Args[0].Type.IsInt() {
		return anyOf(v.Type)
	}
	x, y := b.operands(g, v)
	if x.isEmpty() || y.isEmpty() {
		return nothing
	}
	return apply(v.Op, v.Type, x, y)
}

// passed returns an interval for a bool argument, or for a load from an aggregate
// that is passed by value. It takes the offsets that the scalar may have.
func (b *bounds) passed(v *ir.Value, offsets interval) interval {
	size := int64(v.Type.Size())
	offsets = offsets.intersect(interval{0, int64(b.params[v.Param].Size()) - size}) // a check has excluded the others
	if offsets.isEmpty() {
		return nothing
	}
	values := nothing
	for offset := offsets.lo / size * size; offset <= offsets.hi; offset += size {
		place := ir.ScalarPlace{Param: v.Param, Offset: int(offset), Type: v.Type}
		at := slices.IndexFunc(b.facts.Scalars, func(s ir.ScalarFacts) bool { return s.ScalarPlace == place })
		if at < 0 {
			return anyNumber(v.Type)
		}
		values = values.union(exactly(int64(b.facts.Scalars[at].Bits)))
	}
	return values
}

// outcome returns that of a condition, if it is a bool at a fixed place among the Scalars of the facts, or the negation of one.
func (b *bounds) outcome(condition *ir.Value) (outcome, isKnown bool) {
	if condition.Op == ir.Not {
		outcome, isKnown = b.outcome(condition.Args[0])
		return !outcome, isKnown
	}
	values := undecided.span
	switch {
	case !isPassedScalar(b.params, condition):
	case condition.Op == ir.Arg:
		values = b.passed(condition, exactly(0))
	case condition.Args[0].Op == ir.Const:
		values = b.passed(condition, exactly(int64(condition.Args[0].Imm)))
	}
	return values == exactly(1), values.isExact()
}

// targetFor returns which target of a Branch, or which side of a Select, an outcome chooses.
func targetFor(outcome bool) int {
	if outcome {
		return 0
	}
	return 1
}

// reachable reports, by ID, which blocks the bools among the facts leave a way to.
func (b *bounds) reachable(k *ir.Kernel) []bool {
	isReached := make([]bool, len(k.Blocks))
	pending := []*ir.Block{k.Blocks[0]}
	for len(pending) > 0 {
		block := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if isReached[block.ID] {
			continue
		}
		isReached[block.ID] = true
		end := block.Terminator()
		targets := end.Targets
		if end.Op == ir.Branch {
			if outcome, isKnown := b.outcome(end.Args[0]); isKnown {
				targets = targets[targetFor(outcome):][:1]
			}
		}
		pending = append(pending, targets...)
	}
	return isReached
}

// operands returns the intervals of an instruction's two arguments under a guard. If it has only one, both are of that.
func (b *bounds) operands(g *guard, v *ir.Value) (x, y interval) {
	return b.under(g, v.Args[0]), b.under(g, v.Args[len(v.Args)-1])
}

// place returns the interval of what a Place reads.
func (b *bounds) place(place uint64) interval {
	quantity, axis := ir.SplitPlace(place)
	threads := b.facts.Threads[axis]
	blocks := b.facts.Hi[ir.AxisZ-axis] // the range has x last
	switch quantity {
	case ir.PlaceThread:
		return below(threads)
	case ir.PlaceBlock:
		return below(blocks)
	case ir.PlaceBlockSize:
		return exactly(int64(threads))
	}
	return exactly(int64(blocks))
}
