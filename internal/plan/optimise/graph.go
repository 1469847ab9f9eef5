package optimise

// This file holds the two graph passes that only prepare for others, and small tools for graphs.

import (
	"slices"

	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
)

// optimiseBodies is the pass that optimises each loop and each case of a branch. The graph
// that a loop turns into is spliced in, with an empty node to mark its end.
func (o *optimiser) optimiseBodies(g *plan.Graph, at place) *plan.Graph {
	if !slices.ContainsFunc(g.Nodes, hasBodies) {
		return g
	}
	out := &plan.Graph{Nodes: make([]plan.Node, 0, len(g.Nodes))}
	positions := make([]int, len(g.Nodes)) // in out
	for i, n := range g.Nodes {
		n.Deps = renumbered(n.Deps, positions)
		switch t := n.Task.(type) {
		case *plan.Loop:
			replacement := o.optimiseLoop(o.newLoopDraft(t, n.Site, at))
			n.Deps = out.Splice(replacement, n.Deps)
			n.Task = nil
		case *plan.Branch:
			n.Task = o.optimiseBranch(t, at)
		}
		positions[i] = len(out.Nodes)
		out.Nodes = append(out.Nodes, n)
	}
	return out
}

func hasBodies(n plan.Node) bool {
	switch n.Task.(type) {
	case *plan.Loop, *plan.Branch:
		return true
	}
	return false
}

func (o *optimiser) optimiseBranch(b *plan.Branch, at place) *plan.Branch {
	at.isDeviceLoopBody = false
	better := *b
	better.Cases = make([]*plan.Graph, len(b.Cases))
	for i, body := range b.Cases {
		better.Cases[i] = o.optimiseGraph(body, at)
	}
	return &better
}

// removeJoins is the pass that removes joins, which are nodes without a task.
// What followed a join follows its dependencies directly:
//
//	a ─┬─ join ── c    becomes    a ─┬─ c
//	b ─┘                          b ─┘
//
// That is always legal. A join of many nodes stays, since it keeps edges from multiplying.
func (*optimiser) removeJoins(g *plan.Graph, _ place) *plan.Graph { return withoutJoins(g) }

func withoutJoins(g *plan.Graph) *plan.Graph {
	const fewDeps = 4
	out := &plan.Graph{Nodes: make([]plan.Node, 0, len(g.Nodes))}
	ends := make([][]int, len(g.Nodes)) // the nodes of out that stand for each of g
	for i, n := range g.Nodes {
		var deps []int
		for _, d := range n.Deps {
			deps = append(deps, ends[d]...)
		}
		n.Deps = plan.SortedSet(deps)
		if n.Task == nil && len(n.Deps) <= fewDeps {
			ends[i] = n.Deps
			continue
		}
		ends[i] = []int{len(out.Nodes)}
		out.Nodes = append(out.Nodes, n)
	}
	return out
}

// graphOfOne returns the graph that has one node.
func graphOfOne(t plan.Task, site errs.Site) *plan.Graph {
	return &plan.Graph{Nodes: []plan.Node{{Task: t, Site: site}}}
}

// renumbered returns the new positions of some nodes.
func renumbered(nodes, positions []int) []int {
	moved := make([]int, len(nodes))
	for i, n := range nodes {
		moved[i] = positions[n]
	}
	return moved
}
