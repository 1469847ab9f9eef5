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
// A conflict stays within a block if it concerns the block's copy of a scalar, if both stages run in the
// first block alone (oneblock.go), or if they have one range and meet only at their own indices.
//
// These are the barriers that the data needs. Whether a stage can fault is known only when it is
// specialised, so the schedule stage may move a barrier up behind such a stage, or add one at the end.

import (
	"cmp"
	"slices"

	"github.com/braid-gpu/braid/internal/compile/analysis"
	"github.com/braid-gpu/braid/internal/plan"
)

// An ordering is what two stages need in order to behave as if one were launched after the other.
type ordering int

const (
	// The stages do not conflict, and may run in either order.
	anyOrder ordering = iota
	// Each block must run the earlier stage first, but need not wait for other blocks.
	inOrder
	// The same, for two stages that have indices. Nothing else makes a block's threads wait for each other between those.
	blockBarrierBetween
	// All blocks must end the earlier stage before any starts the later one.
	barrierBetween
)

// placeBarriers orders the stages of a plain loop to need the fewest barriers, and sets those in Steps and EndBarrier.
// It returns the number of barriers in a pass.
func placeBarriers(p *plan.Persistent) (barriers int) {
	levels := levelsOf(p, 0, len(p.Steps), nil)
	p.EndBarrier = needsEndBarrier(p, levels)
	sortByLevel(p, 0, levels)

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

// needsCompleting reports whether a stage has reductions or additions, which take effect only at a barrier.
func needsCompleting(p *plan.Persistent, stage plan.Stage) bool {
	return !runsOnce(stage.Launch) && writesScalar(p, stage)
}

// levelsOf returns, for each of the stages from first to end, how many barriers must come between first and it.
// Pending holds any stages that may have run before those, with no barrier since.
func levelsOf(p *plan.Persistent, first, end int, pending []int) []int {
	levels := make([]int, end-first)
	for later := range levels {
		if needBarrier(p, pending, []int{first + later}) {
			levels[later] = 1
		}
		for earlier := range later {
			switch orderingOf(p, first+earlier, first+later, samePass) {
			case inOrder, blockBarrierBetween:
				levels[later] = max(levels[later], levels[earlier])
			case barrierBetween:
				levels[later] = max(levels[later], levels[earlier]+1)
			}
		}
	}
	return levels
}

// needBarrier reports whether any of some later stages must wait at a barrier for any of some earlier ones.
func needBarrier(p *plan.Persistent, earlier, later []int) bool {
	for _, e := range earlier {
		if slices.ContainsFunc(later, func(l int) bool { return orderingOf(p, e, l, samePass) == barrierBetween }) {
			return true
		}
	}
	return false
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
		if needsCompleting(p, stage) {
			return true
		}
		for first, level := range levels {
			if level == 0 && orderingOf(p, last, first, nextPass) == barrierBetween {
				return true
			}
		}
	}
	return false
}

// sortByLevel puts the stages from first on in the order of their levels, in every phase. It
// sets a barrier before each new level, and the barriers of blocks within each.
func sortByLevel(p *plan.Persistent, first int, levels []int) {
	order := make([]int, len(levels))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(levels[a], levels[b]) })
	level := 0
	for _, i := range order {
		p.Steps[first+i].AfterBarrier = levels[i] > level
		level = levels[i]
	}
	reorder(p.Steps[first:], order)
	for _, stages := range p.Phases {
		reorder(stages[first:], order)
	}
	placeBlockBarriers(p, first, first+len(levels))
}

// reorder moves the first items of a list. The order gives the old position for each new one.
func reorder[T any](items []T, order []int) {
	old := slices.Clone(items[:len(order)])
	for i, from := range order {
		items[i] = old[from]
	}
}

// placeBlockBarriers sets AfterBlockBarrier for the stages from first to end, which are in their final order.
func placeBlockBarriers(p *plan.Persistent, first, end int) {
	since := first // the first stage after the latest barrier of either kind
	for later := first; later < end; later++ {
		if p.Steps[later].AfterBarrier {
			since = later
		}
		for earlier := since; earlier < later; earlier++ {
			if orderingOf(p, earlier, later, samePass) == blockBarrierBetween {
				p.Steps[later].AfterBlockBarrier = true
				since = later
				break
			}
		}
	}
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
				if needed != barrierBetween && conflict(u, v) {
					needed = max(needed, orderingOfConflict(stageUse{p, earlier, u}, stageUse{p, later, v}))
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

// orderingOfConflict returns what two uses that conflict need.
func orderingOfConflict(earlier, later stageUse) ordering {
	bothInFirstBlock := earlier.isOnlyByFirstBlock() && later.isOnlyByFirstBlock()
	switch {
	case earlier.isOfOwnCopy():
		return inOrder
	case bothInFirstBlock && (earlier.stageRunsOnce() || later.stageRunsOnce()):
		return inOrder
	case bothInFirstBlock, meetInOneTile(earlier, later):
		return blockBarrierBetween
	}
	return barrierBetween
}

// meetInOneTile reports whether each element that two uses share is used by the same block in both.
func meetInOneTile(a, b stageUse) bool {
	haveSameTiles := a.step().HasPlainTiles && b.step().HasPlainTiles && a.launch().Range == b.launch().Range
	return haveSameTiles && !a.isOfScalar() && *a.use.View == *b.use.View && a.use.Pattern()&b.use.Pattern()&analysis.Own != 0
}

func (s stageUse) step() plan.Step { return s.loop.Steps[s.stage] }

func (s stageUse) launch() *plan.Launch { return s.loop.Phases[0][s.stage].Launch }

func (s stageUse) isOfScalar() bool { return s.loop.Scalar(s.use.View) >= 0 }

func (s stageUse) stageRunsOnce() bool { return runsOnce(s.launch()) }

// isOfOwnCopy reports whether the use concerns only each block's own copy of a scalar.
// A reduction or an addition over indices does not, as it needs the results of all the blocks.
func (s stageUse) isOfOwnCopy() bool {
	writesOverIndices := s.use.Writes() && !s.stageRunsOnce()
	return s.isOfScalar() && !writesOverIndices
}

// isOnlyByFirstBlock reports whether the use is of memory, and only the first block makes it. That block does
// all that a launch that runs once stores, and all that it loads unless it is replicated.
func (s stageUse) isOnlyByFirstBlock() bool {
	everyBlockLoads := s.step().Replicated && s.use.Reads()
	return !s.isOfScalar() && (s.step().InFirstBlock || s.stageRunsOnce() && !everyBlockLoads)
}
