package plan

// This file keeps branches and loops from running side by side within the body of another.
//
// NVIDIA's driver 580 can lose the end of such conditional nodes. All of them finish, but the node
// that follows them never starts, and the graph neither ends nor can be cancelled. So within
// a body each follows the one before it. Other nodes keep their places, as does all that is in no body:
//
//	While{ If ─┬─ d }      becomes      While{ If ── Repeat ─┬─ d }
//	   Repeat ─┤                                           c ─┘
//	        c ─┘

import (
	"cmp"
	"slices"
)

// OneConditionalAtATime returns a graph like g in which a path joins any two conditionals of one body.
func OneConditionalAtATime(g *Graph) *Graph {
	if !Contains[*Loop](g) && !Contains[*Branch](g) {
		return g
	}
	return g.rebuild(func(t Task) Task {
		switch t := t.(type) {
		case *Loop:
			loop := *t
			loop.Body = chainConditionals(t.Body)
			return &loop
		case *Branch:
			branch := *t
			branch.Cases = nil
			for _, body := range t.Cases {
				branch.Cases = append(branch.Cases, chainConditionals(body))
			}
			return &branch
		}
		return t
	})
}

// isConditional reports whether a GPU may need a conditional node for a task. Foreign work gets one to be skipped after a fault.
func isConditional(t Task) bool {
	switch t.(type) {
	case *Loop, *Branch, *Foreign:
		return true
	}
	return false
}

// chainConditionals returns a body in which each conditional follows the one before it.
func chainConditionals(body *Graph) *Graph {
	chained := new(Graph)
	positions := make([]int, len(body.Nodes)) // in chained
	previous := -1
	for _, i := range loopsLast(body) {
		n := body.Nodes[i]
		n.Deps = slices.Clone(n.Deps)
		for k, dep := range n.Deps {
			n.Deps[k] = positions[dep]
		}
		positions[i] = len(chained.Nodes)
		if isConditional(n.Task) {
			if previous >= 0 && !slices.Contains(n.Deps, previous) {
				n.Deps = append(n.Deps, previous)
			}
			previous = positions[i]
		}
		chained.Nodes = append(chained.Nodes, n)
	}
	return chained
}

// loopsLast returns the nodes in an order that keeps to the edges, and in which one
// that holds a loop comes as late as it can, since it may be waiting for the others.
func loopsLast(g *Graph) []int {
	// A node has twice the most loops on a path to it as its rank, and one more if it holds a loop itself.
	ranks := make([]int, len(g.Nodes))
	order := make([]int, len(g.Nodes))
	for i, n := range g.Nodes {
		order[i] = i
		for _, dep := range n.Deps {
			ranks[i] = max(ranks[i], ranks[dep]+ranks[dep]%2)
		}
		if Contains[*Loop](n.Task) {
			ranks[i]++
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(ranks[a], ranks[b]) })
	return order
}
