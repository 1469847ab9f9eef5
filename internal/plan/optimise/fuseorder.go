package optimise

// This file says which accesses forbid fusing two kernels.
//
// As written, every index of the earlier kernel ends before any index of the later one starts.
// Once they are fused, that holds only for each index by itself. So where one writes what the
// other uses, each element must concern just one index. Here it does not, as index 1 may read b[2]
// before index 2 has written it:
//
//	for i: b[i] = a[i]
//	for i: c[i] = b[i+1]
//
// Most kernels simply use their own elements. For the others, fusemeet.go works it out from their footprints.
// The count of a prefix is read by all indices, so no kernel is fused after one that changes it.

import (
	"slices"

	"github.com/braid-gpu/braid/internal/compile/analysis"
	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/target"
)

// plainlyKeepsOrder reports whether the kinds of two uses show that they would
// still take effect in order, if their kernels, of some rank, were fused index by index.
func plainlyKeepsOrder(earlier, later plan.Use, rank int) bool {
	switch {
	case !conflict(earlier, later):
		return true
	case earlier.Reduces || later.Reduces:
		// A reduction is stored after all else, which is in order only for a use that reads the old value.
		return !earlier.Writes()
	case rank == 0:
		// There is only one index.
		return true
	}
	return *earlier.View == *later.View && bothAtOwnIndices(earlier, later)
}

// bothAtOwnIndices reports whether two kernels use their views only at their own indices.
func bothAtOwnIndices(u, v plan.Use) bool { return u.Pattern()&v.Pattern()&analysis.Own != 0 }

// plainlyKeepsOrderWith reports whether that holds of every use by l, if it became the last part. No part may be anchored.
func (f *fusedLaunch) plainlyKeepsOrderWith(l *plan.Launch) bool {
	keeps := true
	plan.OwnUses(l, func(later plan.Use) {
		outOfOrder := func(earlier plan.Use) bool { return !plainlyKeepsOrder(earlier, later, l.Range.Rank) }
		keeps = keeps && !slices.ContainsFunc(f.uses, outOfOrder)
	})
	return keeps
}

// A partUse is a use by a part of a fused launch.
type partUse struct {
	plan.Use
	part  *placedPart
	param int // the position of the view among the part's arguments, or plan.CountParam
}

// uses returns the uses by a part.
func (p *placedPart) uses() []partUse {
	uses := make([]partUse, 0, len(p.Args)+1)
	param := 0
	plan.OwnUses(p.Launch, func(u plan.Use) {
		for param < len(p.Args) && p.Args[param].View == nil {
			param++
		}
		if u.IsCount() {
			param = plan.CountParam
		}
		uses = append(uses, partUse{Use: u, part: p, param: param})
		param++
	})
	return uses
}

// outOfOrder is a use by each of two kernels that fusing them would not keep in order.
type outOfOrder struct {
	earlier, later partUse
	// onlyAliases is set if the accesses would be in order, but are through different views of a large launch.
	onlyAliases bool
}

// firstOutOfOrder returns the first pair of uses that keeps the last of some parts from
// running after the others, in one launch over a range. It returns nil if there is none.
func (o *optimiser) firstOutOfOrder(parts []placedPart, indices plan.Box) *outOfOrder {
	// A kernel whose arguments overlap can keep no element in a register, and must make its loads in order.
	mayAlias := !o.target.FusesIR || indices.Size() <= target.GuardedFusion().MaxAliasedIndices
	last := len(parts) - 1
	laterUses := parts[last].uses()
	for i := last - 1; i >= 0; i-- {
		earlierUses := parts[i].uses()
		for _, later := range laterUses {
			for _, earlier := range earlierUses {
				if !o.keepsOrder(earlier, later) {
					return &outOfOrder{earlier: earlier, later: later}
				}
				if !mayAlias && *earlier.View != *later.View && !later.Reduces && conflict(earlier.Use, later.Use) {
					return &outOfOrder{earlier: earlier, later: later, onlyAliases: true}
				}
			}
		}
	}
	return nil
}

// keepsOrder reports whether two uses would still take effect in order if their parts were fused.
func (o *optimiser) keepsOrder(earlier, later partUse) bool {
	eitherIsAnchored := earlier.part.isAnchored() || later.part.isAnchored()
	switch {
	case !conflict(earlier.Use, later.Use):
		return true
	case earlier.Reduces || later.Reduces || earlier.IsCount() || later.IsCount():
		return plainlyKeepsOrder(earlier.Use, later.Use, ir.MaxRank)
	case !eitherIsAnchored && plainlyKeepsOrder(earlier.Use, later.Use, later.part.at().Rank):
		return true
	}
	return o.allMeetings(earlier, later, meeting.isAtOneIndex)
}

// allMeetings reports whether a test surely holds wherever two uses may touch the same element, and one writes it.
func (o *optimiser) allMeetings(first, second partUse, holds func(meeting) bool) bool {
	firsts, firstIsKnown := o.reachesOf(&first)
	seconds, secondIsKnown := o.reachesOf(&second)
	if !firstIsKnown || !secondIsKnown || len(firsts)*len(seconds) > maxComparedReaches {
		return false
	}
	for i := range firsts {
		for j := range seconds {
			if !firsts[i].writes && !seconds[j].writes {
				continue
			}
			if m, possible := meet(&firsts[i], &seconds[j], first.View, second.View); possible && !holds(m) {
				return false
			}
		}
	}
	return true
}

// maxComparedReaches bounds the pairs of accesses that are compared for two uses.
const maxComparedReaches = 1 << 16
