package dispatch

// This file finds the innermost loops of a one-block program that can keep their data in registers; see [schedule.RegisterLoop].

import (
	"slices"

	"github.com/braid-gpu/braid/internal/compile/analysis"
	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/schedule"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/target"
)

// A stageSpan is the stages of a Persistent from first up to end.
type stageSpan struct{ first, end int }

// registerLoops returns the stages of each innermost loop that can keep its
// data in registers, and the size of the block that those are best run in.
func registerLoops(p *plan.Persistent, t *target.Target) (loops []stageSpan, threads int) {
	if !p.InOneBlock || p.NeedsManyRegisters {
		return nil, 0
	}
	indices := 1
	for _, s := range p.Phases[0] {
		indices = max(indices, s.Range.Size())
	}
	threads = max(ceilDiv(indices, t.Nests.RegisterTurns), min(indices, t.Shapes.MinPersistentThreads), ir.WarpSize)
	threads = min(ceilPowerOfTwo(threads), t.Nests.MaxRegisterThreads)

	weight := 0 // of the copies of their kernels
	for _, loop := range innermostLoops(p) {
		stages := p.Phases[0][loop.first:loop.end]
		added := 0
		for _, s := range stages {
			added += s.Code.Weight * ceilDiv(s.Range.Size(), threads)
		}
		needsMemory := func(s plan.Stage) bool { return !canRunInRegisters(p, s.Launch) }
		if weight+added <= t.Nests.MaxRegisterWeight && !slices.ContainsFunc(stages, needsMemory) {
			weight += added
			loops = append(loops, loop)
		}
	}
	return loops, threads
}

// innermostLoops returns the stages of each loop whose pass is one straight line.
func innermostLoops(p *plan.Persistent) (loops []stageSpan) {
	if p.Nest == nil {
		return []stageSpan{{0, len(p.Steps)}}
	}
	for _, segment := range p.Nest.Segments {
		if segment.MayRepeat {
			loops = append(loops, stageSpan{segment.First, segment.End})
		}
	}
	return loops
}

// canRunInRegisters reports whether a launch can be a stage of a register loop.
func canRunInRegisters(p *plan.Persistent, l *plan.Launch) bool {
	for param, a := range l.Args {
		if p.Scalar(a.View) >= 0 && (l.Code.IR.Params[param].IsAggregate() || p.Adds(l, param)) {
			return false
		}
	}
	return l.Prefix == nil && !l.Code.Loops
}

// addRegisterLoop has some stages of a compound keep their data in registers.
func (c *compound) addRegisterLoop(p *plan.Persistent, span stageSpan, t *target.Target) {
	stages := p.Phases[0]
	loop := schedule.RegisterLoop{First: span.first}
	for i := span.first; i < span.end; i++ {
		hasSameRange := func(s plan.Stage) bool { return s.Range == stages[i].Range }
		c.stages[i].SameRangeAs = span.first + slices.IndexFunc(stages[span.first:], hasSameRange)
		c.stages[i].Turns = ceilDiv(stages[i].Range.Size(), c.loop.Threads)
	}
	room := t.Nests.MaxHeldBytes
	for i := span.first; i < span.end; i++ {
		for param, a := range stages[i].Args {
			if c.stages[i].Params[param].IsHeld || !usesOwnElement(p, i, param) {
				continue
			}
			const registerBytes = 4
			bytes := c.stages[i].Turns * max(a.View.Elem, registerBytes)
			if bytes <= room && c.hold(&loop, p, span, schedule.HeldArray{Stage: i, Param: param}) {
				room -= bytes
			}
		}
	}
	c.loop.RegisterLoops = append(c.loop.RegisterLoops, loop)
}

// hasNumberAtEachIndex reports whether an argument of a stage is an array that has
// a number at each index of the range, and is at the same address in every phase.
func hasNumberAtEachIndex(p *plan.Persistent, stage, param int) bool {
	l := p.Phases[0][stage].Launch
	about, view := &l.Code.IR.Params[param], l.Args[param].View
	if about.Role != ir.Array || about.IsAggregate() || l.Range.Rank == 0 || about.Rank != l.Range.Rank {
		return false
	}
	return p.Scalar(view) < 0 && !plan.Rotates(p.Phases, stage, param) && view.Box().Contains(l.Range)
}

// usesOwnElement reports whether each index of a stage uses such an array, and only by loading and storing its own number.
func usesOwnElement(p *plan.Persistent, stage, param int) bool {
	code := p.Phases[0][stage].Code
	return hasNumberAtEachIndex(p, stage, param) && code.Accesses[param] != 0 && code.Patterns()[param]&analysis.Element != 0
}

// hold has the threads hold their elements of an array, unless the loop may write those in another way. It reports whether they do.
func (c *compound) hold(loop *schedule.RegisterLoop, p *plan.Persistent, span stageSpan, array schedule.HeldArray) bool {
	home := p.Phases[0][array.Stage]
	view := home.Args[array.Param].View

	var users, readers []*schedule.StageParam // the latter also read at other indices
	isOverwritten, isReadFromMemory := false, false
	for i := span.first; i < span.end; i++ {
		stage := p.Phases[0][i]
		for param, a := range stage.Args {
			mayUseIt := func(stages []plan.Stage) bool { return stages[i].Args[param].View.Overlaps(view) }
			access := stage.Code.Accesses[param]
			if a.View == nil || access == 0 || !slices.ContainsFunc(p.Phases, mayUseIt) {
				continue
			}
			hasSameElements := *a.View == *view && stage.Range == home.Range && hasNumberAtEachIndex(p, i, param)
			switch {
			case hasSameElements && usesOwnElement(p, i, param):
				users = append(users, &c.stages[i].Params[param])
				isOverwritten = isOverwritten || stage.Code.Patterns()[param]&analysis.Overwritten != 0
			case access&ir.Writes != 0:
				return false
			case hasSameElements:
				readers = append(readers, &c.stages[i].Params[param])
				isReadFromMemory = true
			default:
				isReadFromMemory = true
			}
		}
	}
	for _, reader := range readers {
		reader.ReadsOthers = true
	}
	for _, user := range slices.Concat(users, readers) {
		user.IsHeld = true
		user.Held = len(loop.Arrays)
	}
	array.IsStoredLater = isOverwritten && !isReadFromMemory
	loop.Arrays = append(loop.Arrays, array)
	return true
}
