package cuda

// This file limits how many nodes of a graph stand side by side.
//
// The driver's time to instantiate a graph grows with the square of its width: on an
// H200, 33 ms for a fan-out to 1,000 nodes and 2.5 s for one to 10,000. A GPU runs
// at most 128 kernels at once, so nothing is lost by putting the nodes in 128 chains.
// With a limit of two:
//
//	a ─┬─ b ─┬─ f        a ─┬─ b ── d ─┬─ f
//	   ├─ c ─┤              └─ c ── e ─┘
//	   ├─ d ─┤
//	   └─ e ─┘

import (
	"slices"

	"github.com/braid-gpu/braid/internal/plan"
)

// narrowedDeps returns the dependencies of each node. They imply those that the graph gives it.
func narrowedDeps(g *plan.Graph, maxWidth int) [][]int {
	deps := make([][]int, len(g.Nodes))
	// Nothing may wait for a loop without cause, since it might never end.
	if !isWiderThan(g, maxWidth) || hasLoop(g) {
		for i, n := range g.Nodes {
			deps[i] = n.Deps
		}
		return deps
	}
	chains := chainSet{maxWidth: maxWidth, chainOf: make([]int, len(g.Nodes))}
	for i, n := range g.Nodes {
		deps[i] = chains.add(i, n.Deps)
	}
	return deps
}

// A chainSet spreads the nodes of a graph over a limited number of chains.
type chainSet struct {
	maxWidth int
	chains   []chain
	chainOf  []int // by node
}

// A chain is nodes that each follow the one before.
type chain struct {
	tail int // the last of them, or noNode
	// followsBelow has a number for each chain. The tail follows all the nodes of that chain that are below it.
	followsBelow []int
}

const noNode = -1

// add puts the next node at the end of a chain. It takes the nodes that it must follow, and returns those that it is to follow.
func (s *chainSet) add(node int, required []int) (deps []int) {
	mine := s.chooseChain(required)
	s.chainOf[node] = mine
	c := &s.chains[mine]
	if c.tail != noNode {
		deps = append(deps, c.tail)
	}
	// Later nodes come first, since to follow one is to follow all before it in its chain.
	sorted := slices.Sorted(slices.Values(required))
	for _, dep := range slices.Backward(sorted) {
		theirs := s.chainOf[dep]
		isImplied := theirs == mine || dep < c.followsBelow[theirs]
		if !isImplied {
			deps = append(deps, dep)
			c.followsBelow[theirs] = dep + 1
		}
	}
	c.tail = node
	return deps
}

// chooseChain returns the chain for a node that must follow some others. The best is one that ends in one
// of those, then a new one, and then the one that was added to longest ago.
func (s *chainSet) chooseChain(required []int) int {
	for _, dep := range required {
		if s.chains[s.chainOf[dep]].tail == dep {
			return s.chainOf[dep]
		}
	}
	if len(s.chains) < s.maxWidth {
		s.chains = append(s.chains, chain{tail: noNode, followsBelow: make([]int, s.maxWidth)})
		return len(s.chains) - 1
	}
	oldest := 0
	for i := range s.chains {
		if s.chains[i].tail < s.chains[oldest].tail {
			oldest = i
		}
	}
	return oldest
}

// isWiderThan reports whether more than so many nodes are equally far from the graph's start.
func isWiderThan(g *plan.Graph, width int) bool {
	if len(g.Nodes) <= width {
		return false
	}
	depths := make([]int, len(g.Nodes))
	widths := make([]int, len(g.Nodes)) // by depth
	for i, n := range g.Nodes {
		for _, dep := range n.Deps {
			depths[i] = max(depths[i], depths[dep]+1)
		}
		widths[depths[i]]++
	}
	return slices.Max(widths) > width
}
