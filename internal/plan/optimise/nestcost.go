package optimise

// This file says whether a legal nest is worth it.
//
// A nest saves a few microseconds for each launch, and tens for each time that an inner loop starts. But all its
// stages share one grid and one choice of scalars. So a loop stays as separate kernels if
//
//   - its stages are so large that launching hardly counts, or one would be slow in the others' blocks ([optimiser.checkNestGains]); or
//   - a long inner loop would be faster as a kernel of its own ([optimiser.checkInnerLoopsKeepSpeed]).

import (
	"errors"
	"fmt"
	"slices"

	"github.com/braid-gpu/braid/internal/plan"
)

// checkNestGains returns an error if the launches of a nest would be slower as its stages.
func (o *optimiser) checkNestGains(n *nest) error {
	var indices float64 // which cannot overflow
	launches := 0
	for _, s := range n.stages {
		if !runsOnce(s.Launch) && s.Prefix == nil {
			indices += float64(s.Range.Size())
			launches++
		}
	}
	if most := o.target.Nests.MaxMeanIndices; indices > float64(launches*most) {
		return fmt.Errorf("they have more than %d indices on average, so launching them costs little", most)
	}
	return o.checkStagesGain(n.stages)
}

// checkInnerLoopsKeepSpeed returns an error if a long inner loop would be faster by itself than in a nest whose blocks have been assigned.
func (o *optimiser) checkInnerLoopsKeepSpeed(n *nest, p *plan.Persistent) error {
	for _, loop := range n.loops[1:] {
		if !loop.isLong || len(loop.bodies[0].controls) > 0 {
			continue
		}
		if err := o.checkLoopKeepsSpeed(loop, n, p); err != nil {
			return fmt.Errorf("the loop at %v is faster as a kernel of its own, where %w", loop.site, err)
		}
	}
	return nil
}

// checkLoopKeepsSpeed returns what an innermost loop has by itself, and would lose in a nest.
func (o *optimiser) checkLoopKeepsSpeed(loop *nestControl, n *nest, p *plan.Persistent) error {
	stages := n.stages[loop.first:loop.end]
	for _, s := range stages {
		if o.gainsByReversing(s.Launch) {
			return fmt.Errorf("%v can sweep its large arrays forwards and backwards in turn", stageTitle(s))
		}
	}
	most := o.target.Nests.MaxQuietStages
	hasManySmallPasses := min(loop.loop.Count, most)*len(stages) > most && o.suitOneBlock(stages, loop.rotates())
	// In a nest of one block, only a loop that has one phase keeps its data in registers from pass to pass.
	if hasManySmallPasses && (!p.InOneBlock || loop.rotates()) {
		return errors.New("its many small passes can keep their data in registers")
	}
	if p.InOneBlock { // where a scalar in memory costs little
		return nil
	}
	alone := &plan.Persistent{Phases: [][]plan.Stage{stages}}
	written := alone.Written()
	for _, v := range o.chooseScalars(alone.Phases, alone.Phases, n.unfinished) {
		if p.Scalar(v) < 0 && slices.ContainsFunc(written, v.Overlaps) {
			return fmt.Errorf("each block can keep a copy of %s", o.report.name(v.Buffer))
		}
	}
	return nil
}
