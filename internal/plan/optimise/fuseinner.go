package optimise

// This file splits a large launch that recomputes into its inner indices and a rim.
//
// Where kernels clamp or wrap, or a consumer reads beyond its producer's range, each recomputed cell is
// a special case, and shares no load with the next. But only a rim of indices needs that. The rest
// get a kernel in which all offsets are constant, and that takes a fraction of the instructions:
//
//	1 1 1 1 1 1
//	3 0 0 0 0 4       launch 0 has the fitted kernel, and
//	3 0 0 0 0 4       launches 1 to 4 the general one
//	2 2 2 2 2 2
//
// Indices run in no particular order, so that is legal for any launch without a reduction.

import (
	"fmt"
	"slices"

	"github.com/braid-gpu/braid/internal/compile/analysis"
	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/passes"
	"github.com/braid-gpu/braid/internal/plan"
)

// innerLaunch returns the launch for the largest zone of another in which all guards pass, or nil if there is no such zone.
func (o *optimiser) innerLaunch(l *plan.Launch) *plan.Launch {
	demanding := o.trialCode(fmt.Sprint("demanding ", l.Code.ID), func() *plan.Code { return l.Code.WithIR(passes.DemandGuards(l.Code.IR)) })
	if demanding == nil || demanding.General().HasLoops() {
		return nil
	}
	zones := o.zonesOf(&plan.Launch{Code: demanding, Range: l.Range, Args: l.Args, Values: l.Values})
	zones = filtered(zones, func(z analysis.Zone) bool { return z.Unproved == nil })
	if len(zones) == 0 {
		return nil
	}
	zone := largestZone(zones, l.Range.Rank)
	shifts := passes.ShiftsIn(demanding.General(), zone)
	code := o.trialCode(fmt.Sprint("inner ", demanding.ID, shifts), func() *plan.Code {
		return l.Code.WithIR(passes.FitToZone(demanding.General(), shifts))
	})
	if code == nil {
		return nil
	}
	inner := over(l, boxOf(zone, l.Range.Rank))
	inner.Code = code
	return inner
}

// split returns the launches for the inner indices of one and for its rim, or else the launch itself.
func (o *optimiser) split(s plan.Stage) []plan.Stage {
	inner := o.innerLaunch(s.Launch)
	if inner == nil || !o.reserveKernel(kernelKey("inner", []plan.Stage{{Launch: inner}})) {
		return []plan.Stage{s}
	}
	o.report.note(Recomputed, "%v has a launch for %v, where its neighbours need no clamping, wrapping or guards, and others for the rest", stageTitle(s), inner.Range)
	stages := []plan.Stage{{Launch: inner, Site: s.Site}}
	for _, rim := range (plan.BoxSet{s.Range}).Without(inner.Range) {
		stages = append(stages, plan.Stage{Launch: over(s.Launch, rim), Site: s.Site})
	}
	return stages
}

// needsSplit reports whether the part pays only if its launch is split.
func (p placedPart) needsSplit() bool { return p.derived != nil && p.derived.needsSplit }

// canSplit reports whether a launch with some parts could be split.
func (o *optimiser) canSplit(parts []placedPart) bool {
	return !slices.ContainsFunc(parts, func(p placedPart) bool {
		return p.at() != parts[0].at() || p.isAnchored() || p.Code.Reductions > 0 || isLongOrLarge(p.Code) || o.mayFault(p.Launch)
	})
}

// over returns a launch like l, all of whose parts have its range, over some of its indices.
func over(l *plan.Launch, indices plan.Box) *plan.Launch {
	smaller := *l
	smaller.Range = indices
	smaller.Parts = slices.Clone(l.Parts)
	for i, part := range l.Parts {
		smaller.Parts[i].Launch = over(part.Launch, indices)
	}
	return &smaller
}

func boxOf(zone *analysis.Zone, rank int) plan.Box {
	return plan.Box{Rank: rank, Lo: zone.Lo, Hi: zone.Hi}
}

// largestZone returns the first of some zones that has the most indices.
func largestZone(zones []analysis.Zone, rank int) *analysis.Zone {
	largest := &zones[0]
	for i := range zones {
		if boxOf(&zones[i], rank).Size() > boxOf(largest, rank).Size() {
			largest = &zones[i]
		}
	}
	return largest
}

// followsIndex reports whether, in a zone, an operand is the index of one dimension plus an offset that no other index changes.
func followsIndex(operand analysis.Affine, dim int, zone *analysis.Zone) bool {
	var unit [ir.MaxRank]int
	unit[dim] = 1
	for d := range unit {
		if hasOneIndex := zone.Hi[d]-zone.Lo[d] <= 1; !hasOneIndex && operand.Scale[d] != unit[d] {
			return false
		}
	}
	return true
}
