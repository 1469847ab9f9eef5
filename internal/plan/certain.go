package plan

// This file says which elements a task touches on every run, whatever the data. Two such
// accesses that conflict and that no edge orders are a race beyond doubt. Atomic accesses
// are never a race, and are left out. So are all those of a kernel that uses sync/atomic, which may order them.

import (
	"github.com/braid-gpu/braid/internal/compile/analysis"
	"github.com/braid-gpu/braid/internal/compile/ir"
)

// certainBodies returns the bodies that run at least once whenever t does.
func certainBodies(t Task) []*Graph {
	if l, ok := t.(*Loop); ok && (l.Cond == nil || !l.TestFirst) {
		return []*Graph{l.Body}
	}
	return nil
}

// IsSequential reports whether a task is a launch of a kernel that uses sync/atomic.
func IsSequential(t Task) bool {
	l, isLaunch := t.(*Launch)
	return isLaunch && l.Code.Sequential
}

// certainAccesses visits the accesses that a task is sure to make itself, apart from its bodies.
func certainAccesses(t Task, visit accessVisitor) {
	if IsSequential(t) {
		return
	}
	OwnUses(t, func(u Use) {
		if u.Access == 0 || u.View.Len() == 0 {
			return
		}
		for _, part := range u.footprint() {
			if part.Certain {
				visit(u.View.Buffer, areaOf(part.Box), part.Writes())
			}
		}
	})
	switch t := t.(type) {
	case *Launch:
		t.certainFields(visit)
	case *Transfer:
		if t.Only == nil {
			sliceAccess(t, visit)
		}
	}
}

// certainFields visits the fields of structs that a launch always accesses at its own indices.
// A footprint has whole elements, and counts those as certain only if every byte is. An area has
// the bytes of the buffer's own elements, so the fields of a type of another size are left out.
func (l *Launch) certainFields(visit accessVisitor) {
	if l.Range.Size() == 0 || l.Prefix != nil {
		return
	}
	for _, field := range accessFactsOf(l.Code).ownFields {
		own, ok := l.ownElements(field.Param)
		if !ok || own.Elem != own.Buffer.elementBytes() {
			continue
		}
		for box, exact := range own.Boxes {
			if !exact {
				break
			}
			accessed := areaOf(box)
			accessed.lo[byteDim] = field.Offset
			accessed.hi[byteDim] = field.Offset + field.Bytes
			visit(own.Buffer, accessed, field.Op == ir.Store)
		}
	}
}

// ownElements returns the elements of an argument at the launch's own indices, unless some do not exist.
func (l *Launch) ownElements(param int) (own *View, ok bool) {
	v := l.Args[param].View
	if l.Code.IR.Rank == 0 {
		return v, true
	}
	own, err := v.Sub(l.Range)
	return own, err == nil
}

// WritesElement reports whether the launch writes an element through one of its parameters, or
// would for some data. It leaves out writes whose place depends on data, which may never go there.
func (l *Launch) WritesElement(param int, element *View) bool {
	var u Use
	u.setTo(l, param)
	if !u.Writes() || !u.View.Overlaps(element) {
		return false
	}
	for _, part := range u.parts() {
		placeIsKnown := part.certain || part.fixed || part.view.Len() == 1 || u.Pattern()&analysis.Element != 0
		if placeIsKnown && part.writes() && part.view.Overlaps(element) {
			return true
		}
	}
	return false
}
