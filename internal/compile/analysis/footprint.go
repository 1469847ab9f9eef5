package analysis

// This file finds which elements of its arrays a launch accesses. A launch of
//
//	func smooth(i kernel.Index, dst, src []int) { dst[i] = src[i-1] + src[i+1] }
//
// over [1:9] certainly reads src[0:8] and src[2:10], and certainly writes dst[1:9].
// An access under a condition, or at an index that depends on data, gives a box
// that is not certain: it holds every element that the access could reach.

import "github.com/braid-gpu/braid/internal/compile/ir"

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
	// Nothing is assumed of the blocks' parameters, so one visit bounds each value.
	known := newBounds(k, facts, everything)
	guards := findGuards(k)
	unavoidable := unavoidableBlocks(k)
	mayGrow := k.MayGrowSlices()
	for _, b := range k.Blocks {
		g := guards[b.ID]
		for _, v := range b.Instrs {
			if v.Type != ir.Void {
				known.intervals[v.ID] = known.compute(g, v)
			}
			if !accessesArray(k, v) {
				continue
			}
			array := k.Params[v.Param]
			indices := v.Args[:array.Rank]
			touch, isReached := known.touch(g, v, indices)
			if !isReached {
				continue
			}
			surelyRuns := unavoidable[b.ID] && !mayGrow
			touch.Certain = surelyRuns && !array.IsAggregate() && known.fillsBox(indices)
			touches = append(touches, touch)
		}
	}
	return touches
}

// touch bounds an access at some indices. It is not reached if one of those is never within the array.
func (b *bounds) touch(g *guard, access *ir.Value, indices []*ir.Value) (touch Touch, isReached bool) {
	touch = Touch{Param: access.Param, Op: access.Op}
	extents := b.facts.Args[access.Param].Extents
	for dim, index := range indices {
		x := b.under(g, index).intersect(below(extents[dim]))
		if x.isEmpty() {
			return Touch{}, false
		}
		touch.Lo[dim] = int(x.lo)
		touch.Hi[dim] = int(x.hi) + 1
	}
	return touch, true
}

// fillsBox reports whether the indices of an access take every combination of the values in
// their intervals. Each must be fixed, or move in step with a different index of the kernel.
func (b *bounds) fillsBox(indices []*ir.Value) bool {
	var isFollowed [ir.MaxRank]bool
	for _, index := range indices {
		if b.of(index).isExact() {
			continue
		}
		dim, follows := b.followedIndex(index)
		if !follows || isFollowed[dim] {
			return false
		}
		isFollowed[dim] = true
	}
	return true
}

// followedIndex returns the dimension of the kernel's index i, if v is c+i or c−i for some c that is fixed for the launch.
func (b *bounds) followedIndex(v *ir.Value) (dim uint64, follows bool) {
	switch v.Op {
	case ir.Index:
		return v.Imm, true
	case ir.Add, ir.Sub:
		x, y := v.Args[0], v.Args[1]
		if b.of(x).isExact() {
			return b.followedIndex(y)
		}
		if b.of(y).isExact() {
			return b.followedIndex(x)
		}
	}
	return 0, false
}
