package plan

// This file refuses a launch whose own indices are sure to race, such as
//
//	dst[i] = 2 * src[i]      where dst is x[1:] and src is x
//
// Every op of a kernel comes here as it is made. Most need only a comparison of their arguments' buffers: a race
// takes an array that is stored to, and that either overlaps another or is used at other indices than the kernel's own.

import (
	"fmt"
	"slices"

	"github.com/braid-gpu/braid/internal/compile/analysis"
	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/region"
	"github.com/braid-gpu/braid/internal/errs"
)

// A storedParam is an array that a kernel stores to without an atomic.
type storedParam struct {
	param      int
	keepsApart bool // no two indices use the same element through it
}

// storedParamsOf returns those of a kernel whose races can be certain. Threads may meet at barriers,
// sync/atomic may order indices, and even a lock of relaxed atomics does on a CPU.
func storedParamsOf(c *Code) (stored []storedParam) {
	if c.IR.Threaded || c.IR.Rank == 0 || c.Sequential {
		return nil
	}
	for param, p := range c.IR.Params {
		if p.Role != ir.Array || c.Accesses[param]&ir.Writes == 0 {
			continue
		}
		if stores, keepsApart := analysis.PlainUse(c.IR, param); stores {
			stored = append(stored, storedParam{param, keepsApart})
		}
	}
	mayLock := stored != nil && c.Loops && c.IR.Count(ir.Atomic) > 0 && len(region.Of(c.IR).Spins()) > 0
	if mayLock {
		return nil
	}
	return stored
}

// CheckIndices returns a [*errs.Race] if two indices of a new launch are sure to race, and otherwise nil.
// A launch whose arguments overlap is always searched. Any other is only while its kernel has some allowance; see launchcache.go.
func (l *Launch) CheckIndices() error {
	strays, overlaps := l.waysToRace()
	if !strays && !overlaps || l.Prefix != nil || l.Range.Size() < 2 {
		return nil
	}
	var buffer [usualKeyBytes]byte
	key := l.appendZonesKey(buffer[:0])
	for param, a := range l.Args {
		if a.View != nil {
			at := l.placementOf(param)
			key = appendInts(appendInts(key, at.Memory, at.Offset), at.Strides[:l.Code.IR.Params[param].Rank]...)
		}
	}
	race := l.Code.surveyed().races.get(key, !overlaps, l.findRace)
	if race == nil {
		return nil
	}
	return l.describeRace(race)
}

// waysToRace reports whether two indices may use one element through an argument
// that is stored to, and whether they may through that and another that overlaps it.
func (l *Launch) waysToRace() (strays, overlaps bool) {
	for _, stored := range l.Code.stored {
		strays = strays || !stored.keepsApart
		v := l.Args[stored.param].View
		for param := range l.Args {
			other := l.Args[param].View
			if other != nil && other.Buffer == v.Buffer && param != stored.param && v.Overlaps(other) && !l.usesInStep(stored.param, param) {
				return strays, true
			}
		}
	}
	return strays, false
}

// usesInStep reports whether two arguments are the same view, and the kernel uses both only at its own indices.
func (l *Launch) usesInStep(first, second int) bool {
	patterns := l.Code.Patterns()
	return *l.Args[first].View == *l.Args[second].View && patterns[first]&patterns[second]&analysis.Own != 0
}

// placementOf places an argument by the first one that lies in the same buffer, so that launches on other arrays and other tiles share an answer.
func (l *Launch) placementOf(param int) analysis.Placement {
	v := l.Args[param].View
	first := slices.IndexFunc(l.Args, func(a Arg) bool { return a.View != nil && a.View.Buffer == v.Buffer })
	return analysis.Placement{Memory: first, Offset: v.Offset - l.Args[first].View.Offset, Strides: v.Strides}
}

func (l *Launch) findRace() (race *analysis.Race, steps int) {
	placements := make([]analysis.Placement, len(l.Args))
	for param, a := range l.Args {
		if a.View != nil {
			placements[param] = l.placementOf(param)
		}
	}
	code, facts := l.Code.surveyed(), l.Facts(nil)
	zones, zoneSteps := code.zones(facts)
	race, searchSteps := analysis.FindRace(code.kernel, facts, zones, placements)
	if race != nil {
		return race, 0 // the launch will not run, so it is not slowed
	}
	const searchStepsPerStep = 4
	return nil, zoneSteps + searchSteps/searchStepsPerStep
}

func (l *Launch) describeRace(race *analysis.Race) *errs.Race {
	k := l.Code.IR
	describe := func(a analysis.RacingAccess) errs.IndexAccess {
		array := k.Params[a.Instr.Param]
		return errs.IndexAccess{
			Index: slices.Clone(a.Index[:k.Rank]), Argument: array.Name, Element: slices.Clone(a.Element[:array.Rank]),
			File: a.Instr.Pos.File, Line: a.Instr.Pos.Line, Writes: a.Instr.Op == ir.Store,
		}
	}
	buffer := l.Args[race[0].Instr.Param].View.Buffer
	return &errs.Race{Kernel: k.Name, First: describe(race[0]), Second: describe(race[1]), Memory: fmt.Sprint(buffer)}
}
