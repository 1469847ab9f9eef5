package analysis

// This file finds which elements of its arrays a launch accesses. A launch of
//
//	func smooth(i kernel.Index, dst, src []int) { dst[i] = src[i-1] + src[i+1] }
//
// over [1:9] certainly reads src[0:8] and src[2:10], and certainly writes dst[1:9].
// An access under a condition, or at an index that depends on data, gives a box
// that is not certain: it holds every element that the access could reach.

import (
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// A Touch is a box of one array's elements, and what an instruction does to them.
type Touch struct {
	Param  int
	Lo, Hi [ir.MaxRank]int // half-open and not empty, in each of the array's dimensions
	Op     ir.Op           // Load, Store or Atomic

	// Certain is set if a launch that does not fault does it to every element of
	// the box. An access to a field of an element is never certain.
	Certain bool
}

// Footprint returns a touch for each access to an array that a launch can reach.
// The facts must include those of the arguments.
func Footprint(k *ir.Kernel, facts ir.Facts) (touches []Touch) {
	// One pass bounds each value, if nothing is assumed of the blocks' parameters.
	p := prover{facts: facts, known: slices.Repeat([]interval{everything}, k.Values)}
	guards := findGuards(k)
	unavoidable := unavoidableBlocks(k)
	for _, b := range k.Blocks {
		for _, v := range b.Instrs {
			if v.Type != ir.Void {
				p.known[v.ID] = p.compute(v, guards[b.ID])
			}
			if !accessesArray(k, v) {
				continue
			}
			param := k.Params[v.Param]
			touch, reached := p.touch(v, param.Rank, guards[b.ID])
			isField := param.Type == ir.Void
			touch.Certain = unavoidable[b.ID] && !isField && p.fillsBox(v.Args[:param.Rank])
			if reached {
				touches = append(touches, touch)
			}
		}
	}
	return touches
}

func accessesArray(k *ir.Kernel, v *ir.Value) bool {
	return (v.Op == ir.Load || v.Op == ir.Store || v.Op == ir.Atomic) && k.Params[v.Param].Role == ir.Array
}

// unavoidableBlocks reports, by block ID, whether every path that returns goes through the block.
func unavoidableBlocks(k *ir.Kernel) []bool {
	idom := k.Dominators()
	last := -1 // the deepest block that dominates every return
	for _, b := range k.Blocks {
		switch {
		case b.Terminator().Op != ir.Return:
		case last < 0:
			last = b.ID
		default:
			last = idom.CommonDominator(last, b.ID)
		}
	}
	unavoidable := make([]bool, len(k.Blocks))
	unavoidable[0] = true
	for id := last; id > 0; id = idom[id] {
		unavoidable[id] = true
	}
	return unavoidable
}

// touch bounds an access. It is not reached if all its indices would fail their checks.
func (p *prover) touch(access *ir.Value, rank int, g *guard) (touch Touch, reached bool) {
	touch = Touch{Param: access.Param, Op: access.Op}
	for dim, index := range access.Args[:rank] {
		inRange := interval{0, int64(p.facts.Args[access.Param].Extents[dim]) - 1}
		x := p.at(index, g).intersect(inRange)
		if x.empty() {
			return touch, false
		}
		touch.Lo[dim] = int(x.lo)
		touch.Hi[dim] = int(x.hi) + 1
	}
	return touch, true
}

// fillsBox reports whether the indices of an access take every combination of the values in
// their intervals. Each must be fixed, or move in step with a different index of the kernel.
func (p *prover) fillsBox(indices []*ir.Value) bool {
	var followed [ir.MaxRank]bool
	for _, index := range indices {
		if p.isFixed(index) {
			continue
		}
		dim, ok := p.followedIndex(index)
		if !ok || followed[dim] {
			return false
		}
		followed[dim] = true
	}
	return true
}

func (p *prover) isFixed(v *ir.Value) bool { return p.known[v.ID].lo == p.known[v.ID].hi }

// followedIndex returns the dimension of i, if v is c+i or c−i for some c that is fixed for the launch.
func (p *prover) followedIndex(v *ir.Value) (dim uint64, ok bool) {
	switch {
	case v.Op == ir.Index:
		return v.Imm, true
	case v.Op != ir.Add && v.Op != ir.Sub:
		return 0, false
	case p.isFixed(v.Args[0]):
		return p.followedIndex(v.Args[1])
	case p.isFixed(v.Args[1]):
		return p.followedIndex(v.Args[0])
	}
	return 0, false
}

// AccessesAtomically reports whether any access to a parameter is atomic.
func AccessesAtomically(k *ir.Kernel, param int) bool {
	for v := range k.Instrs() {
		if v.Op == ir.Atomic && v.Param == param {
			return true
		}
	}
	return false
}

// AccessByIndex returns what a kernel does to a parameter at its own indices, and what at any others.
func AccessByIndex(k *ir.Kernel, param int) (own, stray ir.Access) {
	for v := range k.Instrs() {
		switch {
		case !accessesArray(k, v) || v.Param != param:
		case k.Params[param].Rank >= k.Rank && atOwnIndex(k, v):
			own |= accessOf(v)
		default:
			stray |= accessOf(v)
		}
	}
	return own, stray
}

// accessOf returns what a Load, Store or Atomic does to memory.
func accessOf(v *ir.Value) ir.Access {
	switch {
	case v.Op == ir.Store:
		return ir.Writes
	case v.Op == ir.Load, v.Text == "load":
		return ir.Reads
	}
	return ir.Reads | ir.Writes
}
