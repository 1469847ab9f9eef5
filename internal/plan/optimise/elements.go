package optimise

// This file does arithmetic on sets of a buffer's elements.

import (
	"slices"

	"github.com/braid-gpu/braid/internal/plan"
)

// elements is a set, as boxes that are not empty and do not overlap. Its methods leave it as it is.
type elements []plan.Box

func (e elements) without(box plan.Box) (rest elements) {
	for _, piece := range e {
		if piece.Overlaps(box) {
			rest = append(rest, piece.Around(piece.Intersect(box))...)
		} else {
			rest = append(rest, piece)
		}
	}
	return rest
}

// with returns the union of e and some elements, in few boxes.
func (e elements) with(more elements) elements {
	for _, box := range e {
		more = more.without(box)
	}
	union := slices.Clone(e)
	for _, box := range more {
		union = union.joining(box)
	}
	return union
}

// joining adds a box that overlaps no other, and merges it with each that shares a whole face. It reuses e's memory.
func (e elements) joining(box plan.Box) elements {
	for i, other := range e {
		if hull := box.Hull(other); hull.Size() == box.Size()+other.Size() {
			return slices.Delete(e, i, i+1).joining(hull)
		}
	}
	return append(e, box)
}

// uncertain returns the elements of e that no certain touch covers.
func (e elements) uncertain(touches []plan.BoxUse) elements {
	for _, t := range touches {
		if t.Certain {
			e = e.without(t.Box)
		}
	}
	return e
}

// copies returns the tasks that copy the elements from one buffer to another of the same shape.
func (e elements) copies(dst, src *plan.Buffer) (tasks plan.Seq) {
	for _, box := range e {
		tasks = append(tasks, &plan.Copy{Dst: dst.Part(box), Src: src.Part(box)})
	}
	return tasks
}
