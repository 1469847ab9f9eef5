package optimise

// This file chooses the shape in which a rotation sees each array.
//
// Rotation works with boxes of elements. Those are normally in the indices of an array's own buffer,
// but the interior of a grid is no box of a vector that was reshaped to make the grid:
//
//	a, next := x.Reshape(h, w), y.Reshape(h, w)
//	repeat { next[1:h-1, 1:w-1] = smooth(a); a[1:h-1, 1:w-1] = next[1:h-1, 1:w-1] }
//
// Such arrays are seen in the shape that the copy gives them, and all their other uses too.

import "github.com/braid-gpu/braid/internal/plan"

// chooseShapes settles the shapes of the arrays of a copy, unless an earlier copy has.
func (l *loopFacts) chooseShapes(c *plan.Copy) {
	keepsOwnShapes := areSameBox(c.Dst, c.Src)
	for _, v := range [...]*plan.View{c.Dst, c.Src} {
		switch {
		case l.shaped[v.Buffer] != nil:
		case keepsOwnShapes:
			l.shaped[v.Buffer] = v.Buffer
		default:
			l.shaped[v.Buffer] = v.BufferInOwnShape()
		}
	}
}

// areSameBox reports whether two views are the same box of buffers that have one shape and size.
func areSameBox(v, w *plan.View) bool {
	oneShape := v.Buffer.Shape == w.Buffer.Shape && v.Buffer.Bytes == w.Buffer.Bytes
	return oneShape && v.FillsBounds() && w.FillsBounds() && v.Bounds() == w.Bounds()
}

// inShape returns a view, which may be nil, on the buffer that has its array's chosen shape. It is only for finding boxes.
func (l *loopFacts) inShape(v *plan.View) *plan.View {
	if v == nil || l.shaped[v.Buffer] == nil {
		return v
	}
	return v.On(l.shaped[v.Buffer])
}

// part returns a box of the array, as it lies in one of the buffers of its cycle.
func (a *rotatedArray) part(in *plan.Buffer, box plan.Box) *plan.View {
	return a.shaped.Part(box).On(in)
}

// copyBox returns the copy of a box of the array from one buffer of its cycle to another.
func (a *rotatedArray) copyBox(dst, src *plan.Buffer, box plan.Box) *plan.Copy {
	return &plan.Copy{Dst: a.part(dst, box), Src: a.part(src, box)}
}

// copyElements is copyBox for several boxes.
func (a *rotatedArray) copyElements(dst, src *plan.Buffer, elements plan.BoxSet) plan.Seq {
	var tasks plan.Seq
	for _, box := range elements {
		tasks = append(tasks, a.copyBox(dst, src, box))
	}
	return tasks
}
