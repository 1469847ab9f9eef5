package frontend

// This file refuses a reference that outlives the loop pass that declares its variable.
//
// In Go, each pass of this loop has an x of its own, and last points to the one before:
//
//	var last *int
//	for i := range n {
//		x := i
//		use(last, &x)
//		last = &x
//	}
//
// A kernel has one place for x, so the two pointers would be the same.

import "golang.org/x/tools/go/ssa"

// checkBackEdge is called at a jump back to the head of a loop. It refuses the loop if a
// reference to something that a pass declares can reach the next pass. There are two
// ways to get there: a φ-node of the head, and a variable from before the loop.
func (f *frame) checkBackEdge(head *ssa.BasicBlock) {
	loopStart := f.enteredAt[head]
	for _, phi := range phisOf(head) {
		if !f.loopVariables[phi] {
			f.refuseTargetsSince(f.phis[phi], loopStart)
		}
	}
	for _, p := range f.places {
		// A place that this attempt has yet to declare has a time from an earlier attempt.
		isFromBeforeLoop := f.startedAt <= p.declaredAt && p.declaredAt < loopStart
		if isFromBeforeLoop && p.cell != nil {
			f.refuseTargetsSince(p.cell, loopStart)
		}
	}
}

// refuseTargetsSince refuses a cell that may lead to a place declared since a loop started.
func (f *frame) refuseTargetsSince(c *cell, loopStart int) {
	for _, p := range c.targets() {
		if p.declaredAt >= loopStart {
			f.refuse("a reference to %s outlives the loop pass that declares it; declare it before the loop, or keep a copy", p.name)
		}
	}
}
