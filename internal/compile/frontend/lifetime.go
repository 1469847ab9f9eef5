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

import (
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/braid-gpu/braid/internal/compile/frontend/gossa"
)

// checkBackEdge is called at a jump back to the head of a loop. It refuses the
// loop if a reference to something that a pass declares can reach the next pass.
func (f *frame) checkBackEdge(head *ssa.BasicBlock) {
	var carried []*cell
	for _, phi := range gossa.Phis(head) {
		if !f.loopVariables[phi] {
			carried = append(carried, f.phis[phi])
		}
	}
	if p := f.outlivingPass(carried, f.enteredAt[head]); p != nil {
		f.refuse("a reference to %s outlives the loop pass that declares it; declare it before the loop, or keep a copy", p.name)
	}
}

// outlivingPass returns a place that was declared since a loop started and that the next pass may reach, or nil.
// There are two ways to get there: the cells that the loop carries, and a variable from before the loop.
func (f *frame) outlivingPass(carried []*cell, loopStart int) *place {
	cells := slices.Clone(carried)
	for _, p := range f.places {
		// A place that this attempt has yet to declare has a time from an earlier attempt.
		isFromBeforeLoop := f.startedAt <= p.declaredAt && p.declaredAt < loopStart
		if isFromBeforeLoop && p.cell != nil {
			cells = append(cells, p.cell)
		}
	}
	for _, c := range cells {
		for _, p := range c.targets() {
			if p.declaredAt >= loopStart {
				return p
			}
		}
	}
	return nil
}
