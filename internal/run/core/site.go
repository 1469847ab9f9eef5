package core

import (
	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
)

// OwnSite returns the line that made op, if no error could need the line that submits
// it, and otherwise 0. That is so for a single task whose arrays are all usable.
//
// Finding a caller takes a good part of the time that a small task costs the host, and
// making the op has paid that once. With this, submitting it seldom pays again.
func (op Op) OwnSite(usable func(*plan.Buffer) bool) errs.Site {
	if op.err != nil || op.temps || op.signals || plan.Bodies(op.task) != nil {
		return 0
	}
	if plan.UsesAny(op.task, func(b *plan.Buffer) bool { return !usable(b) }) {
		return 0
	}
	return plan.SiteOf(op.task, 0)
}
