package optimise

// This file finds where the blocks of a persistent loop must wait for each other.
//
// Two stages that conflict need a barrier between them, unless the conflict stays within a block.
// Each stage gets the lowest level that is above those of the stages that it needs a barrier after.
// The stages then run level by level, so that one barrier serves as many pairs as it can:
//
//	b = f(a)      level 0                  b = f(a); d = f(c)
//	a = g(b)      level 1     becomes      (barrier)
//	d = f(c)      level 0                  a = g(b); c = g(d)
//	c = g(d)      level 1                  (barrier)
//
// These are the barriers that the data needs. Whether a stage can fault is known only when it is
// specialised, so the schedule stage may move a barrier up behind such a stage, or add one at the end.

import (
	"cmp"
	"slices"

	"github.com/braid-gpu/braid/internal/plan"
)

// An ordering is what two stages need in order to behave as if one were launched after the other.
type ordering int

const (
	// The stages do not conflict, and may run in either order.
	anyOrder ordering = iota
	// Each block must run the earlier stage first, but need not wait for other blocks.
	inOrder
	// All blocks must end the earlier stage before any starts the later one.
	barrierBetween
)

// placeBarriers orders the stages to need the fewest barriers, and sets Steps and EndBarrier.
// It returns the number of barriers in a pass.
func placeBarriers(p *plan.Persistent) (barriers int) {
	p.Steps = make([]plan.Step, len(p.Phases[0]))
	for i, stage := range p.Phases[0] {
		p.Steps[i].Replicated = mustReplicate(p, stage)
	}
	levels := levelsOf(p)
	p.EndBarrier = needsEndBarrier(p, levels)
	sortByLevel(p, levels)

	barriers = slices.Max(levels)
	if p.EndBarrier {
		barriers++
	}
	return barriers
}

// mustReplicate reports whether every block must run a stage that runs once, because it writes a scalar.
func mustReplicate(p *plan.Persistent, stage plan.Stage) bool {
	return runsOnce(stage.Launch) && writesScalar(p, stage)
}

func writesScalar(p *plan.Persistent, stage plan.Stage) (writes bool) {
	plan.OwnUses(stage.Launch, func(u plan.Use) {
		if u.Writes() && p.Scalar(u.View) >= 0 {
			writes = true
		}
	})
	return writes
}

// levelsOf returns, for each stage, how many barriers must come before it in a pass.
func levelsOf(p *plan.Persistent) []int {
	levels := make([]int, len(p.Steps))
	for later := range levels {
		for earlier := range later {
			switch orderingOf(p, earlier, later, samePass) {
			case inOrder:
				levels[later] = max(levels[later], levels[earlier])
			case barrierBetween:
				levels[later] = max(levels[later], levels[earlier]+1)
			}
		}
	}
	return levels
}

// needsEndBarrier reports whether a barrier must follow the last level of a pass.
func needsEndBarrier(p *plan.Persistent, levels []int) bool {
	lastLevel := slices.Max(levels)
	if lastLevel == 0 {
		return true // every pass needs one, where the blocks learn of faults and agree on when to return
	}
	for last, stage := range p.Phases[0] {
		if levels[last] != lastLevel {
			continue
		}
		if !runsOnce(stage.Launch) && writesScalar(p, stage) {
			return true // its reductions and additions take effect only at a barrier
		}
		for first, level := range levels {
			if level == 0 && orderingOf(p, last, first, nextPass) == barrierBetween {
				return true
			}
		}
	}
	return false
}

// sortByLevel puts the stages of every phase in the order of their levels, with a barrier before each new level.
func sortByLevel(p *plan.Persistent, levels []int) {
	order := make([]int, len(levels))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(levels[a], levels[b]) })
	for i := 1; i < len(order); i++ {
		p.Steps[order[i]].AfterBarrier = levels[order[i]] > levels[order[i-1]]
	}
	p.Steps = reordered(p.Steps, order)
	for phase, stages := range p.Phases {
		p.Phases[phase] = reordered(stages, order)
	}
}

func reordered[T any](items []T, order []int) []T {
	list := make([]T, len(order))
	for i, from := range order {
		list[i] = items[from]
	}
	return list
}

// How many passes the later of two stages is ahead.
const (
	samePass = 0
	nextPass = 1
)

// orderingOf returns the most that two stages need in any phase.
func orderingOf(p *plan.Persistent, earlier, later, passesAhead int) ordering {
	needed := anyOrder
	for phase, stages := range p.Phases {
		laterStages := p.Phases[(phase+passesAhead)%len(p.Phases)]
		plan.OwnUses(stages[earlier].Launch, func(u plan.Use) {
			plan.OwnUses(laterStages[later].Launch, func(v plan.Use) {
				if !conflict(u, v) || needed == barrierBetween {
					return
				}
				if staysWithinBlocks(stageUse{p, earlier, u}, stageUse{p, later, v}) {
					needed = inOrder
				} else {
					needed = barrierBetween
				}
			})
		})
	}
	return needed
}

// A stageUse is a use by the stage of a loop that has some number.
type stageUse struct {
	loop  *plan.Persistent
	stage int
	use   plan.Use
}

// staysWithinBlocks reports whether no block is affected by another's part in two uses that conflict.
func staysWithinBlocks(earlier, later stageUse) bool {
	return earlier.isOfOwnCopy() || earlier.isOnlyByFirstBlock() && later.isOnlyByFirstBlock()
}

func (s stageUse) isOfScalar() bool { return s.loop.Scalar(s.use.View) >= 0 }

func (s stageUse) stageRunsOnce() bool { return runsOnce(s.loop.Phases[0][s.stage].Launch) }

// isOfOwnCopy reports whether the use concerns only each block's own copy of a scalar.
// A reduction or an addition over indices does not, as it needs the results of all the blocks.
func (s stageUse) isOfOwnCopy() bool {
	writesOverIndices := s.use.Writes() && !s.stageRunsOnce()
	return s.isOfScalar() && !writesOverIndices
}

// isOnlyByFirstBlock reports whether the use is of memory, and only the first block makes it. That block does
// all that a launch that runs once stores, and all that it loads unless it is replicated.
func (s stageUse) isOnlyByFirstBlock() bool {
	everyBlockLoads := s.loop.Steps[s.stage].Replicated && s.use.Reads()
	return !s.isOfScalar() && s.stageRunsOnce() && !everyBlockLoads
}
