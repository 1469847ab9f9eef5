package optimise

// This file finds where the blocks of a persistent loop must wait for each other.

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/plan"
)

// A hazard is what must come between two stages.
type hazard int

const (
	none hazard = iota
	order
	barrier
)

// A scheduler knows the stages of a persistent loop by phase and number.
type scheduler struct{ *plan.Persistent }

// schedule orders the stages to need the fewest barriers, sets the steps, and counts the barriers.
func schedule(p *plan.Persistent) (barriers int, err error) {
	s, stages := scheduler{p}, p.Phases[0]
	p.Steps = make([]plan.Step, len(stages))
	for i, stage := range stages {
		if p.Steps[i].Replicated, err = s.replicated(stage); err != nil {
			return 0, err
		}
	}
	levels, sequence := make([]int, len(stages)), make([]int, len(stages))
	for later := range stages {
		for earlier := range later {
			switch s.between(earlier, later, 0) {
			case order:
				levels[later] = max(levels[later], levels[earlier])
			case barrier:
				levels[later] = max(levels[later], levels[earlier]+1)
			}
		}
		sequence[later], barriers = later, max(barriers, levels[later])
	}
	p.EndBarrier = barriers == 0
	for i, stage := range stages {
		for first := 0; levels[i] == barriers && first < len(stages); first++ {
			p.EndBarrier = p.EndBarrier || stage.Range.Rank > 0 && stage.Code.Reductions > 0 || levels[first] == 0 && s.between(i, first, 1) == barrier
		}
	}
	slices.SortStableFunc(sequence, func(a, b int) int { return cmp.Compare(levels[a], levels[b]) })
	for i := 1; i < len(sequence); i++ {
		p.Steps[sequence[i]].AfterBarrier = levels[sequence[i]] > levels[sequence[i-1]]
	}
	p.Steps = picked(p.Steps, sequence)
	for phase := range p.Phases {
		p.Phases[phase] = picked(p.Phases[phase], sequence)
	}
	if p.EndBarrier {
		barriers++
	}
	return barriers, nil
}

func picked[T any](from []T, order []int) (list []T) {
	for _, i := range order {
		list = append(list, from[i])
	}
	return list
}

// replicated reports whether every block must run a stage, as it runs once and writes a scalar.
// It returns an error for a reduction into memory, which no barrier could complete.
func (s scheduler) replicated(stage plan.Stage) (must bool, err error) {
	plan.OwnUses(stage.Launch, func(u plan.Use) {
		switch {
		case s.Scalar(u.View) >= 0:
			must = must || stage.Range.Rank == 0 && u.Access&ir.Writes != 0
		case u.Reduces:
			err = fmt.Errorf("argument %s of %s is a reduction, and the blocks cannot each keep a copy of its target; "+
				"give it an array of its own, which other kernels only read, through a pointer", u.Param(), u.Kernel())
		}
	})
	return must, err
}

// between returns the hazard of two stages, when the later is some passes ahead.
func (s scheduler) between(earlier, later, passes int) (h hazard) {
	for phase, stages := range s.Phases {
		laterStages := s.Phases[(phase+passes)%len(s.Phases)]
		plan.OwnUses(stages[earlier].Launch, func(u plan.Use) {
			plan.OwnUses(laterStages[later].Launch, func(v plan.Use) {
				switch {
				case !conflict(u, v):
				case s.staysInEachBlock(earlier, u), s.staysInFirstBlock(earlier, u) && s.staysInFirstBlock(later, v):
					h = max(h, order)
				default:
					h = barrier
				}
			})
		})
	}
	return h
}

// conflict reports whether two uses may access the same memory, and at least one writes it.
func conflict(u, v plan.Use) bool {
	return u.Access != 0 && v.Access != 0 && (u.Access|v.Access)&ir.Writes != 0 && u.View.Overlaps(v.View)
}

func (s scheduler) runsOnce(stage int) bool { return s.Phases[0][stage].Range.Rank == 0 }

// staysInEachBlock reports whether a use concerns only each block's own copy of a scalar.
// A reduction over indices does not, as it needs the results of all the blocks.
func (s scheduler) staysInEachBlock(stage int, u plan.Use) bool {
	return s.Scalar(u.View) >= 0 && (s.runsOnce(stage) || !u.Reduces)
}

// staysInFirstBlock reports whether only the first block makes a use of memory. That block does
// all that a launch that runs once stores, and all that it loads unless it is replicated.
func (s scheduler) staysInFirstBlock(stage int, u plan.Use) bool {
	return s.Scalar(u.View) < 0 && s.runsOnce(stage) && (u.Access == ir.Writes || !s.Steps[stage].Replicated)
}
