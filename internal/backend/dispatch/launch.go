package dispatch

// This file dispatches a single launch.

import (
	"fmt"
	"math"
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/passes"
	"github.com/braid-gpu/braid/internal/compile/schedule"
	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/target"
)

// ForLaunch returns how to run a launch whose range is not empty. It takes the launch's
// profile, and the variants that its kernel has on the target, to which it may add one.
func ForLaunch(l *plan.Launch, profile *Profile, variants *Variants, t *target.Target) (Dispatch, error) {
	reduces := l.Code.Reductions > 0
	g := ownGeometry(l, reduces, t)
	v := variants.choose(tailoredVariant(l, profile, &g, &t.Thresholds), &t.Thresholds)
	if reduces && g.blocks() > math.MaxInt32 {
		return Dispatch{}, fmt.Errorf("%w: kernel %s has too many blocks to combine its reductions", errs.ErrOutOfMemory, l.Code.IR.Name)
	}
	d := Dispatch{
		Key:      Key{Code: l.Code.ID, variant: v},
		Grid:     g.grid,
		Block:    g.block,
		tuning:   &t.Thresholds,
		code:     l.Code,
		geometry: g,
	}
	if reduces && g.blocks() > 1 || g.team.Splits {
		d.ScratchBytes = g.scratchBytes(l.Code)
	}
	return d, nil
}

// A Profile holds all that the dispatch of a launch depends on, apart from the kernel and the target.
// So a back end may reuse a dispatch for a later launch of the same kernel that has an equal
// profile, which takes neither a proof nor an allocation.
type Profile struct {
	facts  ir.Facts
	arrays arrayTraits
	prefix schedule.Prefix
}

// Set makes p the profile of a launch. It reuses the memory that p has.
func (p *Profile) Set(l *plan.Launch) {
	l.SetProofFacts(&p.facts)
	p.arrays = arrayTraitsOf(l)
	p.prefix = prefixOf(l)
}

// Clone returns a copy that a later Set of p leaves alone.
func (p *Profile) Clone() Profile {
	clone := *p
	clone.facts.Args = slices.Clone(p.facts.Args)
	clone.facts.Scalars = slices.Clone(p.facts.Scalars)
	return clone
}

// Equal reports whether two profiles are the same.
func (p *Profile) Equal(q *Profile) bool {
	sameRange := p.facts.Lo == q.facts.Lo && p.facts.Hi == q.facts.Hi && p.facts.Threads == q.facts.Threads
	sameArgs := slices.Equal(p.facts.Args, q.facts.Args) && slices.Equal(p.facts.Scalars, q.facts.Scalars)
	return sameRange && sameArgs && p.prefix == q.prefix && p.arrays == q.arrays
}

// arrayTraits says what the sizes and addresses of a launch's arrays let its program assume.
type arrayTraits struct {
	small           bool         // indices, extents and strides are within ±schedule.SmallLimit
	aligned         bool         // every row starts at a multiple of ir.VectorBytes
	alignedElements bool         // see schedule.Shape
	disjoint        bool         // nothing that the launch writes overlaps another array that it accesses
	twins           passes.Twins // only if it is not disjoint, and may have a team
}

func arrayTraitsOf(l *plan.Launch) arrayTraits {
	largest := 0
	for dim := range l.Range.Rank {
		largest = max(largest, l.Range.Hi[dim], -1-l.Range.Lo[dim])
	}
	if l.Prefix != nil || l.Code.MayHaveTeam() { // whose threads count through all its dimensions at once
		largest = max(largest, l.Range.Size())
	}
	for i, a := range l.Args {
		p := &l.Code.IR.Params[i]
		if p.Role != ir.Array || p.Operands() == 0 {
			continue
		}
		for dim := range p.Rank {
			largest = max(largest, a.View.Extents[dim], a.View.Strides[dim])
		}
	}
	traits := arrayTraits{small: largest <= schedule.SmallLimit, aligned: l.HasAlignedRows(), alignedElements: l.HasAlignedElements(), disjoint: l.Disjoint()}
	if !traits.disjoint && l.Code.MayHaveTeam() {
		traits.twins = l.Twins()
	}
	return traits
}
