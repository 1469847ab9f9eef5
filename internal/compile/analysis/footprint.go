package analysis

// This file adds up the zones of a launch to boxes of the elements that it accesses. A launch of
//
//	func smooth(i kernel.Index, dst, src []int) { dst[i] = src[i-1] + src[i+1] }
//
// over [1:9] certainly reads src[0:10], and certainly writes dst[1:9].
// An access under a condition on data, or at an index that depends on data, gives a box
// that is not certain: it holds every element that the access could reach.

import (
	"cmp"
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// A Touch is a box of one array's elements, and what a launch does to them.
type Touch struct {
	Param  int
	Lo, Hi [ir.MaxRank]int // half-open and not empty, in each of the array's dimensions
	Op     ir.Op           // Load, Store or Atomic

	// Certain is set if a launch that does not fault does it to all of every element of the box.
	Certain bool
	// Fixed is set if the box is made of accesses that each reach just one element of it.
	Fixed bool
}

// maxTouches bounds the boxes of one array that differ in nothing else. Beyond it they become their hull, which is not certain.
const maxTouches = 64

// Footprint returns boxes that hold every element of an array that a launch can access.
// The facts must include those of the arguments.
func Footprint(k *ir.Kernel, facts ir.Facts) []Touch { return FootprintOf(k, facts, Zones(k, facts)) }

// FootprintOf is Footprint for a launch whose zones are known.
func FootprintOf(k *ir.Kernel, facts ir.Facts, zones []Zone) []Touch {
	// The boxes of one instruction are merged first, since they fit together best.
	byInstr := make([][]Touch, k.Values)
	var stripes stripeSet
	for i := range zones {
		z := &zones[i]
		fields := sureFieldsOf(k, z)
		for j := range z.Accesses {
			a := &z.Accesses[j]
			array := &k.Params[a.Instr.Param]
			isWhole := a.Sure && (!array.IsAggregate() || fields.coverElement(array, z, a))
			byInstr[a.Instr.ID] = WithTouch(byInstr[a.Instr.ID], touchOf(k, facts, z, a, isWhole), maxTouches)
			if isWhole && array.Rank < k.Rank && len(zones) > 1 {
				stripes.add(k, z, a)
			}
		}
	}
	byParam := make([][]Touch, len(k.Params))
	for _, t := range append(slices.Concat(byInstr...), stripes.touches(k, facts)...) {
		byParam[t.Param] = WithTouch(byParam[t.Param], t, maxTouches)
	}
	return slices.Concat(byParam...)
}

// touchOf bounds one access of a zone, given whether every index is sure to make it to all of an element.
func touchOf(k *ir.Kernel, facts ir.Facts, z *Zone, a *Access, isWhole bool) Touch {
	array := &k.Params[a.Instr.Param]
	indices := a.Operands[:array.Rank]
	t := Touch{Param: a.Instr.Param, Op: a.Instr.Op, Fixed: true}
	t.Certain = isWhole && fillsBox(z, indices)
	for dim, index := range indices {
		t.Lo[dim] = int(a.spans[dim].lo)
		t.Hi[dim] = int(a.spans[dim].hi) + 1
		if t.Certain { // other instructions may make the access at some of the zone's indices
			least, greatest := index.Over(z)
			t.Lo[dim] = max(least, 0)
			t.Hi[dim] = min(greatest, facts.Args[t.Param].Extents[dim]-1) + 1
		}
		t.Fixed = t.Fixed && t.Hi[dim]-t.Lo[dim] == 1
	}
	t.Fixed = t.Fixed && !t.Certain
	return t
}

// fillsBox reports whether the exact indices of an access take every combination of the values in their spans. No two may
// vary with the same index of the kernel, and none may skip a value: i*n + j fills its span if j has n values, or more.
func fillsBox(z *Zone, indices []Affine) bool {
	var isFollowed [ir.MaxRank]bool
	for _, index := range indices {
		type term struct{ step, count int }
		terms := make([]term, 0, ir.MaxRank)
		for dim, scale := range index.Scale {
			count := z.Hi[dim] - z.Lo[dim]
			if scale == 0 || count == 1 {
				continue
			}
			if isFollowed[dim] {
				return false
			}
			isFollowed[dim] = true
			terms = append(terms, term{max(scale, -scale), count})
		}
		slices.SortFunc(terms, func(a, b term) int { return cmp.Compare(a.step, b.step) })
		reach := 0 // the terms so far make every number up to this
		for _, t := range terms {
			if t.step-1 > reach {
				return false
			}
			reach += t.step * (t.count - 1)
		}
	}
	return true
}

// sureFields has, for each element of an aggregate that a zone is sure to access in some way, which of its bytes.
type sureFields map[place][]bool

// elementOf returns the place of an exact access to an aggregate, without what tells its fields apart.
func elementOf(array *ir.Param, z *Zone, a *Access) place {
	r := region{lo: z.Lo, hi: z.Hi}
	p := r.placeOf(a)
	p.accessed = ir.Void
	p.operands[array.Rank] = Affine{}
	return p
}

func sureFieldsOf(k *ir.Kernel, z *Zone) (fields sureFields) {
	for i := range z.Accesses {
		a := &z.Accesses[i]
		array := &k.Params[a.Instr.Param]
		if !a.Sure || !array.IsAggregate() || array.Bytes > maxOverwrittenBytes {
			continue
		}
		offset, greatest := a.Operands[array.Rank].Over(z)
		if offset != greatest {
			continue
		}
		if fields == nil {
			fields = sureFields{}
		}
		element := elementOf(array, z, a)
		if fields[element] == nil {
			fields[element] = make([]bool, array.Bytes)
		}
		for at := range a.Instr.Accessed().Size() {
			fields[element][offset+at] = true
		}
	}
	return fields
}

// coverElement reports whether the fields add up to all of the element of an exact access.
func (f sureFields) coverElement(array *ir.Param, z *Zone, a *Access) bool {
	isAccessed := f[elementOf(array, z, a)]
	return isAccessed != nil && !slices.Contains(isAccessed, false)
}

// WithTouch adds a touch to a list for one array, which it may change. It drops what another touch says
// already, and makes one box of two where that adds no element. If more than a limit would
// then differ only in their boxes, it returns their hull in their place.
func WithTouch(list []Touch, t Touch, limit int) []Touch {
	if slices.ContainsFunc(list, func(old Touch) bool { return old.implies(t) }) {
		return list
	}
	list = slices.DeleteFunc(list, t.implies)
	alike := 0
	for i, old := range list {
		if !t.isLike(old) {
			continue
		}
		if t.makesBoxWith(old) {
			return WithTouch(slices.Delete(list, i, i+1), t.hull(old), limit)
		}
		alike++
	}
	if alike < limit {
		return append(list, t)
	}
	hull := t
	for _, old := range list {
		if t.isLike(old) {
			hull = hull.hull(old)
		}
	}
	hull.Certain = false
	hull.Fixed = false
	return WithTouch(slices.DeleteFunc(list, t.isLike), hull, limit)
}

// isLike reports whether two touches of one array differ in nothing but their boxes.
func (t Touch) isLike(other Touch) bool {
	return t.Op == other.Op && t.Certain == other.Certain && t.Fixed == other.Fixed
}

// implies reports whether t says all that another touch of the array does.
func (t Touch) implies(other Touch) bool {
	saysAsMuch := t.Certain || !other.Certain && (t.Fixed || !other.Fixed)
	return t.Op == other.Op && saysAsMuch && t.hull(other) == t
}

// makesBoxWith reports whether two boxes differ in just one dimension, and have no gap between them there.
func (t Touch) makesBoxWith(other Touch) bool {
	differing := 0
	for dim := range t.Lo {
		if t.Lo[dim] > other.Hi[dim] || other.Lo[dim] > t.Hi[dim] {
			return false
		}
		if t.Lo[dim] != other.Lo[dim] || t.Hi[dim] != other.Hi[dim] {
			differing++
		}
	}
	return differing == 1
}

// hull returns t with the least box that holds its own and another's.
func (t Touch) hull(other Touch) Touch {
	for dim := range t.Lo {
		t.Lo[dim] = min(t.Lo[dim], other.Lo[dim])
		t.Hi[dim] = max(t.Hi[dim], other.Hi[dim])
	}
	return t
}
