package optimise

// This file deals with a rotation whose copies cover only part of their arrays.
//
// The copied box is the interior. The elements outside it that the loop uses, such as those
// that a stencil reads at the edge of its grid, are an array's border. Arrays that trade buffers with
// each other form a cycle, and one array of a cycle may have a border. It needs that border
// in every buffer of the cycle, since it has each of them in turn.
//
// Other work may be using any element that the loop leaves alone, and may be reading any
// that the loop only reads. So the border cannot go into the buffers of the cycle's other
// arrays. Each of those gets a stand-in, which is a temporary of the same shape. In
//
//	repeat { next[1:9] = smooth(a[0:10]); a[1:9] = next[1:9] }
//
// a trades buffers with a stand-in that has been given a[0] and a[9], and next[1:9] is
// written once, after the loop. Nothing writes a[0], a[9], next[0] or next[9].
// An array also gets one if the loop only reads some of its interior, which other work may then read too.
// A private array needs no stand-in, since no other work can use its buffer.
//
// What the loop writes of a border, such as ghost cells, goes along to the array's next buffer at each
// swap. But ghost cells are mostly written afresh before they are read again, and those stay behind.

import (
	"cmp"
	"slices"

	"github.com/braid-gpu/braid/internal/plan"
)

// findBorder sets the border of an array. It gives up as soon as that has too many boxes.
func (l *loopFacts) findBorder(a *rotatedArray) {
	for _, uses := range l.footprints(a.buffer) {
		for _, u := range uses {
			if a.interior.Contains(u.Box) {
				continue
			}
			outside := plan.BoxSet{u.Box}.Without(a.interior)
			a.border = a.border.Union(outside)
			if u.Writes() {
				a.writtenBorder = a.writtenBorder.Union(outside)
			}
			if len(a.border) > l.limits.MaxBorderBoxes {
				return
			}
		}
	}
}

// findBorderedArrays tells each array which one of its cycle has a border. If it finds two, it sets twoBorders and stops.
func (r *rotation) findBorderedArrays() {
	for _, a := range r.arrays {
		a.bordered = nil
		if len(a.border) > 0 {
			a.bordered = a
		}
	}
	// Each round carries the answer at least one swap further, so there are as many rounds as swaps.
	for range r.swaps {
		for _, s := range r.swaps {
			dst, src := r.array(s.dst), r.array(s.src)
			if dst.bordered != nil && src.bordered != nil && dst.bordered != src.bordered {
				r.twoBorders = []*rotatedArray{dst.bordered, src.bordered}
				return
			}
			dst.bordered = cmp.Or(dst.bordered, src.bordered)
			src.bordered = dst.bordered
		}
	}
}

// holdsOthersBorder reports whether the buffer that an array brings to its cycle must hold another array's border.
func (a *rotatedArray) holdsOthersBorder() bool { return a.bordered != nil && a.bordered != a }

// needsStandIn reports whether trading the array's own buffer would change elements that other work may be using.
func (a *rotatedArray) needsStandIn() bool {
	return !a.private && (a.holdsOthersBorder() || len(a.unsure) > 0)
}

// addStandIns has each array that needs one start the loop in a temporary, in place of its own buffer.
func (o *optimiser) addStandIns(r *rotation) {
	for _, a := range r.arrays {
		if !a.needsStandIn() {
			continue
		}
		whole := a.shaped.Part(a.shaped.Shape)
		a.first = o.newTemp(r.site, "stand-in", whole.Elem, whole.Extents[:whole.Rank]...).Buffer
		a.first.NeedsNoZeros = true
		o.report.nameLike(a.first, a.buffer)
	}
}

// borderCopies returns the copies that take what is needed of a written border along to the
// buffer that a swap is about to give its array.
func (r *rotation) borderCopies(s swap, now arrangement) plan.Seq {
	bordered := r.array(s.dst).bordered
	switch {
	case bordered == nil:
		return nil
	case bordered.buffer == s.dst:
		return bordered.copyElements(now[s.src], now[s.dst], r.fateOfBorder(bordered, s).needed)
	case bordered.buffer == s.src:
		return bordered.copyElements(now[s.dst], now[s.src], r.fateOfBorder(bordered, s).needed)
	}
	return nil
}

// fateOfBorder returns that of the written part of an array's border, after a swap.
func (r *rotation) fateOfBorder(a *rotatedArray, s swap) fate {
	return r.fateOf(a.buffer, a.writtenBorder, s.node)
}

// borderTasks returns the nodes of the body that write only an array's border or thin parts of its interior, or else read only those.
func (r *rotation) borderTasks(a *rotatedArray) (nodes []int) {
	for node, uses := range r.footprints(a.buffer) {
		if writes := filtered(uses, plan.BoxUse.Writes); len(writes) > 0 {
			uses = writes
		}
		if len(uses) > 0 && sizeOf(usedBy(uses, plan.BoxSet{a.interior})) < a.interior.Size()/2 && !slices.ContainsFunc(uses, a.isUsedInBulk) {
			nodes = append(nodes, node)
		}
	}
	return nodes
}

// isUsedInBulk reports whether a use reaches over more than a quarter of the interior in every dimension.
func (a *rotatedArray) isUsedInBulk(u plan.BoxUse) bool {
	inside := u.Box.Intersect(a.interior)
	for dim := range inside.Rank {
		if inside.Extent(dim) <= max(1, a.interior.Extent(dim)/4) {
			return false
		}
	}
	return true
}
