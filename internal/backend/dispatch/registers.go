package dispatch

// This file finds the parts of a one-block program that can keep their data in registers; see [schedule.RegisterLoop].

import (
	"slices"

	"github.com/braid-gpu/braid/internal/compile/analysis"
	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/schedule"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/target"
)

// A stageSpan is the stages of a Persistent from first up to end, which run one after another.
type stageSpan struct {
	first, end int
	repeats    bool // they are the pass of an innermost loop
}

// registerLoops returns the stages that keep their data in registers, and the size of the block that those are
// best run in. That is small for other stages, so it returns none unless they are an innermost loop, or all there are.
func registerLoops(p *plan.Persistent, t *target.Target) (chosen []stageSpan, threads int) {
	if !p.InOneBlock || p.NeedsManyRegisters {
		return nil, 0
	}
	indices, turns := 1, 1
	for _, s := range p.Phases[0] {
		indices = max(indices, s.Range.Size())
		if s.Code.Reductions > 0 {
			turns = t.Nests.RegisterTurns
		}
	}
	threads = ceilPowerOfTwo(ceilDiv(indices, turns))
	threads = min(max(threads, ir.WarpSize), t.Nests.MaxRegisterThreads)

	spans := straightSpans(p)
	weight := 0 // of the copies of their kernels
	for _, span := range spans {
		stages := p.Phases[0][span.first:span.end]
		added := 0
		for _, s := range stages {
			added += s.Code.Weight * ceilDiv(s.Range.Size(), threads)
		}
		needsMemory := func(s plan.Stage) bool { return !canRunInRegisters(p, s.Launch) }
		if weight+added <= t.Nests.MaxRegisterWeight && !slices.ContainsFunc(stages, needsMemory) {
			weight += added
			chosen = append(chosen, span)
		}
	}
	if len(chosen) < len(spans) && !slices.ContainsFunc(chosen, func(span stageSpan) bool { return span.repeats }) {
		return nil, 0
	}
	return chosen, threads
}

// straightSpans returns the pass of a plain loop, or the segments of a nest, those that repeat first. It returns none if some share their code.
func straightSpans(p *plan.Persistent) []stageSpan {
	if p.Nest == nil {
		return []stageSpan{{end: len(p.Steps), repeats: true}}
	}
	var repeating, others []stageSpan
	for i, segment := range p.Nest.Segments {
		span := stageSpan{first: segment.First, end: segment.End, repeats: segment.MayRepeat}
		switch {
		case segment.Routine != i:
			return nil
		case span.repeats:
			repeating = append(repeating, span)
		case span.end > span.first:
			others = append(others, span)
		}
	}
	return append(repeating, others...)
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
			if c.stages[i].Params[param].Holding != schedule.NotHeld || !usesOwnElement(p, i, param) {
				continue
			}
			const registerBytes = 4
			bytes := c.stages[i].Turns * max(a.View.Elem, registerBytes)
			uses, canHold := usesOfArray(p, span, i, param)
			if canHold && bytes <= room {
				room -= bytes
				c.hold(&loop, uses, span.repeats, t)
			}
		}
	}
	for i := span.first; i < span.end; i++ {
		for param := range stages[i].Args {
			about := &c.stages[i].Params[param]
			neverReadsMemory := about.Holding == schedule.OwnElement || stages[i].Code.Accesses[param] == ir.Writes
			about.StoresAfterTurns = neverReadsMemory && overwritesOwnNumber(stages[i].Launch, param) && isDisjoint(p, i)
		}
	}
	c.loop.RegisterLoops = append(c.loop.RegisterLoops, loop)
}

// usesOwnElement reports whether an argument of a stage is an array that has a number at each index of the
// range, and is at the same address in every phase, and whether each index only loads and stores its own number.
func usesOwnElement(p *plan.Persistent, stage, param int) bool {
	l := p.Phases[0][stage].Launch
	about, view := &l.Code.IR.Params[param], l.Args[param].View
	if about.Role != ir.Array || about.IsAggregate() || l.Range.Rank == 0 || about.Rank != l.Range.Rank || l.Code.Accesses[param] == 0 {
		return false
	}
	staysInPlace := p.Scalar(view) < 0 && !plan.Rotates(p.Phases, stage, param)
	return staysInPlace && l.Code.Patterns()[param]&analysis.Element != 0 && view.Box().Contains(l.Range)
}

// overwritesOwnNumber reports whether an argument is an array of numbers, of which each index of a launch is sure to store its own.
func overwritesOwnNumber(l *plan.Launch, param int) bool {
	about := &l.Code.IR.Params[param]
	return about.Role == ir.Array && !about.IsAggregate() && l.Range.Rank > 0 && l.Code.Patterns()[param]&analysis.Overwritten != 0
}

// isDisjoint reports whether nothing that a stage writes overlaps another array that it accesses, in any phase.
func isDisjoint(p *plan.Persistent, stage int) bool {
	return !slices.ContainsFunc(p.Phases, func(stages []plan.Stage) bool { return !stages[stage].Disjoint() })
}

// arrayUses is all that some stages do with the array that is an argument of one of them.
type arrayUses struct {
	home schedule.HeldArray // names that argument
	view *plan.View

	params        []heldParam // the arguments that are the very same view
	isWritten     bool
	isOverwritten bool // wherever the range of the home stage reaches, in every pass
	// isReadElsewhere is set if some index may read an element that its thread does not
	// hold, and isReadOtherwise if it may do so through an argument that is not among params.
	isReadElsewhere, isReadOtherwise bool
}

type heldParam struct {
	stage, param int
	holding      schedule.Holding
}

// usesOfArray returns the uses of an argument that [usesOwnElement], and whether threads can
// hold their elements. They cannot if any of some stages may write those in another way.
func usesOfArray(p *plan.Persistent, span stageSpan, homeStage, homeParam int) (uses arrayUses, canHold bool) {
	home := p.Phases[0][homeStage]
	uses = arrayUses{home: schedule.HeldArray{Stage: homeStage, Param: homeParam}, view: home.Args[homeParam].View}
	for i := span.first; i < span.end; i++ {
		stage := p.Phases[0][i]
		for param, a := range stage.Args {
			overlaps := func(stages []plan.Stage) bool { return stages[i].Args[param].View.Overlaps(uses.view) }
			access := stage.Code.Accesses[param]
			if a.View == nil || access == 0 || !slices.ContainsFunc(p.Phases, overlaps) {
				continue
			}
			about := stage.Code.IR.Params[param]
			isSameArray := *a.View == *uses.view && !about.IsAggregate() && about.Rank == a.View.Rank && !plan.Rotates(p.Phases, i, param)
			hasSameIndices := isSameArray && stage.Range == home.Range
			switch {
			case hasSameIndices && usesOwnElement(p, i, param):
				uses.params = append(uses.params, heldParam{i, param, schedule.OwnElement})
				uses.isWritten = uses.isWritten || access&ir.Writes != 0
				uses.isOverwritten = uses.isOverwritten || stage.Code.Patterns()[param]&analysis.Overwritten != 0
				continue
			case access&ir.Writes != 0:
				return uses, false
			case hasSameIndices:
				uses.params = append(uses.params, heldParam{i, param, schedule.LoadsOwnAndOthers})
			case isSameArray:
				uses.params = append(uses.params, heldParam{i, param, schedule.LoadsOthers})
			default:
				uses.isReadOtherwise = true
			}
			uses.isReadElsewhere = true
		}
	}
	return uses, true
}

// hold has the threads of a register loop hold their elements of an array. If the loop repeats, it gives a mirror to one that gains by it.
func (c *compound) hold(loop *schedule.RegisterLoop, uses arrayUses, repeats bool, t *target.Target) {
	const mirrorStep = 1 << 10 // so that one program serves many sizes
	array := uses.home
	mirrorBytes := ceilDiv(uses.view.Len()*uses.view.Elem, mirrorStep) * mirrorStep
	gainsByMirror := repeats && uses.isWritten && uses.isReadElsewhere && !uses.isReadOtherwise
	if gainsByMirror && uses.view.Contiguous() && mirrorBytes <= c.roomForMirrors(t)-loop.MirrorBytes {
		array.IsMirrored = true
		array.MirrorOffset = loop.MirrorBytes
		loop.MirrorBytes += mirrorBytes
	}
	array.IsStoredLater = uses.isOverwritten && (array.IsMirrored || !uses.isReadElsewhere)
	for _, user := range uses.params {
		if user.holding != schedule.LoadsOthers || array.IsMirrored {
			about := &c.stages[user.stage].Params[user.param]
			about.Holding = user.holding
			about.Held = len(loop.Arrays)
		}
	}
	loop.Arrays = append(loop.Arrays, array)
}

// roomForMirrors returns the shared memory that is left beside the loop's state, two copies of each scalar, and the totals of its warps.
func (c *compound) roomForMirrors(t *target.Target) int {
	const stateBytes = 2 * ir.VectorBytes
	room := t.SharedBytes - stateBytes - t.Persistence.MaxFields*schedule.WordBytes*c.loop.Threads/ir.WarpSize
	for _, scalar := range c.loop.Scalars {
		room -= 2 * (scalar.Bytes + ir.VectorBytes)
	}
	return room
}
