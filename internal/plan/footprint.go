package plan

// This file says which elements of a buffer a task accesses. A [Use] is coarser:
// it gives the whole view that a kernel was passed, whatever its range.

import (
	"github.com/braid-gpu/braid/internal/compile/analysis"
	"github.com/braid-gpu/braid/internal/compile/ir"
)

// A BoxUse is a box of a buffer's own elements, and what a task may do to them.
type BoxUse struct {
	Box    Box
	Access ir.Access
	Atomic bool
	// Certain is set if the task, unless it fails, makes a plain access to every element of the box.
	Certain bool
}

// Footprint returns boxes that hold every element of b that a lowered task, or one within it, can access.
func Footprint(t Task, b *Buffer) (touches []BoxUse) {
	OwnUses(t, func(u Use) {
		if u.View.Buffer == b && u.Access != 0 && u.View.Len() > 0 {
			touches = append(touches, u.touches()...)
		}
	})
	loop, isLoop := t.(*Loop)
	bodiesRun := isLoop && !loop.TestFirst
	for _, body := range Bodies(t) {
		for _, n := range body.Nodes {
			for _, touch := range Footprint(n.Task, b) {
				touch.Certain = touch.Certain && bodiesRun
				touches = append(touches, touch)
			}
		}
	}
	return touches
}

func (u Use) touches() []BoxUse {
	if l, ok := u.task.(*Launch); ok && !u.Reduces {
		return l.touches(u.param)
	}
	_, declared := u.task.(*Foreign) // which promises nothing but to overwrite
	certain := u.View.FillsBounds() && (u.WritesAll || !declared)
	return []BoxUse{{Box: u.View.Bounds(), Access: u.Access, Certain: certain}}
}

// touches returns those of an argument that is an array.
func (l *Launch) touches(param int) (touches []BoxUse) {
	if l.Range.Size() == 0 {
		return nil
	}
	view, rank := l.Args[param].View, l.Code.IR.Params[param].Rank
	add := func(box Box, touch BoxUse) {
		part := view
		if rank > 0 {
			part, _ = view.Sub(box) // the box is within the view
		}
		touch.Box = part.Bounds()
		touch.Certain = touch.Certain && part.FillsBounds()
		touches = append(touches, touch)
	}
	for _, t := range analysis.Footprint(l.Code.IR, l.Facts(nil)) {
		box := Box{Rank: rank, Lo: t.Lo, Hi: t.Hi}
		switch {
		case t.Param != param:
		case t.Op == ir.Load:
			add(box, BoxUse{Access: ir.Reads, Certain: t.Certain})
		case t.Op == ir.Store:
			add(box, BoxUse{Access: ir.Writes, Certain: t.Certain})
		default:
			add(box, BoxUse{Access: ir.Reads | ir.Writes, Atomic: true})
		}
	}
	// Several stores, on different paths or to different fields, may add up to a certain one.
	if l.Code.Patterns()[param]&analysis.Total != 0 && view.Box().Contains(l.Range) {
		add(l.Range, BoxUse{Access: ir.Writes, Certain: true})
	}
	return touches
}
