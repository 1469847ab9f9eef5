package plan

// This file holds the tasks that the optimiser makes for a back end that has the capability.
// Each is several launches that become one kernel.

import (
	"slices"

	"github.com/braid-gpu/braid/internal/compile/analysis"
	"github.com/braid-gpu/braid/internal/errs"
)

// A Stage is a launch within another task.
type Stage struct {
	*Launch
	Site errs.Site
}

// SiteOf returns the site of a part of the launch, which need not be fused.
func (s Stage) SiteOf(part int) errs.Site {
	if s.Parts == nil {
		return s.Site
	}
	return s.Parts[part].Site
}

// A Folded is a launch that has indices, one that runs once, or both in that order.
// If it alone ends the body of a loop, it may also decide on the next pass.
type Folded struct{ Stages []Stage }

// A Persistent is the body of a loop, and runs one pass of it or more: it goes on
// while Cond is true, for as long as it likes.
//
// Blocks of threads share the indices of each stage. They wait for each other only
// at barriers, where the reductions before take effect. Each block has its own copy
// of the Scalars, which only reductions, replicated stages and atomic additions write.
// Those additions, like reductions, take effect at the next barrier.
type Persistent struct {
	// Phases holds the stages for each value of Phase. They differ only in their buffers.
	Phases [][]Stage
	// Steps says how each stage runs.
	Steps []Step
	// EndBarrier is set if a barrier follows the last stage. If not, one precedes some stage.
	EndBarrier bool
	// NeedsManyRegisters is set if some stage could need more registers than a thread of a full block has.
	NeedsManyRegisters bool
	// InOneBlock is set if the grid has only one block, whose threads take the indices of each stage in turns.
	InOneBlock bool

	// Scalars is the elements that each block keeps a copy of.
	Scalars []*View
	// Cond, Passes and Phase are positions in Scalars: of a bool, and of two int64s that a stage advances.
	Cond, Passes, Phase int

	// Nest is nil if the stages run in order, pass after pass. Otherwise it says which run when. There
	// is then one phase, Cond is true until the nest has ended, and EndBarrier, Passes and Phase mean nothing.
	Nest *Nest
}

// A Step says how a stage of a Persistent runs.
type Step struct {
	// AfterBarrier is set if all blocks must end the stages before this one first.
	AfterBarrier bool
	// AfterBlockBarrier is set if all the threads of each block must, but blocks need not wait for each other.
	AfterBlockBarrier bool
	// A launch that runs once does so in the first block, unless it is replicated. Then
	// every block runs it, but only the first stores to arrays other than the scalars.
	Replicated bool
	// InFirstBlock is set for a launch whose indices all run in the first block.
	InFirstBlock bool
	// HasPlainTiles is set if the range alone must decide which block runs an index. So
	// a block has the same indices in two such stages that have one range.
	HasPlainTiles bool
}

// AccessedBytes returns the size of all the views that a launch uses.
func (l *Launch) AccessedBytes() int {
	bytes := 0
	OwnUses(l, func(u Use) { bytes += u.View.Len() * u.View.Elem })
	return bytes
}

// Scalar returns which of the scalars a view is, or −1.
func (p *Persistent) Scalar(v *View) int {
	if v == nil {
		return -1
	}
	return slices.IndexFunc(p.Scalars, v.SameElement)
}

// Adds reports whether the indices of a stage add atomically to one of the scalars through an argument.
func (p *Persistent) Adds(stage *Launch, param int) bool {
	return stage.Range.Rank > 0 && p.Scalar(stage.Args[param].View) >= 0 && analysis.OnlyAdds(stage.Code.IR, param)
}

// Written returns the views that any stage writes, in any phase. It looks at
// the stages alone, since the optimiser asks before it has chosen Cond.
func (p *Persistent) Written() (views []*View) {
	for _, stage := range stagesOf(p) {
		OwnUses(stage.Launch, func(u Use) {
			if u.Writes() {
				views = append(views, u.View)
			}
		})
	}
	return views
}

// Rotates reports whether the buffer of a stage's argument or count depends on the phase.
func Rotates(phases [][]Stage, stage, param int) bool {
	first := phases[0][stage].ViewOf(param)
	if first == nil {
		return false
	}
	for _, stages := range phases[1:] {
		if stages[stage].ViewOf(param).Buffer != first.Buffer {
			return true
		}
	}
	return false
}

// DifferOnlyInBuffers reports whether two lists of stages could be phases of one [Persistent],
// which takes all but the addresses of its arrays from the first.
func DifferOnlyInBuffers(first, second []Stage) bool {
	sameArg := func(a, b Arg) bool { return a.Bits == b.Bits && liesAlike(a.View, b.View) }
	return slices.EqualFunc(first, second, func(a, b Stage) bool {
		sameArgs := slices.EqualFunc(a.Args, b.Args, sameArg) && slices.Equal(a.Values, b.Values)
		return a.Code == b.Code && a.Range == b.Range && sameArgs && countAlike(a.Prefix, b.Prefix)
	})
}

// liesAlike reports whether two views are both nil, or differ only in their buffers.
func liesAlike(v, w *View) bool {
	if v == nil || w == nil {
		return v == w
	}
	return *v.On(w.Buffer) == *w
}

// countAlike reports whether two prefixes are both nil, or differ only in the buffers of their counts.
func countAlike(p, q *Prefix) bool {
	if p == nil || q == nil {
		return p == q
	}
	return liesAlike(p.Count, q.Count) && *p.withCount(q.Count) == *q
}

func (*Folded) isTask()     {}
func (*Persistent) isTask() {}
