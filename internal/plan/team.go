package plan

// This file finds the team of threads that runs each index of a launch on a GPU; see package spread.
// That depends on the kernel as it is specialised for the launch; see fit.go.

import (
	"math"
	"math/bits"

	"github.com/braid-gpu/braid/internal/compile/analysis"
	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/passes"
	"github.com/braid-gpu/braid/internal/compile/region"
	"github.com/braid-gpu/braid/internal/compile/spread"
	"github.com/braid-gpu/braid/internal/target"
)

// MayHaveTeam reports whether the kernel has a loop that some launch might deal out.
func (c *Code) MayHaveTeam() bool { return c.Loops && c.hasPlainFor() }

func hasPlainFor(k *ir.Kernel) bool {
	if k.Threaded || k.HasSequentialAtomics() {
		return false
	}
	disjoint := *k // so that a limit in memory counts as fixed
	disjoint.Disjoint = true
	for node := range region.Of(&disjoint).Body.Nodes() {
		if loop, isCounted := node.(*region.For); isCounted && !loop.ExitsEarly {
			return true
		}
	}
	return false
}

// A Placing says what a launch's place in its plan allows its team.
type Placing struct {
	// MaySplit is set if the launch has a grid to itself, whose blocks can share an index.
	MaySplit bool
	// MaxThreads is the most that a block can have.
	MaxThreads int
}

// Team returns the team for the launch, which may be none, and the fit of the kernel that it was chosen for.
func (l *Launch) Team(placing Placing, t *target.Target) (spread.Choice, Fit) {
	if !l.Code.MayHaveTeam() || t.Teams.MaxMembers == 0 {
		return spread.Choice{}, Fit{}
	}
	launch := l.SpreadLaunch(placing)
	fit := l.fit(launch.Facts)
	survey := l.Code.Survey(fit)
	if !survey.HasCandidates() {
		return spread.Choice{}, fit
	}
	return survey.Choose(launch, &t.Teams), fit
}

// SpreadLaunch returns what package spread needs to know of the launch.
func (l *Launch) SpreadLaunch(placing Placing) *spread.Launch {
	launch := &spread.Launch{
		Indices:    l.Range.Size(),
		Aligned:    l.HasAlignedRows(),
		MaySplit:   placing.MaySplit && l.Prefix == nil,
		MaxThreads: placing.MaxThreads,
	}
	l.SetProofFacts(&launch.Facts)
	launch.Facts.PassesOvertake = true
	return launch
}

// fit returns the one that assumes all that holds of the launch, given its facts.
func (l *Launch) fit(facts ir.Facts) Fit {
	fit := Fit{Proof: analysis.Prove(l.Code.IR, facts), Disjoint: l.Disjoint()}
	if !fit.Disjoint {
		fit.Twins = l.Twins()
		fit.Disjoint = fit.Twins != ""
	}
	return fit
}

// Twins says which arguments are the very same array. It returns none unless the launch is disjoint apart from those.
func (l *Launch) Twins() passes.Twins {
	params := l.Code.IR.Params
	areTwins := func(i, j int) bool {
		p, q := &params[i], &params[j]
		sameType := p.Type == q.Type && p.Bytes == q.Bytes && p.Rank == q.Rank
		return p.Role == ir.Array && q.Role == ir.Array && sameType && *l.Args[i].View == *l.Args[j].View
	}
	if len(l.Args) > math.MaxUint8 || !l.isDisjointBut(areTwins) {
		return ""
	}
	twins := make([]byte, len(l.Args))
	for i := range twins {
		for int(twins[i]) < i && !areTwins(int(twins[i]), i) {
			twins[i]++
		}
	}
	return passes.Twins(twins)
}

// HasAlignedRows reports whether every row of the launch's arrays starts at a multiple of [ir.VectorBytes].
func (l *Launch) HasAlignedRows() bool {
	rowBits := 0 // has every bit that is set in the offset of any row
	for i, a := range l.Args {
		p := &l.Code.IR.Params[i]
		if p.Role != ir.Array || p.Operands() == 0 {
			continue
		}
		rowBits |= a.View.Offset
		for dim := range p.Rank - 1 {
			rowBits |= a.View.Strides[dim]
		}
	}
	return rowBits%ir.VectorBytes == 0
}

// HasAlignedElements reports whether every element of the launch's arrays starts at a multiple of the greatest power of two,
// up to [ir.VectorBytes], that divides its size. Only a view of memory that was made for another type can fail that.
func (l *Launch) HasAlignedElements() bool {
	for i, a := range l.Args {
		p := &l.Code.IR.Params[i]
		if p.Role != ir.Array || p.Operands() == 0 {
			continue
		}
		elementBits := a.View.Offset // has every bit that is set in the offset of any row
		for dim := range p.Rank - 1 {
			elementBits |= a.View.Strides[dim]
		}
		if bits.TrailingZeros(uint(elementBits)) < bits.TrailingZeros(uint(p.Size()|ir.VectorBytes)) {
			return false
		}
	}
	return true
}

// StagePlacing returns that of a stage of a persistent loop.
func StagePlacing(needsManyRegisters bool, t *target.Target) Placing {
	if needsManyRegisters {
		return Placing{MaxThreads: t.Shapes.MaxPersistentThreads / 2}
	}
	return Placing{MaxThreads: t.Shapes.MaxPersistentThreads}
}

// OwnGrid returns the placing of a launch that has a grid to itself.
func OwnGrid(t *target.Target) Placing {
	return Placing{MaySplit: true, MaxThreads: t.Teams.MaxThreads}
}
