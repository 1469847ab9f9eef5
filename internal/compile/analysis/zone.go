package analysis

// This file divides the range of a launch into zones, in each of which every access follows one rule.
// Over [0:100], with n = 100, the kernel
//
//	dst[i] = src[(i-1+n)%n] + src[min(i+1, n-1)]
//
// has three:
//
//	[0:1]     reads src[i+99] and src[i+1]
//	[1:99]    reads src[i-1] and src[i+1]
//	[99:100]  reads src[i-1] and src[99]
//
// Nothing here knows what wrapping or clamping looks like. A survey (survey.go) follows the kernel
// over a whole box of indices at once. Where an outcome differs between the two ends of the
// box, and an access or a check depends on it, the box is cut there and each part is surveyed again.

import (
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// An Affine is the numbers Σ Scale[d]×index[d] + c, for each c from Min to Max. With all scales zero it is a plain span.
type Affine struct {
	Scale    [ir.MaxRank]int
	Min, Max int
}

// Over returns the least and the greatest of a's numbers in the zone that it is from, or in a part of that.
// For an operand they may lie outside the array: a check or a branch then keeps the access from going there.
func (a Affine) Over(z *Zone) (least, greatest int) {
	least, greatest = a.Min, a.Max
	for dim, scale := range a.Scale {
		first, last := scale*z.Lo[dim], scale*(z.Hi[dim]-1)
		least += min(first, last)
		greatest += max(first, last)
	}
	return least, greatest
}

// An Access is a Load, Store or Atomic of an Array parameter that indices of a zone can reach.
type Access struct {
	Instr *ir.Value
	// Operands are the array's indices, then for an aggregate the byte offset. An unknown one is the span of the whole extent.
	Operands [ir.MaxRank + 1]Affine
	// Sure is set if all operands have Min == Max, and every index of the zone that does not fault, whatever the data, makes
	// an access with this Op and type at exactly this place, by this instruction or another. So both sides of an if count.
	Sure bool

	spans [ir.MaxRank]interval // bounds of the array's indices, which lie within it and may be tighter than the operands
}

// A Zone is a box of the launch's indices, half-open and not empty.
type Zone struct {
	Lo, Hi   [ir.MaxRank]int
	Accesses []Access // in the kernel's order
	// Unproved is the first check that may fail or Panic that may be reached in the zone. It is nil if no index can fault.
	Unproved *ir.Value
	// Fails is set if no index returns, or some check fails for every index that comes to it. Accesses lacks what lies beyond.
	Fails bool
}

// These bound the time that Zones takes.
const (
	// maxZones is enough for a clamped stencil of radius 9 in two dimensions, or 3 in three.
	maxZones = 400
	// A long kernel gets fewer, so that its values times its zones stay below maxSurveyedValues, but never fewer than minZones.
	maxSurveyedValues = 400_000
	minZones          = 32
	// maxCutsPerInstr is how often one instruction may cut on the way to a zone. Wrapping in a loop takes four: where it
	// begins and ends at each border. More would be a loop whose bounds follow the zone's, peeled one index at a time.
	maxCutsPerInstr = 4
)

// Zones returns zones that partition the range of a launch, in the order of their first indices.
// The facts must include those of the arguments. A kernel of rank 0 has one zone. So has a threaded one, whose scales are all zero.
//
// If the zones would be too many, the smallest are left uncut, and have wider offsets.
func Zones(k *ir.Kernel, facts ir.Facts) (zones []Zone) {
	s := newSurvey(k, facts)
	limit := min(maxZones, max(minZones, maxSurveyedValues/k.Values))
	pending := []region{{lo: facts.Lo, hi: facts.Hi}}
	for len(pending) > 0 {
		next := indexOfLargest(pending, k.Rank)
		r := pending[next]
		pending = slices.Delete(pending, next, next+1)

		mayCut := len(zones)+len(pending)+2 <= limit
		if c := s.run(r, mayCut); c.exists() {
			before, after := r.split(c)
			pending = append(pending, before, after)
		} else {
			zones = append(zones, s.zone())
		}
	}
	slices.SortFunc(zones, func(a, b Zone) int { return slices.Compare(a.Lo[:], b.Lo[:]) })
	return zones
}

// FirstUnproved returns the Unproved of the first zone of a launch that has one. It returns nil if no index can fault.
func FirstUnproved(k *ir.Kernel, facts ir.Facts) *ir.Value {
	for _, zone := range Zones(k, facts) {
		if zone.Unproved != nil {
			return zone.Unproved
		}
	}
	return nil
}

// A cut divides a box into the indices below some number in one dimension, and the rest. The zero cut is none.
type cut struct {
	cause *ir.Value // the instruction whose outcome changes there
	dim   int
	at    int
}

func (c cut) exists() bool { return c.cause != nil }

// or returns c if it exists, and otherwise the other.
func (c cut) or(other cut) cut {
	if c.exists() {
		return c
	}
	return other
}

// A region is a box of indices that may yet be cut.
type region struct {
	lo, hi [ir.MaxRank]int
	causes []*ir.Value // those of the cuts that made it
}

func (r region) split(c cut) (before, after region) {
	r.causes = append(slices.Clip(r.causes), c.cause)
	before, after = r, r
	before.hi[c.dim] = c.at
	after.lo[c.dim] = c.at
	return before, after
}

// isThin reports whether the region has just one index in a dimension.
func (r *region) isThin(dim int) bool { return r.hi[dim]-r.lo[dim] == 1 }

// mayBeCutBy reports whether an instruction has cuts left.
func (r *region) mayBeCutBy(v *ir.Value) bool {
	made := 0
	for _, cause := range r.causes {
		if cause == v {
			made++
		}
	}
	return made < maxCutsPerInstr
}

// indexOfLargest returns which of some regions has the most indices.
func indexOfLargest(regions []region, rank int) (largest int) {
	most := 0.0
	for i, r := range regions {
		size := 1.0
		for dim := range rank {
			size *= float64(r.hi[dim]) - float64(r.lo[dim])
		}
		if size > most {
			largest, most = i, size
		}
	}
	return largest
}
