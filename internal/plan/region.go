package plan

// This file locates views within their buffers, and does arithmetic on boxes.

import "github.com/braid-gpu/braid/internal/compile/ir"

// Bounds returns a box of the buffer's own indices that holds every byte of the view, which must
// not be empty. For a part of the buffer's own array it holds nothing else. A view of another shape
// or type may get more: a dimension is taken whole if the view could run past its end.
func (v *View) Bounds() Box {
	bounds := v.Buffer.Shape
	outer := v.Buffer.Bytes // the stride of the dimension before this one
	first := v.Offset       // within one index of that dimension
	for dim := range bounds.Rank {
		stride := outer / bounds.Hi[dim]
		if last := first + v.reachWithin(outer); last < outer {
			bounds.Lo[dim] = first / stride
			bounds.Hi[dim] = last/stride + 1
		}
		first %= stride
		outer = stride
	}
	return bounds
}

// reachWithin returns how far the view's bytes go beyond its first, if whole multiples of a period are not counted.
func (v *View) reachWithin(period int) int {
	reach := v.Elem - 1
	for dim, extent := range v.Extents[:v.Rank] {
		switch stride := v.Strides[dim]; {
		case stride < period:
			reach += (extent - 1) * stride
		case stride > period:
			reach += (extent - 1) * (stride % period)
		}
	}
	return reach
}

// FillsBounds reports whether the view has every byte of its Bounds.
func (v *View) FillsBounds() bool {
	b := v.Buffer
	return v.Len() > 0 && v.Len()*v.Elem == v.Bounds().Size()*(b.Bytes/b.Shape.Size())
}

// Part returns a box of the buffer's own elements.
func (b *Buffer) Part(box Box) *View {
	whole, _ := NewView(b.Made, b.Bytes/b.Shape.Size(), b.Shape.Hi[:b.Shape.Rank])
	part, _ := whole.On(b).Sub(box)
	return part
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
