package cpu

// This file keeps a fault from leaving a launch to spin for ever.
//
// An index that panics may hold a lock made of sync/atomic, or have a flag yet to set. Others would
// wait for it in the user's own Go code, which nothing can interrupt, and which would go on to
// change its arrays if later work ever released the lock. So a launch that can both wait and
// fault runs its indices one after another. When one of them panics, no other has started.

import (
	"github.com/braid-gpu/braid/internal/compile/analysis"
	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/plan"
)

// goroutinesFor returns how many goroutines may share the indices of a launch, if there are enough cores.
func (d *Device) goroutinesFor(l *plan.Launch, indices int) int {
	if l.Code.Waits && mayFault(l) {
		return 1
	}
	return d.goroutinesWorth(l, indices)
}

// mayFault reports whether a launch has a panic, or a check that cannot be proved to pass.
func mayFault(l *plan.Launch) bool {
	proof := analysis.Prove(l.Code.IR, l.Facts(nil))
	for v := range l.Code.IR.Instrs() {
		if v.Op == ir.Panic || v.Op.IsCheck() && !proof.Passes(v) {
			return true
		}
	}
	return false
}
