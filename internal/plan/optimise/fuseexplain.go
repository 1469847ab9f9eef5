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
			continue
		}
		indices := later.launch().Range
		neighbours := filtered(later.deps, (*group).hasIndices)
		followsOwnRange := slices.ContainsFunc(neighbours, func(d *group) bool { return d.launch().Range == indices })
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

func (g *group) hasIndices() bool {
	l := g.launch()
	return l != nil && !runsOnce(l) && l.Range.Size() > 0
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
	if !earlier.launch().SameIndices(later.launch()) {
		e.report.note(Declined, "%v is over %v, and %v over %v; to fuse them, launch both over one range",
			later, rangeTitle{later.launch(), e.report}, earlier, rangeTitle{earlier.launch(), e.report})
		return
	}
	if pair, found := firstOutOfOrder(earlier.fused.parts, later.fused.parts); found {
		e.report.note(Declined, "%v cannot be fused with %v: %s", stageTitle(pair.laterPart), stageTitle(pair.earlierPart), pair.describe(e.report))
		return
	}
	e.report.note(Declined, "%v cannot be fused with %v: %s", later, earlier, e.otherReason(first, second, between))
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

// otherReason says what keeps apart two groups over one range whose accesses would allow fusing them.
func (e fusionExplainer) otherReason(earlier, later groupWithPaths, between []*group) string {
	for _, other := range between {
		if other.first.Task != nil {
			return fmt.Sprintf("%v must run between them; move it before or after both, or make it a kernel over their range", other)
		}
	}
	if earlier.class != later.class {
		return e.addedWait(earlier, later)
	}
	if !e.fitInOneKernel(slices.Concat(earlier.fused.parts, later.fused.parts)) {
		return "the kernel would be too large; that costs one more launch, and needs no change"
	}
	ordered := earlier.after[later.group]
	shareAnArray := slices.ContainsFunc(later.fused.parts, func(part plan.Stage) bool { return earlier.fused.sharedBytes(part.Launch) > 0 })
	// The first member of the later group to follow the earlier one had the choice of joining it.
	follower := slices.IndexFunc(later.depsByMember, func(deps []*group) bool { return slices.Contains(deps, earlier.group) })
	switch {
	case !shareAnArray && !ordered:
		return "they have no array in common and can run side by side; to save a launch, write them as one kernel"
	case !shareAnArray && e.fillsDevice(earlier.launch()):
		return "they are large and have no array in common, so fusing would save nothing"
	case follower > 0:
		return fmt.Sprintf("%v follows both %v and %v, which are independent, and can join only one; to fuse them all, write those two as one kernel",
			stageTitle(later.fused.parts[follower]), stageTitle(later.fused.parts[0]), earlier)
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

func (e fusionExplainer) fitInOneKernel(parts []plan.Stage) bool {
	all := new(fusedLaunch)
	for _, part := range parts {
		if !all.hasRoomFor(part.Launch, e.target) {
			return false
		}
		all.add(part)
	}
	return true
}

// outOfOrder is two kernels, and a use by each that fusing them would not keep in order.
type outOfOrder struct {
	earlierPart, laterPart plan.Stage
	earlier, later         plan.Use
}

// firstOutOfOrder returns the first pair of uses that keeps one of the later launches from being fused with one of the earlier.
func firstOutOfOrder(earlierParts, laterParts []plan.Stage) (pair outOfOrder, found bool) {
	for _, laterPart := range laterParts {
		for _, earlierPart := range earlierParts {
			plan.OwnUses(laterPart.Launch, func(later plan.Use) {
				plan.OwnUses(earlierPart.Launch, func(earlier plan.Use) {
					if !found && !fusionKeepsOrder(earlier, later, earlierPart.Range.Rank) {
						pair = outOfOrder{earlierPart: earlierPart, laterPart: laterPart, earlier: earlier, later: later}
						found = true
					}
				})
			})
		}
	}
	return pair, found
}

// describe says what each kernel does, and what would let them fuse.
func (p outOfOrder) describe(report *Report) string {
	array := report.name(p.earlier.View.Buffer)
	var advice string
	switch {
	case p.later.IsCount():
		return fmt.Sprintf("%s may change %s, which counts the Prefix of %s", p.earlier.Kernel(), array, p.later.Kernel())
	case p.earlier.IsCount():
		return fmt.Sprintf("%s counts the Prefix of %s, and %s writes an array that holds it; keep the count in an array of its own",
			array, p.earlier.Kernel(), p.later.Kernel())
	case p.earlier.Reduces || p.later.Reduces:
		advice = fmt.Sprintf("a reduction is stored when its launch ends, so to fuse them, only one may use %s", array)
	case p.earlier.View.Rank == 0 || p.later.View.Rank == 0:
		advice = fmt.Sprintf("all indices share that element, so to fuse them, only one may use %s", array)
	case !bothAtOwnIndices(p.earlier, p.later):
		advice = fmt.Sprintf("to fuse them, both must use %s only at their own indices", array)
	default:
		return fmt.Sprintf("%s, and %s; to fuse them, pass both the same view", describeView(p.earlier, array), describeView(p.later, array))
	}
	return fmt.Sprintf("%s, and %s; %s", describeUse(p.earlier, array), describeUse(p.later, array), advice)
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
