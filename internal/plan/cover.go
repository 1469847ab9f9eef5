package plan

import "slices"

// maxBoxes bounds the lists that describe parts of a temporary, so that long programs cost no more for each task.
const maxBoxes = 16

// A cover is a set of a buffer's elements, as boxes that are not empty. Unlike those of a
// [BoxSet] they may overlap, so adding one never makes the list longer by more than one.
// No method changes the cover that it is called on.
type cover []Box

func (c cover) overlaps(box Box) bool { return BoxSet(c).Overlaps(box) }

// with adds a box. Boxes that together make a box become one.
func (c cover) with(box Box) cover {
	for i, own := range c {
		if own.Contains(box) {
			return c
		}
		hull := own.Hull(box)
		unionSize := own.Size() + box.Size() - own.Intersect(box).Size()
		if hull.Size() == unionSize {
			others := slices.Concat(c[:i], c[i+1:])
			return others.with(hull)
		}
	}
	return append(slices.Clip(c), box)
}

// withAtLeast adds a box. If the list is full, it adds the elements between the boxes too.
func (c cover) withAtLeast(box Box) cover {
	grown := c.with(box)
	if len(grown) <= maxBoxes {
		return grown
	}
	return cover{BoxSet(c).Hull().Hull(box)}
}

// outside returns the parts of a box that the cover does not have.
func (c cover) outside(box Box) BoxSet {
	if BoxSet(c).HasInOneBox(box) {
		return nil
	}
	rest := BoxSet{box}
	for _, own := range c {
		rest = rest.Without(own)
	}
	return rest
}
