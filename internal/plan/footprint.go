package plan

// This file says which elements of a buffer a task accesses. A [Use] is coarser:
// it gives the whole view that a kernel was passed, whatever its range.
//
// Over the range [1:9], the kernel b[i] = a[i-1] + a[i+1] uses all of both arrays.
// Its footprint in a is a read of [0:10], and in b a write of [1:9], both certain.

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
	others := other.parts()
	for _, a := range u.parts() {
		for _, b := range others {
			bothAtomic := a.atomic && b.atomic
			if (a.writes() || b.writes()) && !bothAtomic && a.view.Overlaps(b.view) {
				return true
			}
		}
	}
	return false
}

// footprint returns the boxes that are accessed through a use, whose view must not be empty.
// Boxes that hold more than the task accesses are never certain.
func (u Use) footprint() (boxes []BoxUse) {
	for _, part := range u.parts() {
		for box, exact := range part.view.Boxes {
			boxes = append(boxes, BoxUse{Box: box, Access: part.access, Atomic: part.atomic, Certain: part.certain && exact})
		}
	}
	return boxes
}

// A partUse is a [BoxUse] for a part of a use's view, which need not be a box of the buffer.
type partUse struct {
	view            *View
	access          ir.Access
	atomic, certain bool
	fixed           bool // see [analysis.Touch]
}

func (u partUse) writes() bool { return u.access&ir.Writes != 0 }

// parts returns the parts of a use's view that are accessed. The view must not be empty.
func (u Use) parts() []partUse {
	if l, isLaunch := u.task.(*Launch); isLaunch && !u.Reduces && !u.IsCount() {
		return l.partsOf(u.param)
	}
	// Foreign work only declares its accesses, and is sure of none but an overwrite.
	_, isForeign := u.task.(*Foreign)
	usesAll := u.WritesAll || !isForeign
	return []partUse{{view: u.View, access: u.Access, certain: usesAll}}
}

// partsOf returns the parts that a launch accesses of an argument that is an array.
func (l *Launch) partsOf(param int) (parts []partUse) {
	if l.Range.Size() == 0 {
		return nil
	}
	view := l.Args[param].View
	rank := l.Code.IR.Params[param].Rank

	// add takes a box of the view's indices, which lies within the view.
	add := func(box Box, part partUse) {
		part.view = view
		part.certain = part.certain && l.Prefix == nil
		if rank > 0 {
			part.view, _ = view.Sub(box)
		}
		parts = append(parts, part)
	}
	for _, touch := range l.footprint(false).touches[param] {
		box := Box{Rank: rank, Lo: touch.Lo, Hi: touch.Hi}
		switch touch.Op {
		case ir.Load:
			add(box, partUse{access: ir.Reads, certain: touch.Certain})
		case ir.Store:
			add(box, partUse{access: ir.Writes, certain: touch.Certain, fixed: touch.Fixed})
		default:
			add(box, partUse{access: ir.Reads | ir.Writes, atomic: true, fixed: touch.Fixed})
		}
	}
	// Stores to different fields on different paths may add up to a certain one.
	isOverwritten := l.Code.Patterns()[param]&analysis.Overwritten != 0
	if isOverwritten && l.Code.IR.Params[param].IsAggregate() && view.Box().Contains(l.Range) {
		add(l.Range, partUse{access: ir.Writes, certain: true})
	}
	return parts
}
