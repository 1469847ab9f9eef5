package optimise

// This file chooses which launches to fuse. It goes through a graph in order and
// puts each launch in the group that it shares the most memory with, among those
// that it may join. Groups have levels, and every edge leads to a higher one, so
// there is never a cycle, and no group that others follow is ever put off.

import (
	"cmp"
	"slices"

	"github.com/braid-gpu/braid/internal/plan"
)

// A group is a node of the fused graph.
type group struct {
	plan.Node // of its first member
	*blend    // nil unless launches may join it

	apart    bool       // nothing may wait for it, or it for anything, because of fusion
	class    [2]int     // which tasks that stand apart it follows and precedes; see [plan.Graph.Classes]
	deps     []*group   // that it directly follows
	follows  [][]*group // those that each member directly follows; only if there is a report
	level    int        // higher than that of each of deps
	followed bool       // some group directly follows it
	position int        // of its last node in the fused graph
}

func fusable(t plan.Task) bool {
	l, ok := t.(*plan.Launch)
	return ok && !l.Code.IR.Threaded && !l.Code.Prints && l.Range.Size() > 0
}

// slow reports whether a launch may take long while it leaves most of the device to others.
func (o *optimiser) slow(l *plan.Launch) bool {
	return l.Code.IR.Threaded || l.Code.Loops && l.Range.Size() < o.Optimiser.SlowBelowIndices
}

// standingApart marks what no fusion may make anything wait for: all but
// kernels, copies and fills, and slow kernels if they could run side by side.
// In that case it also returns two of those.
func (o *optimiser) standingApart(g *plan.Graph) (apart []bool, sideBySide []plan.Node) {
	apart = make([]bool, len(g.Nodes))
	var slow []int
	for i, n := range g.Nodes {
		switch t := n.Task.(type) {
		case nil, *plan.Copy, *plan.Fill:
		case *plan.Launch:
			if o.slow(t) {
				slow = append(slow, i)
			}
		default:
			apart[i] = true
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

// firstUnordered returns the first two of some nodes of which the later is not known to follow the one before it, or nil.
func firstUnordered(g *plan.Graph, nodes []int) []plan.Node {
	for i := 1; i < len(nodes); i++ {
		if !g.AllPrecede(nodes[i-1:i], nodes[i:i+1]) {
			return []plan.Node{g.Nodes[nodes[i-1]], g.Nodes[nodes[i]]}
		}
	}
	return nil
}

func (o *optimiser) fuse(g *plan.Graph) *plan.Graph {
	apart, sideBySide := o.standingApart(g)
	before, after := g.Classes(apart)
	var (
		groups  []*group
		groupOf = make([]*group, len(g.Nodes))
		latest  = map[*plan.Buffer]*group{} // to use each
		deps    []*group
	)
	for i, n := range g.Nodes {
		deps = deps[:0]
		for _, d := range n.Deps {
			deps = append(deps, groupOf[d])
		}
		class := [2]int{before[i], after[i]}
		joins := fusable(n.Task) && !apart[i]
		var home *group
		if joins {
			home = o.choose(n.Task.(*plan.Launch), class, deps, latest)
		}
		if home == nil {
			home = &group{Node: n, apart: apart[i], class: class}
			groups = append(groups, home)
			if joins {
				home.blend = new(blend)
			}
		}
		groupOf[i] = home
		if joins {
			home.add(plan.Stage{Launch: n.Task.(*plan.Launch), Site: n.Site})
			plan.OwnUses(n.Task, func(u plan.Use) { latest[u.View.Buffer] = home })
		}
		home.follow(deps)
		if o.report != nil {
			home.follows = append(home.follows, slices.Clone(deps))
		}
	}
	slices.SortStableFunc(groups, func(a, b *group) int { return cmp.Compare(a.level, b.level) })
	if o.report != nil {
		grouping{optimiser: o, groups: groups, sideBySide: sideBySide}.explain()
	}
	return o.graphOf(groups)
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

// levelAfter returns the least level at which a group could hold a member with some edges.
func (g *group) levelAfter(deps []*group) (level int) {
	for _, d := range deps {
		if d != g {
			level = max(level, d.level+1)
		}
	}
	return level
}

// choose returns the group for a launch to join, or nil. separation.go explains each way in which it can refuse.
func (o *optimiser) choose(l *plan.Launch, class [2]int, deps []*group, latest map[*plan.Buffer]*group) (best *group) {
	const maxCandidates = 8
	candidates := slices.Clone(deps[max(0, len(deps)-maxCandidates):])
	for _, a := range l.Args {
		if a.View != nil && latest[a.View.Buffer] != nil && !slices.Contains(candidates, latest[a.View.Buffer]) {
			candidates = append(candidates, latest[a.View.Buffer])
		}
	}
	most := -1
	for _, g := range candidates {
		if g.blend == nil || g.class != class || l.Range != g.parts[0].Range {
			continue
		}
		level, shared := g.levelAfter(deps), g.shares(l)
		betterSideBySide := !slices.Contains(deps, g) && (level != g.level || shared == 0)
		delaysOthers := level > g.level && g.followed
		savesNothing := shared == 0 && l.Range.Size() > o.Optimiser.FillingIndices
		if betterSideBySide || delaysOthers || savesNothing || shared <= most {
			continue
		}
		if !g.clashesWith(l) && g.fits(l, o.Target) {
			best = g
			most = shared
		}
	}
	return best
}

// clashesWith reports whether some index of l could see an access out of order, if l ran within the blend.
func (b *blend) clashesWith(l *plan.Launch) (found bool) {
	plan.OwnUses(l, func(later plan.Use) {
		found = found || slices.ContainsFunc(b.uses, func(earlier plan.Use) bool { return clashes(earlier, later, l.Range.Rank) })
	})
	return found
}

func (o *optimiser) graphOf(groups []*group) *plan.Graph {
	out := &plan.Graph{Nodes: make([]plan.Node, 0, len(groups))}
	for _, g := range groups {
		deps := make([]int, len(g.deps))
		for i, d := range g.deps {
			deps[i] = d.position
		}
		slices.Sort(deps)
		g.Deps = slices.Compact(deps)
		if g.blend == nil {
			out.Nodes = append(out.Nodes, g.Node)
		} else {
			for _, s := range o.launches(g.blend) {
				out.Nodes = append(out.Nodes, plan.Node{Task: s.Launch, Deps: g.Deps, Site: s.Site})
				g.Deps = []int{len(out.Nodes) - 1}
			}
		}
		g.position = len(out.Nodes) - 1
	}
	return out
}
