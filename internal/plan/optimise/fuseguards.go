package optimise

// This file fuses launches whose ranges differ. The fused launch is over the least box that
// holds them all, and a part with a smaller range runs under a guard:
//
//	for i in [0:n]: e[i] += h[i]         becomes      for i in [0:n]: e[i] += h[i]
//	for i in [1:n]: d[i] -= h[i-1]                                    if 1 <= i { d[i] -= h[i-1] }
//	once:           e[7] += pulse                                     if i == 7 { e[7] += pulse }
//
// The last part has no index that could be the fused launch's. Such a part is anchored: it runs at the one
// index whose elements it shares. The bounds of the guards are arguments, so the code suits any size.

import (
	"slices"

	"github.com/braid-gpu/braid/internal/compile/analysis"
	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/passes"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/target"
)

// A placedPart is a part of a fused launch, and the indices of that launch at which it runs.
type placedPart struct {
	plan.Stage
	anchor  *plan.Box   // nil if it runs at its own indices
	derived *derivation // nil unless it recomputes others
}

func (o *optimiser) atOwnRange(s plan.Stage) placedPart {
	return placedPart{Stage: s, derived: o.derivations[s.Launch]}
}

// at returns the indices at which the part runs.
func (p placedPart) at() plan.Box {
	if p.anchor != nil {
		return *p.anchor
	}
	return p.Range
}

// isAnchored reports whether the part's one index is not that of the fused launch at which it runs.
func (p placedPart) isAnchored() bool { return p.anchor != nil && *p.anchor != p.Range }

// A fit says how a launch can become the last part of a fused one.
type fit struct {
	last placedPart
	// anchor has an index if the earlier parts, which have only one, must all move there.
	anchor *plan.Box
}

// An obstacle is why a launch cannot become a part of a fused one. The zero obstacle is none.
type obstacle struct {
	kind obstacleKind
	part plan.Stage  // the one that it is about, unless that is all of them
	uses *outOfOrder // for an accessesClash
}

type obstacleKind int

const (
	noObstacle       obstacleKind = iota
	indicesDiffer                 // in their number of dimensions, or in their prefixes
	rangesFarApart                // too many indices would fail the guards
	sliverSlowsSweep              // guards would cost a large launch more than a tiny part's own launch does
	smallPartIsSlow               // it has loops or local arrays, and few of the indices
	anchorMayFault                // a part that would be anchored has an index, and a check that is not proved, or a panic
	anchorSteers                  // a part that would be anchored writes a reduction, a condition or a count
	followsFault                  // an earlier part over another range may fault, which must keep the launch from running
	accessesClash
	preventsSplit // the launch must be split to pay, and then could not be
	kernelTooLarge
)

// fitAfter returns how a launch can become the last part of f, or else why it cannot.
func (o *optimiser) fitAfter(f *fusedLaunch, s plan.Stage) (fit, obstacle) {
	how := fit{last: o.atOwnRange(s)}
	var why obstacle
	// Most launches need no footprints, and no guards.
	if len(f.parts) > 0 && (f.hasGuards || !f.parts[0].SameIndices(s.Launch) || !f.plainlyKeepsOrderWith(s.Launch)) {
		how, why = o.fitByFootprints(f, s)
	}
	switch {
	case why.kind != noObstacle:
	case !f.hasRoomFor(how, o.target):
		why.kind = kernelTooLarge
	case (f.needsSplit || how.last.needsSplit()) && !o.canSplit(append(slices.Clip(f.parts), how.last)):
		why.kind = preventsSplit
	}
	return how, why
}

// fitByFootprints tries a launch at its own indices. If that fails and either side has only one index, it tries to anchor that side.
func (o *optimiser) fitByFootprints(f *fusedLaunch, s plan.Stage) (fit, obstacle) {
	how := fit{last: o.atOwnRange(s)}
	why := o.checkFit(f, how)
	if why.kind == noObstacle || s.Prefix != nil || f.parts[0].Prefix != nil {
		return how, why
	}
	anchored, found := o.anchoredFit(f, how.last)
	if !found {
		return how, why
	}
	return anchored, o.checkFit(f, anchored)
}

// anchoredFit anchors whichever side has only one index, at an index of the other side that uses the same elements.
func (o *optimiser) anchoredFit(f *fusedLaunch, last placedPart) (how fit, found bool) {
	switch groupIsSingle, lastIsSingle := f.indices.Size() == 1, last.at().Size() == 1; {
	case lastIsSingle && !groupIsSingle:
		anchor, found := o.findAnchor(f.parts, []placedPart{last})
		last.anchor = &anchor
		return fit{last: last}, found
	case groupIsSingle && !lastIsSingle:
		anchor, found := o.findAnchor([]placedPart{last}, f.parts)
		return fit{last: last, anchor: &anchor}, found
	}
	return fit{}, false
}

// findAnchor returns the first index of some parts that may share an element of a grid with others, which have only one.
func (o *optimiser) findAnchor(hosts, singles []placedPart) (anchor plan.Box, found bool) {
	for _, host := range hosts {
		takeFirst := func(m meeting) bool {
			anchor = m.first.box(host.at().Rank)
			for dim := range anchor.Rank {
				anchor.Hi[dim] = anchor.Lo[dim] + 1
			}
			found = true
			return false
		}
		for _, single := range singles {
			for _, u := range host.uses() {
				for _, v := range single.uses() {
					if !found && shareGrid(u.Use, v.Use) {
						o.allMeetings(u, v, takeFirst)
					}
				}
			}
		}
	}
	return anchor, found
}

// shareGrid reports whether a use of many elements conflicts with another, and neither is a reduction.
func shareGrid(many, other plan.Use) bool {
	return many.View.Len() > 1 && !many.Reduces && !other.Reduces && conflict(many, other)
}

// checkFit returns the first obstacle to a fit, other than the size of the kernel.
func (o *optimiser) checkFit(f *fusedLaunch, how fit) obstacle {
	earlier := f.partsAfter(how)
	first, last := earlier[0], how.last
	hasPrefix := first.Prefix != nil || last.Prefix != nil
	if first.at().Rank != last.at().Rank || hasPrefix && !first.SameIndices(last.Launch) {
		return obstacle{kind: indicesDiffer}
	}
	all := append(slices.Clip(earlier), last)
	indices := hullOf(all)
	if pair := o.firstOutOfOrder(all, indices); pair != nil {
		return obstacle{kind: accessesClash, uses: pair}
	}
	if idlesTooMuch(all, indices) {
		return obstacle{kind: rangesFarApart}
	}
	if sliver, found := o.costlySliver(all, indices); found {
		return obstacle{kind: sliverSlowsSweep, part: sliver.Stage}
	}
	for _, part := range all {
		if kind := o.checkGuardedPart(part, indices); kind != noObstacle {
			return obstacle{kind: kind, part: part.Stage}
		}
	}
	for _, part := range earlier {
		if !part.SameIndices(last.Launch) && o.mayFault(part.Launch) {
			return obstacle{kind: followsFault, part: part.Stage}
		}
	}
	return obstacle{}
}

// partsAfter returns the parts so far, at the indices that a fit gives them.
func (f *fusedLaunch) partsAfter(how fit) []placedPart {
	if how.anchor == nil {
		return f.parts
	}
	moved := slices.Clone(f.parts)
	for i := range moved {
		moved[i].anchor = how.anchor
	}
	return moved
}

func hullOf(parts []placedPart) plan.Box {
	hull := parts[0].at()
	for _, part := range parts[1:] {
		hull = hull.Hull(part.at())
	}
	return hull
}

// idlesTooMuch reports whether a range has too many indices beyond those of its largest part.
func idlesTooMuch(parts []placedPart, indices plan.Box) bool {
	largest := 0
	for _, part := range parts {
		largest = max(largest, part.at().Size())
	}
	limits := target.GuardedFusion()
	return indices.Size()-largest > max(limits.FreeIndices, largest/limits.IndicesPerExtra)
}

// costlySliver returns a part that has few of a large launch's indices, if only such parts would need guards.
// Fusing a sliver saves a launch and next to no traffic, and every index of the others would pay for its guard.
func (o *optimiser) costlySliver(parts []placedPart, indices plan.Box) (sliver placedPart, found bool) {
	limits := &o.target.StencilFusion
	if limits.MaxIndicesBesideSliver == 0 || indices.Size() <= limits.MaxIndicesBesideSliver {
		return placedPart{}, false
	}
	for _, part := range parts {
		switch {
		case part.at() == indices:
		case part.at().Size() <= indices.Size()/limits.IndicesPerSliver:
			sliver = part
			found = true
		default:
			return placedPart{}, false
		}
	}
	return sliver, found
}

// checkGuardedPart says why a part may not run at only its own share of some indices.
func (o *optimiser) checkGuardedPart(part placedPart, indices plan.Box) obstacleKind {
	switch {
	case part.at().Size() < indices.Size()/2 && isLongOrLarge(part.Code):
		// Its indices would be spread thinly over the warps, and all the others would pay for its registers.
		return smallPartIsSlow
	case !part.isAnchored():
		return noObstacle
	case !runsOnce(part.Launch) && o.mayFault(part.Launch):
		// The fault would name the index of the fused launch.
		return anchorMayFault
	case o.writesSteering(part.Launch):
		// Each block of a persistent loop needs a copy of such an element, which one index cannot give it.
		return anchorSteers
	}
	return noObstacle
}

// isLongOrLarge reports whether a kernel has a loop that is not unrolled, or an array that does not fit in registers.
func isLongOrLarge(code *plan.Code) bool {
	if !code.Loops && !code.IR.HasLocals() {
		return false
	}
	return code.General().HasLoops() || code.General().HasLocals()
}

// writesSteering reports whether a launch writes an array that holds the target of a reduction, a loop's condition or a count.
func (o *optimiser) writesSteering(l *plan.Launch) (writes bool) {
	if l.Code.Reductions > 0 { // its target may have rotated to a buffer that the plan as written does not reduce into
		return true
	}
	if o.steering == nil {
		o.steering = steeringViews(o.written)
	}
	plan.OwnUses(l, func(u plan.Use) {
		writes = writes || u.Writes() && slices.ContainsFunc(o.steering[u.View.Buffer], u.View.Overlaps)
	})
	return writes
}

// steeringViews returns, by buffer, the targets of a graph's reductions, the conditions of its loops and the counts of its prefixes.
func steeringViews(g *plan.Graph) map[*plan.Buffer][]*plan.View {
	views := map[*plan.Buffer][]*plan.View{}
	plan.Walk(g, func(t plan.Task) {
		_, isLoop := t.(*plan.Loop)
		plan.OwnUses(t, func(u plan.Use) {
			if isLoop || u.Reduces || u.IsCount() {
				views[u.View.Buffer] = append(views[u.View.Buffer], u.View)
			}
		})
	})
	return views
}

// A boundsList gives the bounds of a fused launch's guards their parameters.
// Parts that have the same bound on the same side share one, and so share its test.
type boundsList struct {
	first  int // the parameter of the first value
	values []int
	known  map[boundValue]passes.Bound
}

type boundValue struct {
	dim   int
	side  passes.Side
	value int
}

func newBoundsList(firstParam int) *boundsList {
	return &boundsList{first: firstParam, known: map[boundValue]passes.Bound{}}
}

// add returns a new parameter for a value.
func (b *boundsList) add(value int) (param int) {
	b.values = append(b.values, value)
	return b.first + len(b.values) - 1
}

// guard returns the bounds that single out a box among some indices.
func (b *boundsList) guard(box, indices plan.Box) (guard []passes.Bound) {
	require := func(dim int, side passes.Side, value int) {
		key := boundValue{dim, side, value}
		if _, isKnown := b.known[key]; !isKnown {
			b.known[key] = passes.Bound{Dim: dim, Side: side, Param: b.add(value)}
		}
		guard = append(guard, b.known[key])
	}
	for dim := range indices.Rank {
		startsLater, endsSooner := box.Lo[dim] > indices.Lo[dim], box.Hi[dim] < indices.Hi[dim]
		if box.Extent(dim) == 1 && (startsLater || endsSooner) {
			require(dim, passes.Exactly, box.Lo[dim])
			continue
		}
		if startsLater {
			require(dim, passes.From, box.Lo[dim])
		}
		if endsSooner {
			require(dim, passes.Below, box.Hi[dim])
		}
	}
	return guard
}

// addGuard completes the description of a part of a launch that has guards.
//
// Its checks are proved here, over its own range. In the fused kernel it may share
// an i-1 with a part that runs at more indices, and that would hide the guard from the prover.
func (b *boundsList) addGuard(described *passes.Part, part placedPart, indices plan.Box) {
	described.Guard = b.guard(part.at(), indices)
	described.Proof = analysis.Prove(part.Code.IR, part.Facts(nil))
	described.Anchored = part.isAnchored()
	if described.Anchored {
		for _, index := range part.Range.Lo[:part.Range.Rank] {
			described.OwnIndex = append(described.OwnIndex, b.add(index))
		}
	}
}

// addBounds counts, from above, the parameters for the guards of some parts.
func (s *kernelSize) addBounds(parts []placedPart) {
	for i, part := range parts {
		bounds := part.Range.Rank // for its own index, if it is anchored
		if !slices.ContainsFunc(parts[:i], func(earlier placedPart) bool { return earlier.at() == part.at() }) {
			bounds += 2 * part.at().Rank
		} else if !part.isAnchored() {
			continue
		}
		for range bounds {
			s.addParam(&ir.Param{Role: ir.Scalar, Type: ir.I64})
		}
	}
}
