package plan

// This file says which elements a task touches on every run, whatever the data. Two such
// accesses that conflict and that no edge orders are a race beyond doubt. Atomic accesses
// are never a race, and are left out.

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

func certainAccesses(t Task, visit func(*Buffer, area, bool)) {
	OwnUses(t, func(u Use) {
		if u.Access == 0 || u.View.Len() == 0 {
			return
		}
		for _, touch := range u.touches() {
			if touch.Certain {
				visit(u.View.Buffer, areaOf(touch.Box), touch.Access&ir.Writes != 0)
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

func (l *Launch) certainFields(visit func(*Buffer, area, bool)) {
	if l.Range.Size() == 0 {
		return
	}
	for _, field := range habitsOf(l.Code).ownFields {
		own, ok := l.ownElements(field.Param)
		if ok && own.FillsBounds() {
			touched := areaOf(own.Bounds())
			touched.lo[byteDim], touched.hi[byteDim] = field.Offset, field.Offset+field.Bytes
			visit(own.Buffer, touched, field.Op == ir.Store)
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
	if u.Access&ir.Writes == 0 || !u.View.Overlaps(element) {
		return false
	}
	for _, touch := range u.touches() {
		placeIsKnown := touch.Certain || touch.Box.Size() == 1 || u.Pattern()&analysis.Element != 0
		if placeIsKnown && touch.Access&ir.Writes != 0 && touch.Box.Overlaps(element.Bounds()) {
			return true
		}
	}
	return false
}
