package optimise

// Fusion makes one launch of several.
//
// Each launch has a fixed cost, and takes its arrays through memory once more. In a fused
// kernel each index runs all the parts in turn, and finds their elements still at hand:
//
//	for i: t[i] = a[i] * b[i]      becomes      for i: t[i] = a[i] * b[i]
//	for i: c[i] += t[i]                                c[i] += t[i]
//
// A launch may join a group of others if
//
//   - it takes no kernel.Thread, and neither prints nor uses sync/atomic ([asFusable]);
//   - it has the same range and prefix, or a guard can make up for the difference (fuseguards.go);
//   - no index could tell that other indices have not yet run the earlier parts (fuseorder.go),
//     perhaps because it recomputes what they would have stored (fuserecompute.go);
//   - no other task must run between them ([group.levelAfter]); and
//   - no host function, event, branch or loop would wait for more than it did ([optimiser.standingApart]).
//
// This file chooses the groups. It goes through a graph in order, and puts each launch in the
// group that it shares the most memory with, among those that it may join. The other groups
// that the launch follows then merge with that one, if they can. Groups have levels,
// and every edge leads to a higher one, so there is never a cycle. fusedlaunch.go then makes a
// launch of each group, and fuseexplain.go says why neighbours stayed apart.

import (
	"cmp"
	"slices"

	"github.com/braid-gpu/braid/internal/plan"
)

// A group is a node of the fused graph: either launches that will be one, or any other single task.
type group struct {
	first plan.Node    // its first member
	fused *fusedLaunch // nil unless launches may join the group

	// standsApart is set for a task, such as a host function, that fusion must not make
	// wait for more, or be waited for by more, than as written; see [optimiser.standingApart].
	standsApart bool
	// class is equal for two groups if they come after the same such tasks, and
	// before the same ones. Only then can joining them add no wait to any of those.
	class plan.Class

	deps     []*group // that it directly follows
	level    int      // higher than that of each of deps
	followed bool     // some group directly follows it

	number     int    // of its first member in the graph
	mergedInto *group // nil unless that group has taken over its members
	position   int    // of its last node in the fused graph
}

// current returns the group that has the members of g.
func (g *group) current() *group {
	for g.mergedInto != nil {
		g = g.mergedInto
	}
	return g
}

// fuse is the pass that fuses the launches of a graph.
func (o *optimiser) fuse(g *plan.Graph, at place) *plan.Graph {
	if !at.repeated {
		return g
	}
	o.fusingAt = at
	apart, sideBySide := o.standingApart(g)
	groups := o.findGroups(g, apart)
	if o.report != nil {
		fusionExplainer{optimiser: o, groups: groups, sideBySide: sideBySide}.explain()
	}
	return o.graphOfGroups(groups)
}

// standingApart marks the nodes that must not wait for more than they do, nor be waited for
// by more. Those are all tasks but kernels, copies and fills. They are also the slow kernels,
// if any two of those could run side by side; it then returns such a pair.
func (o *optimiser) standingApart(g *plan.Graph) (apart []bool, sideBySide []plan.Node) {
	apart = make([]bool, len(g.Nodes))
	var slow []int
	for i, n := range g.Nodes {
		apart[i] = !isDeviceWork(n.Task)
		if l, isLaunch := n.Task.(*plan.Launch); isLaunch && o.isSlow(l) {
			slow = append(slow, i)
		}
	}
	sideBySide = firstUnordered(g, slow)
	if sideBySide != nil {
		for _, i := range slow {
			apart[i] = true
		}
	}
	return apart, sideBySide
}

// isDeviceWork reports whether a task is a launch, a copy, a fill or nothing.
func isDeviceWork(t plan.Task) bool {
	switch t.(type) {
	case nil, *plan.Launch, *plan.Copy, *plan.Fill:
		return true
	}
	return false
}

// firstUnordered returns the first two neighbours in a list of nodes that are not known to be in order, or nil.
func firstUnordered(g *plan.Graph, nodes []int) []plan.Node {
	for i := 1; i < len(nodes); i++ {
		if !g.AllPrecede(nodes[i-1:i], nodes[i:i+1]) {
			return []plan.Node{g.Nodes[nodes[i-1]], g.Nodes[nodes[i]]}
		}
	}
	return nil
}

// findGroups puts each node in a group, and returns the groups so that each comes after those that it follows.
func (o *optimiser) findGroups(g *plan.Graph, apart []bool) []*group {
	classes := g.Classes(apart)
	groupOf := make([]*group, len(g.Nodes))
	lastUser := map[*plan.Buffer]*group{}
	var groups, deps []*group
	for i, n := range g.Nodes {
		deps = deps[:0]
		for _, d := range n.Deps {
			deps = append(deps, groupOf[d].current())
		}
		launch := asFusable(n.Task)
		mayFuse := launch != nil && !apart[i]
		stage := plan.Stage{Launch: launch, Site: n.Site}

		var chosen *group
		how := fit{}
		if mayFuse {
			chosen, how = o.join(stage, classes[i], deps, lastUser)
		}
		if chosen == nil {
			chosen = &group{first: n, number: i, standsApart: apart[i], class: classes[i]}
			groups = append(groups, chosen)
		}
		groupOf[i] = chosen

		if mayFuse {
			chosen.addLaunch(how)
			plan.OwnUses(how.last.Launch, func(u plan.Use) { lastUser[u.View.Buffer] = chosen })
		}
		chosen.follow(deps)
	}
	return inOrderOfLevels(groups)
}

// inOrderOfLevels sorts groups, and leaves out those that have merged into others.
func inOrderOfLevels(groups []*group) []*group {
	groups = slices.DeleteFunc(groups, func(g *group) bool { return g.mergedInto != nil })
	for _, g := range groups {
		for i, d := range g.deps {
			g.deps[i] = d.current()
		}
	}
	slices.SortStableFunc(groups, func(a, b *group) int { return cmp.Compare(a.level, b.level) })
	return groups
}

func (g *group) addLaunch(how fit) {
	if g.fused == nil {
		g.fused = new(fusedLaunch)
	}
	g.fused.add(how)
}

// follow adds the edges of a new member.
func (g *group) follow(deps []*group) {
	g.level = max(g.level, g.levelAfter(deps))
	for _, d := range deps {
		if d != g {
			g.deps = append(g.deps, d)
			d.followed = true
		}
	}
}

// levelAfter returns the least level at which the group could hold a member that follows some groups.
// If a task must run between the group and that member, this is above the group's level.
func (g *group) levelAfter(deps []*group) int {
	level := 0
	for _, d := range deps {
		if d != g {
			level = max(level, d.level+1)
		}
	}
	return level
}

// canMoveTo reports whether a group may have some level, which is no lower than its own.
// One that others follow cannot rise, or they would have to, and there could be a cycle.
func (g *group) canMoveTo(level int) bool { return level <= g.level || !g.followed }

// join returns the group for a launch to join, or nil, and how the launch fits there or by itself. It updates deps if groups merge.
func (o *optimiser) join(s plan.Stage, class plan.Class, deps []*group, lastUser map[*plan.Buffer]*group) (*group, fit) {
	chosen, how := o.chooseGroup(s, class, deps, lastUser)
	if chosen == nil {
		chosen, how = o.joinByRecomputing(s, class, deps)
	}
	switch {
	case chosen == nil:
		return nil, fit{last: o.atOwnRange(s)}
	case len(deps) < 2 && slices.Contains(deps, chosen):
		return chosen, how
	}
	return o.mergeDeps(chosen, how, deps)
}

// chooseGroup returns the best group for a launch to join as it is, or nil, and how the launch fits there.
// The launch has a class, and follows deps. fuseexplain.go has words for each way in which this can refuse.
func (o *optimiser) chooseGroup(s plan.Stage, class plan.Class, deps []*group, lastUser map[*plan.Buffer]*group) (best *group, how fit) {
	l := s.Launch
	bestShared := -1
	var buffer [2 * maxTriedDeps]*group
	for _, g := range appendCandidates(buffer[:0], l, deps, lastUser) {
		if g.fused == nil || g.class != class {
			continue
		}
		level := g.levelAfter(deps)
		shared := g.fused.sharedBytes(l)

		// A launch that does not follow the group joins it only to share memory. Neither may then
		// wait longer, unless the launch fills the device, so that little could run beside it anyway.
		isWorthWaiting := level == g.level || o.fillsDevice(l) && g.fused.sharesLargeArray(l)
		betterSideBySide := !slices.Contains(deps, g) && (shared == 0 || !isWorthWaiting)
		// Beside a launch that fills the device, the cost of launching is nothing.
		savesNothing := shared == 0 && o.fillsDevice(l)
		if !g.canMoveTo(level) || betterSideBySide || savesNothing || shared <= bestShared {
			continue
		}
		if fits, why := o.fitAfter(g.fused, s); why.kind == noObstacle {
			best, how, bestShared = g, fits, shared
		}
	}
	return best, how
}

// mergeDeps merges the group that a launch is about to join with the others that the launch follows, as far
// as all can be one kernel. It updates deps, and returns the group and how the launch now fits there.
//
//	a = f(x) ─┬─ c = a*b      becomes      one launch, in which a and b may stay in registers
//	b = g(y) ─┘
func (o *optimiser) mergeDeps(chosen *group, how fit, deps []*group) (*group, fit) {
	for _, other := range deps[max(0, len(deps)-maxTriedDeps):] {
		if !o.mayMerge(chosen, other, how.last.Launch, deps) {
			continue
		}
		first, second := chosen, other
		if other.number < chosen.number {
			first, second = other, chosen
		}
		both, why := o.joined(first.fused, second.fused)
		if why.kind != noObstacle {
			continue
		}
		fits, why := o.fitAfter(both, how.last.Stage)
		if why.kind != noObstacle {
			continue
		}
		first.absorb(second, both, deps)
		chosen, how = first, fits
	}
	return chosen, how
}

// mayMerge reports whether the graph allows two groups to become one with a launch that follows deps, and whether that would pay.
// No path then leads from one to the other: either they have one level, or nothing follows the lower.
func (o *optimiser) mayMerge(a, b *group, l *plan.Launch, deps []*group) bool {
	if a == b || b.fused == nil || a.class != b.class || runsOnce(l) {
		return false
	}
	level := max(a.level, b.level)
	for _, d := range deps {
		if d != a && d != b {
			level = max(level, d.level+1)
		}
	}
	pays := b.fused.sharedBytes(l) > 0 || !o.fillsDevice(l)
	return pays && a.canMoveTo(level) && b.canMoveTo(level)
}

// joined returns a launch with the parts of two, or else the first obstacle to that.
func (o *optimiser) joined(first, second *fusedLaunch) (*fusedLaunch, obstacle) {
	both := first.clone()
	for _, part := range second.parts {
		how, why := o.fitAfter(both, part.Stage)
		if why.kind != noObstacle {
			return nil, why
		}
		both.add(how)
	}
	return both, obstacle{}
}

// absorb takes over the members of another group, given the launch that has the parts of both. It updates a list of groups.
func (g *group) absorb(other *group, both *fusedLaunch, list []*group) {
	g.fused = both
	g.deps = append(g.deps, other.deps...)
	g.level = max(g.level, other.level)
	g.followed = g.followed || other.followed
	other.mergedInto = g
	for i, d := range list {
		list[i] = d.current()
	}
}

// maxTriedDeps bounds the groups that a launch follows and is tried in, so that planning takes linear time.
const maxTriedDeps = 8

// appendCandidates appends the groups that are worth trying for a launch: the last few
// that it follows, and the last to use each of its arrays.
func appendCandidates(candidates []*group, l *plan.Launch, deps []*group, lastUser map[*plan.Buffer]*group) []*group {
	candidates = append(candidates, deps[max(0, len(deps)-maxTriedDeps):]...)
	for _, a := range l.Args {
		if a.View == nil {
			continue
		}
		if g := lastUser[a.View.Buffer]; g != nil && !slices.Contains(candidates, g.current()) {
			candidates = append(candidates, g.current())
		}
	}
	return candidates
}

// graphOfGroups returns the graph that has a node for each group, or a chain if its launches could not be fused after all.
func (o *optimiser) graphOfGroups(groups []*group) *plan.Graph {
	out := &plan.Graph{Nodes: make([]plan.Node, 0, len(groups))}
	for _, g := range groups {
		deps := make([]int, len(g.deps))
		for i, d := range g.deps {
			deps[i] = d.position
		}
		deps = plan.SortedSet(deps)
		if g.fused == nil {
			out.Nodes = append(out.Nodes, plan.Node{Task: g.first.Task, Deps: deps, Site: g.first.Site})
		} else {
			for i, s := range o.launchesOf(g.fused) {
				if i > 0 {
					deps = []int{len(out.Nodes) - 1}
				}
				out.Nodes = append(out.Nodes, plan.Node{Task: s.Launch, Deps: deps, Site: s.Site})
			}
		}
		g.position = len(out.Nodes) - 1
	}
	return out
}
