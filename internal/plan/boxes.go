package plan

// This file finds the elements of a buffer that a view has, as boxes of the buffer's own indices.
//
// A part of the buffer's own array is one such box. So is a whole array in any shape or type, and a
// row or a layer of it. Another view may take several: seen as 6×4, row 1 of a 4×6 buffer is a and b.
//
//	. . . . a a
//	b b . . . .
//	. . . . . .
//	. . . . . .
//
// A view that has too many runs, or only parts of the buffer's elements, is not described exactly.
// It counts as its bounds wherever more is safe, and as nothing wherever less is.

// maxExactRuns is the most runs of a view that are turned into boxes, which bounds the cost of a task.
const maxExactRuns = 16

// Boxes yields disjoint boxes of the buffer's own indices that hold every byte of the view, which must
// not be empty. With each it says whether the boxes are exact, which means that they hold nothing else.
func (v *View) Boxes(yield func(box Box, exact bool) bool) {
	bounds := v.Bounds()
	if v.fills(bounds) {
		yield(bounds, true)
		return
	}
	boxes := v.exactBoxes()
	if boxes == nil {
		yield(bounds, false)
		return
	}
	for _, box := range boxes {
		if !yield(box, true) {
			return
		}
	}
}

// exactBoxes returns the elements of the view's runs, or nil if there are too many runs, or if one splits an element.
func (v *View) exactBoxes() (boxes BoxSet) {
	if _, runBytes := v.longestRun(); v.Len()*v.Elem/runBytes > maxExactRuns {
		return nil
	}
	elem := v.Buffer.elementBytes()
	for offset, bytes := range v.Runs {
		if offset%elem != 0 || bytes%elem != 0 {
			return nil
		}
		for from, to := offset/elem, (offset+bytes)/elem; from < to; {
			box := v.Buffer.Shape.firstBox(from, to)
			boxes = boxes.WithDisjoint(box)
			from += box.Size()
		}
	}
	return boxes
}

// firstBox numbers the indices of a box that starts at 0, in row-major order. It returns the
// largest box whose indices have consecutive numbers, starting at from and all below to.
func (b Box) firstBox(from, to int) Box {
	box := b
	size := b.Size() // of one index of the dimension
	for dim := range b.Rank {
		size /= b.Hi[dim]
		box.Lo[dim] = from / size % b.Hi[dim]
		if takesWholeIndices := from%size == 0 && to-from >= size; takesWholeIndices {
			box.Hi[dim] = min(box.Lo[dim]+(to-from)/size, b.Hi[dim])
			break
		}
		box.Hi[dim] = box.Lo[dim] + 1
	}
	return box
}

// Runs yields the offset and length of each stretch of the view's bytes that has no gap, in order.
func (v *View) Runs(yield func(offset, bytes int) bool) {
	if v.Span() == 0 {
		return
	}
	outerDims, bytes := v.longestRun()
	for run := range v.Len() * v.Elem / bytes {
		offset := v.Offset
		for dim := outerDims - 1; dim >= 0; dim-- {
			offset += run % v.Extents[dim] * v.Strides[dim]
			run /= v.Extents[dim]
		}
		if !yield(offset, bytes) {
			return
		}
	}
}

// longestRun returns how many bytes of the view follow each other without a gap. A run spans the dimensions from outerDims on.
func (v *View) longestRun() (outerDims, bytes int) {
	bytes = v.Elem
	for dim := v.Rank - 1; dim >= 0; dim-- {
		if v.Extents[dim] > 1 && v.Strides[dim] != bytes {
			return dim + 1, bytes
		}
		bytes *= v.Extents[dim]
	}
	return 0, bytes
}
