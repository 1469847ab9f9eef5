package dispatch

// This file decides which compiled form of a kernel a launch runs.
//
// The more a program may assume of its launches, the faster it is, but each set of assumptions
// must be compiled. So the first few launches that differ get a variant that is tailored to them.
// A later one takes any variant that can run it, and failing that gets one that assumes as little as
// its geometry allows. That bounds the variants of a kernel, whatever sizes it is launched with.
//
// A launch with teams always gets its own variant. The order of its sums follows from that, and must not depend on earlier launches.
// So does one whose loops are tiled, since the tiles need its proof.

import (
	"slices"
	"sync"

	"github.com/braid-gpu/braid/internal/compile/analysis"
	"github.com/braid-gpu/braid/internal/compile/product"
	"github.com/braid-gpu/braid/internal/compile/schedule"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/target"
)

// A variant is all that a program assumes of the launches of its kernel.
// It holds classes of launches, never sizes or values.
type variant struct {
	shape schedule.Shape
	plan.Fit
}

// tailoredVariant returns the variant that assumes all that holds of a launch.
func tailoredVariant(l *plan.Launch, profile *Profile, g *geometry, tuning *target.Thresholds) variant {
	fit := g.team.fit
	if !g.team.Exists() {
		fit = plan.Fit{Proof: analysis.Prove(l.Code.IR, profile.facts), Disjoint: profile.arrays.disjoint}
	}
	return variant{
		shape: schedule.Shape{
			Team:               g.team.Team,
			Batch:              g.batch,
			Threads:            ThreadLimit(g.threads(), tuning),
			WholeWarps:         schedule.HasWholeWarps(l.Code.IR, g.threads()),
			Loops:              g.loops,
			FullRegisterBudget: g.fullRegisterBudget,
			Small:              profile.arrays.small && g.tiles <= schedule.SmallLimit,
			Aligned:            profile.arrays.aligned,
			AlignedElements:    profile.arrays.alignedElements,
			Prefix:             profile.prefix,
			Product:            g.tiling,
			Private:            g.private.shape,
		},
		Fit: fit,
	}
}

// generalised returns the variant that has the batch, the threads and the prefix of v, and assumes no more than those need.
func (v variant) generalised() variant {
	return variant{shape: schedule.Shape{
		Batch:           v.shape.Batch,
		Threads:         v.shape.Threads,
		WholeWarps:      v.shape.WholeWarps,
		Loops:           true,
		Aligned:         v.shape.Batch.Vector > 1,
		AlignedElements: v.shape.AlignedElements,
		Prefix:          v.shape.Prefix,
		Private:         v.shape.Private,
	}}
}

// canRun reports whether the program of v is right for a launch whose tailored variant is given.
func (v variant) canRun(launch variant) bool {
	implies := func(p, q bool) bool { return !p || q }
	sameThreads := v.shape.Batch == launch.shape.Batch && v.shape.Threads == launch.shape.Threads && v.shape.WholeWarps == launch.shape.WholeWarps
	coversTiles := implies(launch.shape.Loops, v.shape.Loops) && v.shape.Prefix == launch.shape.Prefix
	arraysFit := implies(v.shape.Small, launch.shape.Small) &&
		implies(v.shape.Aligned, launch.shape.Aligned) &&
		implies(v.shape.AlignedElements, launch.shape.AlignedElements) &&
		implies(v.Disjoint, launch.Disjoint)
	sameTotals := v.shape.Private == launch.shape.Private
	return sameThreads && sameTotals && coversTiles && arraysFit && launch.Proof.Implies(v.Proof)
}

// Variants holds those that one kernel has on one device. The zero value has none.
// Many goroutines may use it at once.
type Variants struct {
	mu     sync.Mutex
	chosen []variant
}

// choose returns the variant to run a launch with, given the one that is tailored to it.
func (vs *Variants) choose(tailored variant, tuning *target.Thresholds) variant {
	if tailored.shape.Team.Exists() || tailored.shape.Product != (product.Tiling{}) {
		return tailored
	}
	vs.mu.Lock()
	defer vs.mu.Unlock()
	if slices.Contains(vs.chosen, tailored) {
		return tailored
	}
	if len(vs.chosen) < tuning.Shapes.MaxTailored {
		vs.chosen = append(vs.chosen, tailored)
		return tailored
	}
	for _, v := range vs.chosen {
		if v.canRun(tailored) {
			return v
		}
	}
	general := tailored.generalised()
	vs.chosen = append(vs.chosen, general)
	return general
}
