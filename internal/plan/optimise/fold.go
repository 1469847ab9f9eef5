package optimise

// This file saves the launch of a kernel that runs once, by leaving it to the last
// block of a kernel before it. The same block can then decide on a loop's next pass.

import (
	"slices"

	"github.com/braid-gpu/braid/internal/plan"
)

// brief returns the task as a launch that runs once and cannot take long, or nil.
func brief(t plan.Task) *plan.Launch {
	kernels := plan.Kernels(nil, t)
	if len(kernels) != 1 || !fusable(kernels[0]) || kernels[0].Range.Rank > 0 || kernels[0].Code.Loops {
		return nil
	}
	return kernels[0]
}

// hosts reports whether finding the last block of a launch costs less than another launch.
func (o *optimiser) hosts(t plan.Task) bool {
	l, _ := t.(*plan.Launch)
	return fusable(t) && l.Range.Rank > 0 && (l.Code.Reductions > 0 || l.Range.Size() <= o.Optimiser.FillingIndices)
}

func (o *optimiser) fold(g *plan.Graph, at place) *plan.Graph {
	if !o.Folding || !at.repeated {
		return g
	}
	g = &plan.Graph{Nodes: slices.Clone(g.Nodes)}
	leaves, spare := g.Leaves(), 0 // no node before spare can host
	for i, n := range g.Nodes {
		tail := brief(n.Task)
		if tail == nil {
			continue
		}
		head := -1
		if last := len(n.Deps) - 1; last >= 0 && (last == 0 || g.AllPrecede(n.Deps[:last], n.Deps[last:])) {
			head = n.Deps[last]
		} else if _, leaf := slices.BinarySearch(leaves, i); last < 0 && leaf && at.passing { // so that the pass has one end
			for spare < len(g.Nodes)-1 && !o.hosts(g.Nodes[spare].Task) {
				spare++
			}
			head = spare
		}
		if head < 0 || !o.hosts(g.Nodes[head].Task) {
			continue
		}
		h := &g.Nodes[head]
		stages := []plan.Stage{{Launch: h.Task.(*plan.Launch), Site: h.Site}, {Launch: tail, Site: n.Site}}
		if bulkOf(stages...).fitsLaunch(o.Target) && o.affords(keyOf("folded", stages)) {
			o.note(Folded, "%v runs in the last block of %v", title(n), title(*h))
			h.Task, g.Nodes[i].Task = &plan.Folded{Stages: stages}, nil
		}
	}
	g = withoutJoins(g)
	if at.passing && g.LastMayDecide() {
		o.foldDecision(&g.Nodes[len(g.Nodes)-1])
	}
	return g
}

func (o *optimiser) foldDecision(n *plan.Node) {
	if l, ok := n.Task.(*plan.Launch); ok && (o.hosts(l) || brief(l) == l) {
		if stages := []plan.Stage{{Launch: l, Site: n.Site}}; bulkOf(stages...).fitsLaunch(o.Target) && o.affords(keyOf("folded", stages)) {
			n.Task = &plan.Folded{Stages: stages}
		}
	}
	if _, ok := n.Task.(*plan.Folded); ok {
		o.note(Folded, "%v also decides on the next pass of its loop", title(*n))
	}
}
