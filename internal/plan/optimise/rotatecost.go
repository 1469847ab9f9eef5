package optimise

// This file says whether a legal rotation is worth it. A loop keeps a copy if
//
//   - it has too few passes or too many tasks ([optimiser.mayRepayRotation]);
//   - a stand-in does not fit, or costs more than it saves ([rotation.checkStandIns]);
//   - what it must still copy is in several pieces, which cost more than a small copy ([rotation.checkKeptCopies]);
//   - its body would need too many forms ([rotation.checkCost]); or
//   - it is not persistent, and the copies cost less than a branch ([optimiser.undoCheapRotation]).

import (
	"errors"
	"fmt"

	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/target"
)

// mayRepayRotation reports whether a loop has enough passes, and few enough tasks, for its copies to be tried.
func (o *optimiser) mayRepayRotation(loop *loopDraft) bool {
	l := loop.original
	limits := &o.target.Rotation
	if l.Cond == nil && l.Count < limits.MinPasses {
		return false
	}
	tasks := 0
	plan.Walk(l, func(plan.Task) { tasks++ })
	if tasks > limits.MaxTasks && plan.Contains[*plan.Copy](l) {
		o.report.note(Declined, "the loop at %v keeps its copies: it has more than %d tasks", loop.site, limits.MaxTasks)
	}
	return tasks <= limits.MaxTasks
}

// checkCost returns an error if a rotation of a loop whose body lies at some place would need too much.
func (r *rotation) checkCost(options Options, at place) error {
	if err := r.checkStandIns(options); err != nil {
		return err
	}
	if err := r.checkKeptCopies(); err != nil {
		return err
	}
	if r.arrangements(r.limits.MaxForms/at.forms) == nil {
		return errors.New("the body would need too many forms")
	}
	return nil
}

// checkKeptCopies returns an error if the rows and columns that the swaps still copy take longer than all that they save.
func (r *rotation) checkKeptCopies() error {
	moreCopies := 0
	for _, s := range r.swaps {
		moreCopies += len(filtered(s.source.needed, func(box plan.Box) bool { return box.Size() > 1 })) - 1
	}
	if moreCopies*r.limits.BranchBytes/target.RotationAroundBorders().CopiesPerBranch <= r.savedBytes() {
		return nil
	}
	last := r.swaps[len(r.swaps)-1]
	return fmt.Errorf("the edges of %s would still have to be copied, which at this size costs as much; copy only what the loop writes", r.name(last.src))
}

// checkStandIns returns an error unless the stand-ins that a rotation needs are worth their memory.
func (r *rotation) checkStandIns(options Options) error {
	standInBytes := 0
	for _, a := range r.arrays {
		if a.needsStandIn() {
			standInBytes += a.buffer.Bytes
		}
	}
	passes := r.limits.RepayingPasses
	if r.original.Cond == nil {
		passes = min(passes, r.original.Count)
	}
	switch {
	case standInBytes == 0:
		return nil
	case options.NoSpareMemory:
		return errors.New("trading buffers would need another array, which does not fit")
	case passes*r.savedBytes() < r.limits.StandInCopies*standInBytes:
		return errors.New("trading buffers would need another whole array, which costs more than these copies do")
	}
	return nil
}

// savedBytes returns how much copying each pass saves.
func (r *rotation) savedBytes() int {
	bytes := 0
	for _, s := range r.swaps {
		copied := s.copy.Dst.Len() * s.copy.Dst.Elem
		bytes += copied - copied/s.interior.Size()*sizeOf(s.source.needed)
	}
	return bytes
}

// savesLessThanABranch reports whether choosing a body in each pass would take longer than the
// copies do. Only a persistent loop, which needs no branch for that, then gains by the rotation.
func (r *rotation) savesLessThanABranch() bool { return r.savedBytes() < r.limits.BranchBytes }

func (r *rotation) noteTooCheap() {
	r.report.note(Declined, "%v keeps its copies: they cost less than choosing between buffers", r)
}

// undoCheapRotation is the pass that takes back a rotation which only a persistent loop
// would gain by, if the loop has not become one. It then repeats the passes since, with the copies.
func (o *optimiser) undoCheapRotation(loop *loopDraft) {
	r := loop.rotation
	if r == nil || loop.persistent != nil || !r.savesLessThanABranch() {
		return
	}
	o.rollBack(loop.beforeRotation)
	r.noteTooCheap()
	loop.rotation = nil
	loop.bodies = []*plan.Graph{loop.original.Body}
	o.fuseBodies(loop)
	o.persist(loop)
}
