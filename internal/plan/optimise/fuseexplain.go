package optimise

// This file explains why kernels were not fused. It looks at the groups that fusion ended with,
// not at the choices on the way, so that each pair of neighbours gets one line and it is about them.

import (
	"fmt"
	"slices"

	"github.com/braid-gpu/braid/internal/compile/analysis"
	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/plan"
)

// A fusionExplainer has the result of fusing a graph.
type fusionExplainer struct {
	*optimiser
	groups []*group // each after those that it follows
	// sideBySide is two slow kernels that nothing orders, if the graph has any.
	sideBySide []plan.Node
}

// explain reports on each group of kernels with indices, and each such group that it directly
// follows. One that follows none over its own range is also compared with the latest that has that range.
func (e fusionExplainer) explain() {
	latestOver := map[plan.Box]*group{}
	explained := map[[2]string]bool{}
	for _, later := range e.groups {
		if !later.hasIndices() {
			e.explainSingle(later)
			continue
		}
		indices := later.indices()
		neighbours := filtered(later.deps, (*group).hasIndices)
		followsOwnRange := slices.ContainsFunc(neighbours, func(d *group) bool { return d.indices() == indices })
		if latestOver[indices] != nil && !followsOwnRange {
			neighbours = append(neighbours, latestOver[indices])
		}
		latestOver[indices] = later
		for _, earlier := range neighbours {
			pair := [2]string{earlier.String(), later.String()}
			if !explained[pair] {
				explained[pair] = true
				e.explainPair(earlier, later)
			}
		}
	}
}

// filtered returns, in a new list, the items that pass a test.
func filtered[T any](items []T, passes func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !passes(item) })
}

// launch returns the first member of a group, or nil if that is no kernel.
func (g *group) launch() *plan.Launch {
	l, _ := g.first.Task.(*plan.Launch)
	return l
}

// indices returns the range of a group of kernels.
func (g *group) indices() plan.Box {
	if g.fused != nil {
		return g.fused.indices
	}
	return g.launch().Range
}

func (g *group) hasIndices() bool {
	return g.launch() != nil && g.indices().Rank > 0 && g.indices().Size() > 0
}

// over returns the range of a group of kernels, to print.
func (e fusionExplainer) over(g *group) rangeTitle {
	return rangeTitle{&plan.Launch{Range: g.indices(), Prefix: g.launch().Prefix}, e.report}
}

func (g *group) String() string {
	if g.fused == nil {
		return title(g.first).String()
	}
	return fmt.Sprintf("%s at %v", fusedName(g.fused.parts), g.first.Site)
}

// explainPair says what keeps two groups of kernels apart.
func (e fusionExplainer) explainPair(earlier, later *group) {
	if later.launch().Code.StoresKeyed {
		e.report.note(Declined, "%v takes one more launch to store its results by key; that needs no change", title(later.first))
		return
	}
	if earlier.launch().Code.StoresKeyed {
		return // the user does not choose its range
	}
	if earlier.fused == nil || later.fused == nil {
		e.explainUnfusable(earlier)
		e.explainUnfusable(later)
		return
	}
	first, second := e.pathsOf(earlier), e.pathsOf(later)
	between := filtered(e.groups, func(other *group) bool { return first.after[other] && second.before[other] })
	if slices.ContainsFunc(between, (*group).hasIndices) {
		return // the lines for that kernel and its neighbours explain this pair too
	}
	for _, g := range []*group{earlier, later} {
		if prefix := g.launch().Prefix; prefix != nil && prefix.IsSaved {
			e.report.note(Declined, "%v is never fused, as it may change the count of its own Prefix", g)
			return
		}
	}
	if _, why := e.joined(earlier.fused, later.fused); why.kind != noObstacle && why.kind != kernelTooLarge {
		e.explainObstacle(earlier, later, why)
		return
	}
	e.report.note(Declined, "%v cannot be fused with %v: %s", later, earlier, e.otherReason(first, second, between))
}

// explainSingle says why a kernel that runs once, and shares elements of a grid with the kernels before it, is no part of those.
func (e fusionExplainer) explainSingle(later *group) {
	if later.fused == nil {
		return
	}
	for _, earlier := range later.deps {
		if earlier.fused == nil || !earlier.hasIndices() {
			continue
		}
		if _, why := e.joined(earlier.fused, later.fused); why.kind == anchorMayFault || why.kind == followsFault || why.kind == accessesClash {
			e.explainObstacle(earlier, later, why)
		}
	}
}

// explainObstacle says why the kernels of two groups cannot be one, whatever lies around them.
func (e fusionExplainer) explainObstacle(earlier, later *group, why obstacle) {
	var reason string
	switch why.kind {
	case accessesClash:
		pair := why.uses
		e.report.note(Declined, "%v cannot be fused with %v: %s", stageTitle(pair.later.part.Stage), stageTitle(pair.earlier.part.Stage),
			pair.describe(e.report)+e.whyNotRecomputed(earlier.fused, pair.later.part.Stage))
		return
	case indicesDiffer:
		e.report.note(Declined, "%v is over %v, and %v over %v; to fuse them, launch both over one range", later, e.over(later), earlier, e.over(earlier))
		return
	case rangesFarApart:
		reason = fmt.Sprintf("their ranges, %v and %v, have too little in common for guards to pay; to fuse them, launch both over nearly the same range",
			e.over(later), e.over(earlier))
	case sliverSlowsSweep:
		reason = fmt.Sprintf("%s has so few of the indices that testing for them would cost more than launching it; that needs no change", why.part.Code.IR.Name)
	case smallPartIsSlow:
		reason = fmt.Sprintf("%s has a loop or a local array, and under a guard its few indices would hold up the others; that needs no change", why.part.Code.IR.Name)
	case preventsSplit:
		reason = "a kernel that recomputes is launched in pieces, so only one over the same range that neither reduces nor may fault can join it"
	case anchorMayFault:
		reason = fmt.Sprintf("%s may fault, and the fault would name an index that is not its own; launch it over a range of just its cell", why.part.Code.IR.Name)
	case followsFault:
		reason = fmt.Sprintf("%s may fault, and nothing over another range may run after a fault; clamp the indices that depend on data", why.part.Code.IR.Name)
	default:
		reason = fmt.Sprintf("%s also writes a reduction's target, a condition or a count; do that in a kernel of its own", why.part.Code.IR.Name)
	}
	e.report.note(Declined, "%v cannot be fused with %v: %s", later, earlier, reason)
}

// whyNotRecomputed returns a sentence on why a launch does not recompute what it reads of some parts, or nothing if that does not arise.
func (e fusionExplainer) whyNotRecomputed(f *fusedLaunch, consumer plan.Stage) string {
	if _, err := e.recomputeAfter(f, consumer); err != nil {
		return fmt.Sprintf(". Nor does Braid recompute what it reads, as %v", err)
	}
	return ""
}

// explainUnfusable says why a kernel may join no other, if that is so.
func (e fusionExplainer) explainUnfusable(kernel *group) {
	if kernel.fused != nil {
		return
	}
	switch code := kernel.launch().Code; {
	case code.IR.Threaded:
		e.report.note(Declined, "%v is never fused, as it takes a kernel.Thread; if it needs no blocks, have it take indices", kernel)
	case code.Prints:
		e.report.note(Declined, "%v is never fused, as it prints; remove the println", kernel)
	case code.IR.ReductionsCanFault():
		e.report.note(Declined, "%v is never fused, as a Combine method of its reductions may index out of range; index its arrays with the counters of loops", kernel)
	case code.Sequential:
		e.report.note(Declined, "%v is never fused, as it uses sync/atomic; if its atomics need order nothing else, use those of package kernel", kernel)
	default:
		e.report.note(Declined, "%v and %v may take long and can run side by side, so no kernel with a loop and under %d indices is fused beside them; "+
			"if they are brief, write them as one kernel, or order them with an edge",
			title(e.sideBySide[0]), title(e.sideBySide[1]), e.target.Optimiser.SlowBelowIndices)
	}
}

// A groupWithPaths is a group, and the groups that paths of edges put before and after it.
type groupWithPaths struct {
	*group
	before, after map[*group]bool
}

func (e fusionExplainer) pathsOf(g *group) groupWithPaths {
	paths := groupWithPaths{group: g, before: map[*group]bool{}, after: map[*group]bool{}}
	for _, other := range e.groups {
		paths.after[other] = slices.ContainsFunc(other.deps, func(d *group) bool { return d == g || paths.after[d] })
	}
	for _, other := range slices.Backward(e.groups) {
		if other == g || paths.before[other] {
			for _, d := range other.deps {
				paths.before[d] = true
			}
		}
	}
	return paths
}

// otherReason says what keeps apart two groups whose ranges and accesses would allow fusing them.
func (e fusionExplainer) otherReason(earlier, later groupWithPaths, between []*group) string {
	for _, other := range between {
		if other.first.Task != nil {
			return fmt.Sprintf("%v must run between them; move it before or after both, or make it a kernel over their range", other)
		}
	}
	if earlier.class != later.class {
		return e.addedWait(earlier, later)
	}
	if _, why := e.joined(earlier.fused, later.fused); why.kind == kernelTooLarge {
		return "the kernel would be too large; that costs one more launch, and needs no change"
	}
	ordered := earlier.after[later.group]
	shareAnArray := slices.ContainsFunc(later.fused.parts, func(part placedPart) bool { return earlier.fused.sharedBytes(part.Launch) > 0 })
	switch {
	case !shareAnArray && !ordered:
		return "they have no array in common and can run side by side; to save a launch, write them as one kernel"
	case !shareAnArray && e.fillsDevice(earlier.launch()):
		return "they are large and are passed no view in common, so fusing would save nothing"
	}
	return "they have different work to wait for, and fusing would hold one of them up; to fuse them anyway, write them as one kernel"
}

// addedWait names a task that stands apart and is ordered against only one of two groups.
func (e fusionExplainer) addedWait(a, b groupWithPaths) string {
	for _, other := range e.groups {
		if !other.standsApart {
			continue
		}
		for _, pair := range [][2]groupWithPaths{{a, b}, {b, a}} {
			ordered, free := pair[0], pair[1]
			if ordered.after[other] && !free.after[other] {
				return fmt.Sprintf("%v would have to wait for %v too; if it may, order it after both", other, free)
			}
			if ordered.before[other] && !free.before[other] {
				return fmt.Sprintf("%v would have to wait for %v too; if it may, order both after that", free, other)
			}
		}
	}
	return "they meet the host functions, events or loops around them by different paths; to fuse them anyway, write them as one kernel"
}

// describe says what each kernel does, and what would let them fuse.
func (p outOfOrder) describe(report *Report) string {
	earlier, later := p.earlier.Use, p.later.Use
	array := report.name(earlier.View.Buffer)
	var advice string
	switch {
	case later.IsCount():
		return fmt.Sprintf("%s may change %s, which counts the Prefix of %s", earlier.Kernel(), array, later.Kernel())
	case earlier.IsCount():
		return fmt.Sprintf("%s counts the Prefix of %s, and %s writes an array that holds it; keep the count in an array of its own",
			array, earlier.Kernel(), later.Kernel())
	case earlier.Reduces || later.Reduces:
		advice = fmt.Sprintf("a reduction is stored when its launch ends, so to fuse them, only one may use %s", array)
	case p.onlyAliases, *earlier.View != *later.View && bothAtOwnIndices(earlier, later) && !p.hasSingleIndex():
		return fmt.Sprintf("%s, and %s; to fuse them, pass both the same view", describeView(earlier, array), describeView(later, array))
	case p.hasSingleIndex():
		advice = "to fuse them, all the elements that they share must belong to one index"
	case earlier.View.Rank == 0 || later.View.Rank == 0:
		advice = fmt.Sprintf("all indices share that element, so to fuse them, only one may use %s", array)
	default:
		advice = fmt.Sprintf("to fuse them, both must use %s only at their own indices, or at one and the same offset from those", array)
	}
	return fmt.Sprintf("%s, and %s; %s", describeUse(earlier, array), describeUse(later, array), advice)
}

// hasSingleIndex reports whether either kernel has only one index.
func (p outOfOrder) hasSingleIndex() bool {
	return p.earlier.part.at().Size() == 1 || p.later.part.at().Size() == 1
}

// verbs has the words for each kind of access.
var verbs = [...]string{0: "takes addresses in", ir.Reads: "reads", ir.Writes: "writes", ir.Reads | ir.Writes: "updates"}

func describeView(u plan.Use, array string) string {
	bounds := u.View.Bounds()
	if isRecast := *u.View != *u.View.Buffer.Part(bounds); isRecast {
		return fmt.Sprintf("%s %s a %s view, of %d-byte elements, in %s%v", u.Kernel(), verbs[u.Access], u.View.Shape(), u.View.Elem, array, bounds)
	}
	return fmt.Sprintf("%s %s the view %s%v", u.Kernel(), verbs[u.Access], array, bounds)
}

func describeUse(u plan.Use, array string) string {
	const elsewhere = "at other indices than its own"
	kernel := u.Kernel()
	if u.Reduces {
		return fmt.Sprintf("%s reduces into %s", kernel, array)
	}
	atOwn, atOthers := u.AccessByIndex()
	switch {
	case u.Pattern()&analysis.Own != 0, u.View.Rank == 0:
		return fmt.Sprintf("%s %s %s", kernel, verbs[atOwn|atOthers], array)
	case atOwn&ir.Writes != 0 && atOthers == ir.Reads:
		return fmt.Sprintf("%s writes %s and reads it %s", kernel, array, elsewhere)
	}
	return fmt.Sprintf("%s %s %s %s", kernel, verbs[atOthers], array, elsewhere)
}
