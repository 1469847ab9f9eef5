package plan

// This file locates views within their buffers, and does arithmetic on boxes.

import "github.com/braid-gpu/braid/internal/compile/ir"

// Region returns the least box of the buffer's own indices that holds the view,
// which must not be empty. It holds nothing else unless the view was made by hand.
func (v *View) Region() Box {
	b := v.Buffer
	first, last := v.Offset, v.Offset+v.Elem-1
	for dim := range v.Rank {
		last += (v.Extents[dim] - 1) * v.Strides[dim]
	}
	region, stride := b.Shape, b.Bytes
	for dim := range region.Rank {
		stride /= b.Shape.Hi[dim]
		lo, hi := first/stride, last/stride
		if first, last = first%stride, last%stride; hi < lo || dim > 0 && v.Rank != region.Rank && !region.thin(dim) {
			break // the view wraps round this dimension
		}
		region.Lo[dim], region.Hi[dim] = lo, hi+1
	}
	return region
}

// Exact reports whether the view is all of its Region.
func (v *View) Exact() bool {
	b := v.Buffer
	return v.Len() > 0 && v.Len()*v.Elem == v.Region().Size()*(b.Bytes/b.Shape.Size())
}

// Meets reports whether two views may have memory in common, whatever their elements.
func (v *View) Meets(w *View) bool {
	return v.Buffer == w.Buffer && v.Len() > 0 && w.Len() > 0 && v.Region().Overlaps(w.Region())
}

// Part returns a box of the buffer's own elements.
func (b *Buffer) Part(box Box) *View {
	whole, _ := NewView(b.Made, b.Bytes/b.Shape.Size(), b.Shape.Hi[:b.Shape.Rank])
	part, _ := whole.On(b).Sub(box)
	return part
}

// thin reports whether each of the first n dimensions has one index.
func (b Box) thin(n int) bool {
	for dim := range n {
		if b.Hi[dim]-b.Lo[dim] > 1 {
			return false
		}
	}
	return true
}

// Overlaps reports whether two boxes that are not empty have an index in common.
func (b Box) Overlaps(c Box) bool {
	for dim := range b.Rank {
		if b.Hi[dim] <= c.Lo[dim] || c.Hi[dim] <= b.Lo[dim] {
			return false
		}
	}
	return true
}

// Contains reports whether b has every index of c, which is not empty.
func (b Box) Contains(c Box) bool {
	for dim := range b.Rank {
		if c.Lo[dim] < b.Lo[dim] || b.Hi[dim] < c.Hi[dim] {
			return false
		}
	}
	return true
}

// Intersect returns the indices that both boxes have.
func (b Box) Intersect(c Box) Box {
	for dim := range ir.MaxRank {
		b.Lo[dim], b.Hi[dim] = max(b.Lo[dim], c.Lo[dim]), min(b.Hi[dim], c.Hi[dim])
	}
	return b
}

// Around returns boxes that together are b without c, which it contains.
func (b Box) Around(c Box) (slabs []Box) {
	for dim := range b.Rank {
		before, after := b, b
		before.Hi[dim], after.Lo[dim] = c.Lo[dim], c.Hi[dim]
		for _, slab := range []Box{before, after} {
			if slab.Size() > 0 {
				slabs = append(slabs, slab)
			}
		}
		b.Lo[dim], b.Hi[dim] = c.Lo[dim], c.Hi[dim]
	}
	return slabs
}

// Hull returns the least box that contains two that are not empty.
func (b Box) Hull(c Box) Box {
	for dim := range ir.MaxRank {
		b.Lo[dim], b.Hi[dim] = min(b.Lo[dim], c.Lo[dim]), max(b.Hi[dim], c.Hi[dim])
	}
	return b
}
