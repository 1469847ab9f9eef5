package optimise

// Fusion makes one launch of several that have the same range.
//
// Each launch has a fixed cost, and takes its arrays through memory once more. In a fused
// kernel each index runs all the parts in turn, and finds their elements still at hand:
//
//	for i: t[i] = a[i] * b[i]      becomes      for i: t[i] = a[i] * b[i]
//	for i: c[i] += t[i]                                c[i] += t[i]
//
// A launch may join a group of others if
//
//   - it has the same range and prefix, takes no kernel.Thread, and neither prints nor uses sync/atomic ([asFusable]);
//   - no index could tell that other indices have not yet run the earlier parts (fuseorder.go);
//   - no other task must run between them ([group.levelAfter]); and
//   - no host function, event, branch or loop would wait for more than it did ([optimiser.standingApart]).
//
// This file chooses the groups. It goes through a graph in order, and puts each launch in the
// group that it shares the most memory with, among those that it may join. Groups have levels,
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

	depsByMember [][]*group // kept only if there is a report
	position     int        // of its last node in the fused graph
}

// fuse is the pass that fuses the launches of a graph.
func (o *optimiser) fuse(g *plan.Graph, at place) *plan.Graph {
	if !at.repeated {
		return g
	}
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
			deps = append(deps, groupOf[d])
		}
		launch := asFusable(n.Task)
		mayFuse := launch != nil && !apart[i]

		var chosen *group
		if mayFuse {
			chosen = o.chooseGroup(launch, classes[i], deps, lastUser)
		}
		if chosen == nil {
			chosen = &group{first: n, standsApart: apart[i], class: classes[i]}
			groups = append(groups, chosen)
		}
		groupOf[i] = chosen

		if mayFuse {
			chosen.addLaunch(plan.Stage{Launch: launch, Site: n.Site})
			plan.OwnUses(launch, func(u plan.Use) { lastUser[u.View.Buffer] = chosen })
		}
		chosen.follow(deps)
		if o.report != nil {
			chosen.depsByMember = append(chosen.depsByMember, slices.Clone(deps))
		}
	}
	slices.SortStableFunc(groups, func(a, b *group) int { return cmp.Compare(a.level, b.level) })
	return groups
}

func (g *group) addLaunch(part plan.Stage) {
	if g.fused == nil {
		g.fused = new(fusedLaunch)
	}
	g.fused.add(part)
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

// chooseGroup returns the best group for a launch to join, or nil. The launch has a class, and follows deps.
// fuseexplain.go has words for each way in which this can refuse.
func (o *optimiser) chooseGroup(l *plan.Launch, class plan.Class, deps []*group, lastUser map[*plan.Buffer]*group) *group {
	var best *group
	bestShared := -1
	var buffer [2 * maxTriedDeps]*group
	for _, g := range appendCandidates(buffer[:0], l, deps, lastUser) {
		if g.fused == nil || g.class != class || !g.fused.parts[0].SameIndices(l) {
			continue
		}
		level := g.levelAfter(deps)
		shared := g.fused.sharedBytes(l)

		// A group that others follow cannot rise, or they would have to, and there could be a cycle.
		delaysOthers := level > g.level && g.followed
		// A launch that does not follow the group joins it only to share memory, and only if neither then waits longer.
		betterSideBySide := !slices.Contains(deps, g) && (level != g.level || shared == 0)
		// Beside a launch that fills the device, the cost of launching is nothing.
		savesNothing := shared == 0 && o.fillsDevice(l)
		if delaysOthers || betterSideBySide || savesNothing || shared <= bestShared {
			continue
		}
		if g.fused.keepsOrderWith(l) && g.fused.hasRoomFor(l, o.target) {
			best = g
			bestShared = shared
		}
	}
	return best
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
		if g := lastUser[a.View.Buffer]; g != nil && !slices.Contains(candidates, g) {
			candidates = append(candidates, g)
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
