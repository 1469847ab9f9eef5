package plan

import (
	"github.com/braid-gpu/braid/internal/compile/analysis"
	"github.com/braid-gpu/braid/internal/compile/ir"
)

// Overwrites reports whether the task that makes the use, if it runs and does not
// fail, writes every element of the view and reads none through this use. Beyond
// WritesAll, it recognises a kernel that always stores at its own indices.
func (u Use) Overwrites() bool {
	l, ok := u.task.(*Launch)
	if u.WritesAll || !ok || u.Access != ir.Writes {
		return u.WritesAll
	}
	return l.Code.Patterns()[u.param]&analysis.Total != 0 && l.Range.Size() > 0 && (l.Range.Rank == 0 || l.Range.Contains(u.View.Box()))
}

// Pattern returns that of a use by a kernel.
func (u Use) Pattern() analysis.Pattern {
	if l, ok := u.task.(*Launch); ok {
		return l.Code.Patterns()[u.param]
	}
	return 0
}

// AccessByIndex returns what a kernel does through the use at its own indices, and what at others.
func (u Use) AccessByIndex() (own, stray ir.Access) {
	return analysis.AccessByIndex(u.task.(*Launch).Code.IR, u.param)
}

// replaces reports whether t itself overwrites all of a buffer and reads none of it.
func replaces(t Task, b *Buffer) bool {
	whole, reads := false, false
	OwnUses(t, func(u Use) {
		if u.View.Buffer == b {
			whole = whole || u.View.Len()*u.View.Elem == b.Bytes && u.Overwrites()
			reads = reads || u.Access&ir.Reads != 0 && !u.WritesAll
		}
	})
	return whole && !reads
}
