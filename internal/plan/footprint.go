package plan

// This file says which elements of a buffer a task accesses. A [Use] is coarser:
// it gives the whole view that a kernel was passed, whatever its range.
//
// Over the range [1:9], the kernel b[i] = a[i-1] + a[i+1] uses all of both arrays.
// Its footprint in a is reads of [0:8] and [2:10], and in b a write of [1:9], all certain.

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

// Reads reports whether the task may read some of the box.
func (u BoxUse) Reads() bool { return u.Access&ir.Reads != 0 }

// Writes reports whether the task may write some of the box.
func (u BoxUse) Writes() bool { return u.Access&ir.Writes != 0 }

// Footprint returns boxes that hold every element of b that a lowered task, or one within it, can access.
func Footprint(t Task, b *Buffer) (parts []BoxUse) {
	OwnUses(t, func(u Use) {
		if u.View.Buffer == b && u.Access != 0 && u.View.Len() > 0 {
			parts = append(parts, u.footprint()...)
		}
	})
	loop, isLoop := t.(*Loop)
	bodiesSurelyRun := isLoop && !loop.TestFirst
	for _, body := range Bodies(t) {
		for _, n := range body.Nodes {
			for _, part := range Footprint(n.Task, b) {
				part.Certain = part.Certain && bodiesSurelyRun
				parts = append(parts, part)
			}
		}
	}
	return parts
}

// Races reports whether two uses of one buffer may access an element, one of them writing
// it, and not both atomically. It takes far longer than comparing their views.
func (u Use) Races(other Use) bool {
	others := other.footprint()
	for _, a := range u.footprint() {
		for _, b := range others {
			bothAtomic := a.Atomic && b.Atomic
			if (a.Writes() || b.Writes()) && !bothAtomic && a.Box.Overlaps(b.Box) {
				return true
			}
		}
	}
	return false
}

// footprint returns the boxes that are accessed through a use, whose view must not be empty.
func (u Use) footprint() []BoxUse {
	if l, isLaunch := u.task.(*Launch); isLaunch && !u.Reduces {
		return l.footprint(u.param)
	}
	// Foreign work only declares its accesses, and is sure of none but an overwrite.
	_, isForeign := u.task.(*Foreign)
	usesAll := u.WritesAll || !isForeign
	return []BoxUse{{Box: u.View.Bounds(), Access: u.Access, Certain: usesAll && u.View.FillsBounds()}}
}

// footprint returns the boxes that a launch accesses through an argument that is an array.
func (l *Launch) footprint(param int) (parts []BoxUse) {
	if l.Range.Size() == 0 {
		return nil
	}
	view := l.Args[param].View
	rank := l.Code.IR.Params[param].Rank

	// add takes a box of the view's indices, which lies within the view.
	add := func(box Box, part BoxUse) {
		accessed := view
		if rank > 0 {
			accessed, _ = view.Sub(box)
		}
		part.Box = accessed.Bounds()
		part.Certain = part.Certain && accessed.FillsBounds()
		parts = append(parts, part)
	}
	for _, touch := range analysis.Footprint(l.Code.IR, l.Facts(nil)) {
		if touch.Param != param {
			continue
		}
		box := Box{Rank: rank, Lo: touch.Lo, Hi: touch.Hi}
		switch touch.Op {
		case ir.Load:
			add(box, BoxUse{Access: ir.Reads, Certain: touch.Certain})
		case ir.Store:
			add(box, BoxUse{Access: ir.Writes, Certain: touch.Certain})
		default:
			add(box, BoxUse{Access: ir.Reads | ir.Writes, Atomic: true})
		}
	}
	// Several stores, on different paths or to different fields, may add up to a certain one.
	if l.Code.Patterns()[param]&analysis.Total != 0 && view.Box().Contains(l.Range) {
		add(l.Range, BoxUse{Access: ir.Writes, Certain: true})
	}
	return parts
}
