package bound

// This file remembers exactly which memory of a slice some views have, however many they are.
//
// Most flows use a few boxes of an array, and those are the set. A flow that writes every other row
// has more boxes than it can search at each op. Their hull will not do, since another flow may own the
// rows between. So past maxParts the set is the hull, with a bit for each byte to say whether it counts.

import "github.com/braid-gpu/braid/internal/plan"

// maxUnmarked is how many views a set keeps before it sets their bits, and how many boxes it recognises.
const maxUnmarked = 4096

// A Set is the bytes of some views of one bound array. Parts and Overlaps
// may set bits, so they count as changes, though not of anything that SurelyHas reads.
type Set struct {
	of    *Slice
	cover plan.ViewSet // has all the bytes; and no others, unless there is a detail

	detail *detail // nil until there are too many parts
}

// A detail says which bytes of a hull are in a set. Most flows never ask, so the bits are set late.
type detail struct {
	marked   bitmap            // by offset in the slice
	unmarked []*plan.View      // the rest of the set
	recent   map[plan.Box]bool // some boxes of the set, so that ops that come back to them cost little
}

// NewSet returns an empty set of the array's bytes.
func (s *Slice) NewSet() Set { return Set{of: s} }

// IsEmpty reports whether no view has been added.
func (s *Set) IsEmpty() bool { return s.cover.Len() == 0 }

// SurelyHas reports whether the set plainly has all of a view, which must not be empty.
func (s *Set) SurelyHas(v *plan.View) bool {
	if s.detail == nil {
		return s.cover.SurelyHas(v)
	}
	for box := range v.Boxes {
		if !s.detail.recent[box] {
			return false
		}
	}
	return true
}

func (s *Set) surelyHasBox(box plan.Box) bool {
	if s.detail == nil {
		return s.cover.Boxes.HasInOneBox(box)
	}
	return s.detail.recent[box]
}

// Add adds a view, which must not be empty.
func (s *Set) Add(v *plan.View) {
	if s.detail == nil {
		s.cover = s.cover.With(v)
		if s.cover.Len() > maxParts {
			s.detail = &detail{unmarked: s.cover.Views(s.of.Buffer), recent: map[plan.Box]bool{}}
			s.cover = s.cover.AtMost(maxParts)
		}
		return
	}

	hull := s.cover.Boxes[0].Hull(v.Bounds())
	s.cover.Boxes[0] = hull
	if fillsHull := v.FillsBounds() && v.Bounds() == hull; fillsHull {
		s.detail = nil
		return
	}
	if len(s.detail.unmarked) >= maxUnmarked {
		s.mark()
	}
	s.detail.add(v)
}

func (d *detail) add(v *plan.View) {
	d.unmarked = append(d.unmarked, v)
	if len(d.recent) >= maxUnmarked {
		clear(d.recent)
	}
	for box, exact := range v.Boxes {
		if exact {
			d.recent[box] = true
		}
	}
}

// mark sets the bits of the views that have none yet.
func (s *Set) mark() {
	d, host := s.detail, s.of.host
	if d.marked == nil {
		d.marked = newBitmap(len(host.Bytes))
	}
	for _, v := range d.unmarked {
		for _, run := range host.Runs(v) {
			start := int(addressOf(run) - addressOf(host.Bytes))
			d.marked.set(start, start+len(run))
		}
	}
	d.unmarked = nil
}

// A Part is a view of an array, and those of its bytes in the slice that belong to a set.
type Part struct {
	View *plan.View
	Area Area
}

// Parts returns at most maxParts views that hold the set. Their areas are valid until the next Add.
func (s *Set) Parts() []Part {
	var parts []Part
	for _, v := range s.cover.Views(s.of.Buffer) {
		parts = append(parts, Part{v, s.of.Area(v)})
	}
	if s.detail == nil {
		return parts
	}
	s.mark()
	hull := &parts[0]
	if s.detail.marked.count() < hull.View.Len()*hull.View.Elem {
		hull.Area.only = s.detail.marked
	}
	return parts
}

// Overlaps reports whether the set has any memory of an area.
func (s *Set) Overlaps(area Area) bool {
	if !s.of.Overlaps(s.cover, area) {
		return false
	}
	if s.detail == nil {
		return true
	}
	s.mark()
	marked := s.of.areaOfBox(s.cover.Boxes[0])
	marked.only = s.detail.marked
	return marked.Overlaps(area)
}
