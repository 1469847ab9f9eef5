package plan

import "slices"

// A BoxSet is a set of indices, as boxes that are disjoint and not empty. The nil set is empty.
//
// Like append, its methods return the result, and may share memory with the set that they
// are called on. Only those that say so may change that set.
type BoxSet []Box

// Overlaps reports whether the set has any index of a box.
func (s BoxSet) Overlaps(box Box) bool { return slices.ContainsFunc(s, box.Overlaps) }

// HasInOneBox reports whether a single box of the set contains a box.
func (s BoxSet) HasInOneBox(box Box) bool {
	return slices.ContainsFunc(s, func(own Box) bool { return own.Contains(box) })
}

// Hull returns the least box that contains the set, which must not be empty.
func (s BoxSet) Hull() Box {
	hull := s[0]
	for _, box := range s[1:] {
		hull = hull.Hull(box)
	}
	return hull
}

// AtMost returns the set if it has no more than so many boxes, and otherwise its hull.
func (s BoxSet) AtMost(boxes int) BoxSet {
	if len(s) > boxes {
		return BoxSet{s.Hull()}
	}
	return s
}

// Without returns the indices of the set that are not in a box. What is left of each box keeps its place in the order.
func (s BoxSet) Without(hole Box) BoxSet {
	if !s.Overlaps(hole) {
		return s
	}
	var rest BoxSet
	for _, box := range s {
		if !box.Overlaps(hole) {
			rest = append(rest, box)
			continue
		}
		for part := range box.partsOutside(hole) {
			rest = append(rest, part)
		}
	}
	return rest
}

// CompactWithout is Without for a set that lasts: it merges the new boxes with their neighbours, to keep them few.
func (s BoxSet) CompactWithout(hole Box) BoxSet {
	if !s.Overlaps(hole) {
		return s
	}
	var rest BoxSet
	for _, box := range s {
		if !box.Overlaps(hole) {
			rest = append(rest, box)
		}
	}
	for _, box := range s {
		if box.Overlaps(hole) {
			for part := range box.partsOutside(hole) {
				rest = rest.WithDisjoint(part)
			}
		}
	}
	return rest
}

// With returns the set with the indices of a box added. It may change the set.
func (s BoxSet) With(box Box) BoxSet {
	if s.HasInOneBox(box) {
		return s
	}
	return s.CompactWithout(box).WithDisjoint(box)
}

// WithDisjoint is With for a box that does not overlap the set. It merges the box with any
// that shares a whole face with it. It may change the set.
func (s BoxSet) WithDisjoint(box Box) BoxSet {
	if box.Size() == 0 {
		return s
	}
	for i, own := range s {
		hull := own.Hull(box)
		if sharesFace := hull.Size() == own.Size()+box.Size(); sharesFace {
			return slices.Delete(s, i, i+1).WithDisjoint(hull)
		}
	}
	return append(s, box)
}

// Union returns the indices of two sets. It cuts up none of the first set's boxes.
func (s BoxSet) Union(more BoxSet) BoxSet {
	for _, box := range s {
		more = more.Without(box)
	}
	union := slices.Clone(s)
	for _, box := range more {
		union = union.WithDisjoint(box)
	}
	return union
}
