package optimise

// This file explains why kernels were not fused. It looks at the groups that fusion ended
// with, not at the choices on the way, so that each seam gets one line and it is about the seam.

import (
	"fmt"
	"slices"

	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/target"
)

// A grouping is the result of fusing a graph.
type grouping struct {
	*optimiser
	groups []*group // each after those that it follows
	// sideBySide is two slow kernels that nothing orders, if the graph has any.
	sideBySide []plan.Node
}

// explain reports on each group of kernels with indices, and each such group that it directly
// follows. One that follows none over its own range is also compared with the latest that is.
func (g grouping) explain() {
	latest := map[plan.Box]*group{}
	explained := map[[2]string]bool{}
	for _, later := range g.groups {
		if !later.hasIndices() {
			continue
		}
		neighbours := slices.DeleteFunc(slices.Clone(later.deps), func(d *group) bool { return !d.hasIndices() })
		box := later.launch().Range
		if latest[box] != nil && !slices.ContainsFunc(neighbours, func(d *group) bool { return d.launch().Range == box }) {
			neighbours = append(neighbours, latest[box])
		}
		latest[box] = later
		for _, earlier := range neighbours {
			pair := [2]string{earlier.String(), later.String()}
			if !explained[pair] {
				explained[pair] = true
				g.explainSeam(earlier, later)
			}
		}
	}
}

// launch returns the first member of a group, or nil if that is no kernel.
func (g *group) launch() *plan.Launch {
	l, _ := g.Task.(*plan.Launch)
	return l
}

func (g *group) hasIndices() bool {
	l := g.launch()
	return l != nil && l.Range.Rank > 0 && l.Range.Size() > 0
}

func (g *group) String() string {
	if g.blend == nil {
		return title(g.Node).String()
	}
	return fmt.Sprintf("%s at %v", nameOf(g.parts), g.Site)
}

func (g grouping) explainSeam(earlier, later *group) {
	if earlier.blend == nil || later.blend == nil {
		g.explainAlone(earlier)
		g.explainAlone(later)
		return
	}
	first, second := g.relativesOf(earlier), g.relativesOf(later)
	between := g.find(func(other *group) bool { return first.after[other] && second.before[other] })
	if slices.ContainsFunc(between, (*group).hasIndices) {
		return // the seams on either side of that kernel explain this one
	}
	if a, b := earlier.launch().Range, later.launch().Range; a != b {
		g.note(Declined, "%v is over %v, and %v over %v; to fuse them, launch both over one range", later, b, earlier, a)
		return
	}
	if c, found := clashBetween(earlier.parts, later.parts); found {
		g.note(Declined, "%v cannot be fused with %v: %s", stageTitle(c.later), stageTitle(c.earlier), c.describe(g.report))
		return
	}
	g.note(Declined, "%v cannot be fused with %v: %s", later, earlier, g.reason(first, second, between))
}

// explainAlone says why a kernel may join no other, if that is so.
func (g grouping) explainAlone(kernel *group) {
	switch code := kernel.launch().Code; {
	case kernel.blend != nil:
	case code.IR.Threaded:
		g.note(Declined, "%v is never fused, as it takes a kernel.Thread; if it needs no blocks, have it take indices", kernel)
	case code.Prints:
		g.note(Declined, "%v is never fused, as it prints; remove the println", kernel)
	default:
		g.note(Declined, "%v and %v may take long and can run side by side, so no kernel with a loop and under %d indices is fused beside them; "+
			"if they are brief, write them as one kernel, or order them with an edge",
			title(g.sideBySide[0]), title(g.sideBySide[1]), g.Optimiser.SlowBelowIndices)
	}
}

// relatives is the groups that paths of edges put before and after one.
type relatives struct {
	*group
	before, after map[*group]bool
}

func (g grouping) relativesOf(of *group) relatives {
	r := relatives{group: of, before: map[*group]bool{}, after: map[*group]bool{}}
	for _, other := range g.groups {
		r.after[other] = slices.ContainsFunc(other.deps, func(d *group) bool { return d == of || r.after[d] })
	}
	for _, other := range slices.Backward(g.groups) {
		if other == of || r.before[other] {
			for _, d := range other.deps {
				r.before[d] = true
			}
		}
	}
	return r
}

func (g grouping) find(matches func(*group) bool) []*group {
	return slices.DeleteFunc(slices.Clone(g.groups), func(other *group) bool { return !matches(other) })
}

// reason says what keeps apart two groups over one range whose accesses would allow fusing them.
func (g grouping) reason(earlier, later relatives, between []*group) string {
	if i := slices.IndexFunc(between, func(other *group) bool { return other.Task != nil }); i >= 0 {
		return fmt.Sprintf("%v must run between them; move it before or after both, or make it a kernel over their range", between[i])
	}
	if earlier.class != later.class {
		return g.addedWait(earlier, later)
	}
	if !earlier.holds(later.parts, g.Target) {
		return "the kernel would be too large; that costs one more launch, and needs no change"
	}
	ordered := earlier.after[later.group]
	shared := slices.ContainsFunc(later.parts, func(s plan.Stage) bool { return earlier.shares(s.Launch) > 0 })
	large := earlier.launch().Range.Size() > g.Optimiser.FillingIndices
	// The first member of the later group to follow the earlier one had the choice of joining it.
	follower := slices.IndexFunc(later.follows, func(deps []*group) bool { return slices.Contains(deps, earlier.group) })
	switch {
	case !shared && !ordered:
		return "they have no array in common and can run side by side; to save a launch, write them as one kernel"
	case !shared && large:
		return "they are large and have no array in common, so fusing would save nothing"
	case follower > 0:
		return fmt.Sprintf("%v follows both %v and %v, which are independent, and can join only one; to fuse them all, write those two as one kernel",
			stageTitle(later.parts[follower]), stageTitle(later.parts[0]), earlier)
	}
	return "they have different work to wait for, and fusing would hold one of them up; to fuse them anyway, write them as one kernel"
}

// addedWait names a task that stands apart and is ordered against only one of two groups.
func (g grouping) addedWait(a, b relatives) string {
	for _, other := range g.find(func(other *group) bool { return other.apart }) {
		for _, pair := range [][2]relatives{{a, b}, {b, a}} {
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

// holds reports whether more launches would all fit in a blend.
func (b *blend) holds(more []plan.Stage, t *target.Target) bool {
	both := new(blend)
	for _, s := range slices.Concat(b.parts, more) {
		if !both.fits(s.Launch, t) {
			return false
		}
		both.add(s)
	}
	return true
}
