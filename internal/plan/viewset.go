package plan

// This file describes exactly which bytes of a buffer some views have, whatever their shapes and types.

import "slices"

// A ViewSet is the bytes of some views of one buffer. The zero set is empty.
//
// As with a [BoxSet], methods return the result, and only those that say so may change the set.
type ViewSet struct {
	Boxes BoxSet
	// Others are the views that have no exact boxes. They may overlap the boxes and each other.
	Others []*View
}

// Len returns the number of boxes and other views.
func (s ViewSet) Len() int { return len(s.Boxes) + len(s.Others) }

// Clone returns a set that shares no memory with s.
func (s ViewSet) Clone() ViewSet { return ViewSet{slices.Clone(s.Boxes), slices.Clone(s.Others)} }

// SurelyHas reports whether the set plainly has all of a view that is not empty. It may miss
// a view that only several parts of the set cover together.
func (s ViewSet) SurelyHas(v *View) bool {
	for box := range v.Boxes {
		if !s.Boxes.HasInOneBox(box) {
			return slices.ContainsFunc(s.Others, func(other *View) bool { return *other == *v })
		}
	}
	return true
}

// With returns the set with a view added, which must not be empty. It may change the set.
func (s ViewSet) With(v *View) ViewSet {
	for box, exact := range v.Boxes {
		if exact {
			s.Boxes = s.Boxes.With(box)
		} else if !s.SurelyHas(v) {
			s.Others = append(s.Others, v)
		}
	}
	return s
}

// MayOverlap reports whether the set has a byte of a box, or a view whose bounds do.
func (s ViewSet) MayOverlap(box Box) bool {
	boundsOverlap := func(v *View) bool { return v.Bounds().Overlaps(box) }
	return s.Boxes.Overlaps(box) || slices.ContainsFunc(s.Others, boundsOverlap)
}

// Hull returns a box that contains the set, which must not be empty.
func (s ViewSet) Hull() Box {
	boxes := slices.Clone(s.Boxes)
	for _, v := range s.Others {
		boxes = append(boxes, v.Bounds())
	}
	return boxes.Hull()
}

// AtMost returns the set if it has no more than so many parts, and otherwise its hull.
func (s ViewSet) AtMost(parts int) ViewSet {
	if s.Len() > parts {
		return ViewSet{Boxes: BoxSet{s.Hull()}}
	}
	return s
}

// Views returns a view for each part of a set of the bytes of b.
func (s ViewSet) Views(b *Buffer) []*View {
	views := make([]*View, 0, s.Len())
	for _, box := range s.Boxes {
		views = append(views, b.Part(box))
	}
	return append(views, s.Others...)
}
