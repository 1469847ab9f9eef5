package optimise

// This file finds where the blocks of a nest must wait for each other.
//
// Within a segment that works as in barriers.go. Between segments it follows the stages that are
// pending: those that may have run, on some way to here, since the latest barrier. A stage that
// conflicts with one of them gets a barrier before it, so a case that is not taken costs none.
//
// A loop is different, as a barrier at the start of its body would be paid in every pass. So the body is
// placed as if nothing were pending, which shows its exposed stages: those that may run before its first barrier.
//
//	p = r                                  p = r; (barrier)          p is pending, and A·p is exposed
//	do {                                   do {
//	    q = A·p; …; p = r + βp      ▶          q = A·p; …; p = r + βp; (barrier)      likewise
//	} while again                          } while again
//	x += delta                             x += delta
//
// Blocks also need barriers to agree on when to return, and to learn of faults. So each pass
// of a loop has at least one, unless the loop is quiet: counted, brief, and all in the first block.

import (
	"slices"

	"github.com/braid-gpu/braid/internal/plan"
)

// A stretch is what is known at some point of a nest, for all the ways to there from a start.
type stretch struct {
	// pending holds the stages that may have run since the latest barrier.
	pending []int
	// exposed holds the stages that may have run before the first barrier.
	exposed []int
	// isOpen is set if some way has had no barrier.
	isOpen bool
}

// joined returns what is known where the ways of two stretches with one start come together.
func joined(a, b stretch) stretch {
	return stretch{pending: union(a.pending, b.pending), exposed: union(a.exposed, b.exposed), isOpen: a.isOpen || b.isOpen}
}

func union(a, b []int) []int { return plan.SortedSet(slices.Concat(a, b)) }

// meet notes a barrier.
func (s *stretch) meet() {
	s.pending = nil
	s.isOpen = false
}

// A barrierPlacer places the barriers of one nest.
type barrierPlacer struct {
	loop           *plan.Persistent
	maxQuietStages int
}

// placeNestBarriers orders the stages of each segment to need the fewest barriers, and sets those in Steps and in the segments.
func (o *optimiser) placeNestBarriers(p *plan.Persistent, n *nest) {
	barrierPlacer{p, o.target.Nests.MaxQuietStages}.placeInBody(n.root, stretch{})
}

// placeInBody takes what is known at the start of a body, and returns what is known at its end.
func (b barrierPlacer) placeInBody(body *nestBody, at stretch) stretch {
	for i, segment := range body.segments {
		at = b.placeInSegment(segment, at)
		if i == len(body.controls) {
			break
		}
		if control := body.controls[i]; control.loop != nil {
			at = b.placeInLoop(control, segment, at)
		} else {
			at = b.placeInBranch(control, at)
		}
	}
	return at
}

func (b barrierPlacer) placeInSegment(segment *nestSegment, at stretch) stretch {
	p := b.loop
	levels := levelsOf(p, segment.first, segment.end, at.pending)
	if segment.steering != nil { // it stays last, so that a fault finds the count of passes as it was
		levels[len(levels)-1] = slices.Max(levels)
	}
	sortByLevel(p, segment.first, levels)

	hasResults := false // for the next barrier to complete
	for i := segment.first; i < segment.end; i++ {
		if p.Steps[i].AfterBarrier {
			at.meet()
			hasResults = false
		}
		at.pending = append(slices.Clip(at.pending), i)
		if at.isOpen {
			at.exposed = append(slices.Clip(at.exposed), i)
		}
		hasResults = hasResults || needsCompleting(p, p.Phases[0][i])
	}
	if hasResults {
		segment.endBarrier = true
		at.meet()
	}
	return at
}

func (b barrierPlacer) placeInBranch(branch *nestControl, at stretch) (end stretch) {
	if branch.maySkip {
		end = at
	}
	for _, body := range branch.bodies {
		end = joined(end, b.placeInBody(body, at))
	}
	return end
}

// placeInLoop may also put a barrier at the end of the segment before the loop.
func (b barrierPlacer) placeInLoop(loop *nestControl, before *nestSegment, at stretch) stretch {
	phases := make([]stretch, len(loop.bodies))
	for i, body := range loop.bodies {
		phases[i] = b.placeInBody(body, stretch{isOpen: true})
	}
	isQuiet := b.quietStages(loop) <= b.maxQuietStages
	for i, body := range loop.bodies {
		body.last().endsLongPass = !isQuiet
		lacksBarrier := !isQuiet && phases[i].isOpen
		if lacksBarrier || needBarrier(b.loop, phases[i].pending, exposedFrom(phases, i+1)) {
			body.last().endBarrier = true
			phases[i].meet()
		}
	}

	exposed := exposedFrom(phases, 0)
	if needBarrier(b.loop, at.pending, exposed) {
		before.endBarrier = true
		at.meet()
	}
	if at.isOpen {
		at.exposed = union(at.exposed, exposed)
	}
	if !loop.maySkip && !phases[0].isOpen {
		at.meet()
	}
	for _, phase := range phases {
		at.pending = union(at.pending, phase.pending)
	}
	return at
}

// exposedFrom returns the stages that may run before any barrier, from the start of one of a loop's phases on.
func exposedFrom(phases []stretch, first int) (exposed []int) {
	for i := range phases {
		phase := phases[(first+i)%len(phases)]
		exposed = append(exposed, phase.exposed...)
		if !phase.isOpen {
			break
		}
	}
	return exposed
}

// quietStages returns the most stages that a loop or a branch runs in all, if it is quiet. Otherwise it returns more than that allows.
func (b barrierPlacer) quietStages(control *nestControl) int {
	tooMany := b.maxQuietStages + 1
	most := 0
	for _, body := range control.bodies {
		stages := 0
		for _, segment := range body.segments {
			if !b.isQuiet(segment) {
				return tooMany
			}
			stages += segment.end - segment.first
		}
		for _, inner := range body.controls {
			stages += b.quietStages(inner)
		}
		most = max(most, stages)
	}
	switch {
	case control.loop == nil:
		return most
	case control.loop.Cond != nil:
		return tooMany
	}
	return min(min(control.loop.Count, tooMany)*most, tooMany)
}

// isQuiet reports whether the stages of a segment are brief, and give no block but the first any indices.
func (b barrierPlacer) isQuiet(segment *nestSegment) bool {
	for i := segment.first; i < segment.end; i++ {
		stage := b.loop.Phases[0][i]
		if stage.Code.Loops || !runsOnce(stage.Launch) && !b.loop.Steps[i].InFirstBlock {
			return false
		}
	}
	return true
}

// barriers returns how many there are in a pass of a loop, outside its inner loops and branches.
func (c *nestControl) barriers(p *plan.Persistent) (count int) {
	for _, segment := range c.bodies[0].segments {
		for _, step := range p.Steps[segment.first:segment.end] {
			if step.AfterBarrier {
				count++
			}
		}
		if segment.endBarrier {
			count++
		}
	}
	return count
}
