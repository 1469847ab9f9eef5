package optimise

// This file chooses the scalars of a persistent loop: the single elements that each block keeps a copy of.
//
// In memory, the total of sum(x, total); halve(total); scale(x, total) takes two barriers: one block
// must halve it after all have summed, and before any scales. If every block has a copy and halves
// that, one barrier is enough.
//
// A block loads its copies when the kernel starts. If any stage may write one, the first block
// stores it when the kernel returns, whether it has changed or not. Other work therefore
// neither sees nor affects a scalar in between. A nest may never come to the stages that use
// a scalar, so it stores only one that has changed. An element can be a scalar if
//
//   - every stage that uses any of its bytes uses just that element, and could be given a copy ([optimiser.acceptsCopy]);
//   - it is at the same address in every phase;
//   - storing it cannot undo a write by other work ([canStoreBack]); and
//   - every block can repeat each stage that writes it ([canReplicate]).
//
// The indices of a stage may read a scalar, reduce into it, or add to it atomically, as they do to
// the tail of a queue. Each addition still returns a different value, and the next barrier tells every block the sum.
//
// Any other element stays in memory, which is always right, and costs barriers.

import (
	"fmt"
	"slices"

	"github.com/braid-gpu/braid/internal/compile/analysis"
	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/plan"
)

// chooseScalars returns the elements that the blocks of a loop can keep copies of. Together holds
// lists of stages. Whenever a stage runs, so do all those of some list that it is in.
func (o *optimiser) chooseScalars(phases, together [][]plan.Stage, cond *plan.View) []*plan.View {
	candidates, inMemory := o.sortArguments(phases, cond)
	var scalars []*plan.View
	for _, v := range candidates {
		if slices.ContainsFunc(scalars, v.SameElement) {
			continue
		}
		overlapsInPart := func(w *plan.View) bool { return v.Overlaps(w) && !v.SameElement(w) }
		if slices.ContainsFunc(inMemory, v.Overlaps) || slices.ContainsFunc(candidates, overlapsInPart) {
			continue
		}
		// Each pass is sure to read the condition, so that can always be stored back.
		forbidsStoring := func(stages []plan.Stage) bool { return !canStoreBack(stages, v) }
		if v.SameElement(cond) || !slices.ContainsFunc(together, forbidsStoring) {
			scalars = append(scalars, v)
		}
	}
	return withoutUnreplicable(phases, scalars)
}

// sortArguments returns the condition, and those arguments and counts of stages that could be copies, and then those that could not.
func (o *optimiser) sortArguments(phases [][]plan.Stage, cond *plan.View) (candidates, inMemory []*plan.View) {
	candidates = []*plan.View{cond}
	for _, stages := range phases {
		for number, stage := range stages {
			if stage.Prefix != nil && plan.Rotates(phases, number, plan.CountParam) {
				inMemory = append(inMemory, stage.Prefix.Count)
			} else if stage.Prefix != nil {
				candidates = append(candidates, stage.Prefix.Count)
			}
			seesAddresses := comparesAddresses(stage.Launch)
			for param, a := range stage.Args {
				if a.View == nil || stage.Code.Accesses[param] == 0 && !seesAddresses {
					continue
				}
				if !plan.Rotates(phases, number, param) && o.acceptsCopy(stage.Launch, param, seesAddresses) {
					candidates = append(candidates, a.View)
				} else {
					inMemory = append(inMemory, a.View)
				}
			}
		}
	}
	return candidates, inMemory
}

// acceptsCopy reports whether a launch could be given a block's copy of an argument.
func (o *optimiser) acceptsCopy(l *plan.Launch, param int, seesAddresses bool) bool {
	p := &l.Code.IR.Params[param]
	switch {
	case l.Args[param].View.Elem > o.target.Persistence.MaxScalarBytes:
		return false
	case p.Role == ir.Reduction:
		return true
	case p.Role != ir.Array, l.Args[param].View.Len() != 1, seesAddresses:
		return false
	case analysis.AccessesAtomically(l.Code.IR, param):
		return !runsOnce(l) && analysis.OnlyAdds(l.Code.IR, param)
	}
	// Every block can repeat a launch that runs once, but each has only some of the indices of another.
	return runsOnce(l) || l.Code.Accesses[param] == ir.Reads
}

// canStoreBack reports whether storing a copy of an element cannot undo a write by other work.
// Either no stage writes it, so that it is not stored, or each pass is sure to use all of
// it without atomics, so that other work may not write it. A flag that is set only on some condition
// fails both, and so does a total that the loop only adds to atomically.
func canStoreBack(stages []plan.Stage, element *plan.View) bool {
	written := false
	for _, stage := range stages {
		if stage.Prefix != nil && stage.Prefix.Count.SameElement(element) {
			return true
		}
		for param, a := range stage.Args {
			if a.View == nil || !a.View.SameElement(element) {
				continue
			}
			mayBeSkipped := stage.Prefix != nil && stage.Code.IR.Params[param].Role != ir.Reduction
			if !mayBeSkipped && surelyUses(stage.Launch, param) {
				return true
			}
			written = written || stage.Code.Accesses[param]&ir.Writes != 0
		}
	}
	return !written
}

// withoutUnreplicable drops the scalars that are written by a launch which only one block may run,
// as every block would have to run it to keep its copies up to date. Each scalar that goes back
// to memory can make that true of more launches, so it goes on until nothing changes.
func withoutUnreplicable(phases [][]plan.Stage, scalars []*plan.View) []*plan.View {
	stages := slices.Concat(phases...)
	for {
		before := len(scalars)
		for _, stage := range stages {
			if !runsOnce(stage.Launch) || canReplicate(stage.Launch, scalars) {
				continue
			}
			plan.OwnUses(stage.Launch, func(u plan.Use) {
				if u.Writes() {
					scalars = slices.DeleteFunc(scalars, u.View.SameElement)
				}
			})
		}
		if len(scalars) == before {
			return scalars
		}
	}
}

// canReplicate reports whether all blocks get the same result from a launch that runs once.
// They do not if it has atomics, or reads memory that the first block's run of it writes.
func canReplicate(l *plan.Launch, scalars []*plan.View) bool {
	var read, written []*plan.View
	plan.OwnUses(l, func(u plan.Use) {
		if slices.ContainsFunc(scalars, u.View.SameElement) {
			return
		}
		if u.Reads() {
			read = append(read, u.View)
		}
		if u.Writes() {
			written = append(written, u.View)
		}
	})
	for _, v := range written {
		if slices.ContainsFunc(read, v.Overlaps) {
			return false
		}
	}
	return l.Code.IR.Count(ir.Atomic) == 0
}

// checkReductionsAreScalars returns an error if a stage reduces into memory, which no barrier could complete.
// It names the last such reduction of the first such stage.
func checkReductionsAreScalars(p *plan.Persistent) (err error) {
	for _, stage := range p.Phases[0] {
		plan.OwnUses(stage.Launch, func(u plan.Use) {
			if u.Reduces && p.Scalar(u.View) < 0 {
				err = fmt.Errorf("argument %s of %s is a reduction, and the blocks cannot each keep a copy of its target; "+
					"give it an array of its own, which other kernels only read, through a pointer", u.Param(), u.Kernel())
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}
