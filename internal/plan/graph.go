package plan

// This file has what is commonly asked of a graph, and done to one.

import (
	"slices"

	"github.com/braid-gpu/braid/internal/errs"
)

// none is the number of a task or node that does not exist.
const none = -1

// SortedSet sorts a list of nodes and removes its repeats, in place, and returns what is left.
func SortedSet(nodes []int) []int {
	slices.Sort(nodes)
	return slices.Compact(nodes)
}

// addNode adds a node, and returns its position.
func (g *Graph) addNode(t Task, deps []int, site errs.Site) int {
	g.Nodes = append(g.Nodes, Node{Task: t, Deps: deps, Site: site})
	return len(g.Nodes) - 1
}

// append adds a node, and returns the dependencies for what follows it.
func (g *Graph) append(t Task, deps []int, site errs.Site) []int {
	return []int{g.addNode(t, deps, site)}
}

// join returns at most one node that stands for some others, so that two wide parts do not multiply their edges.
func (g *Graph) join(nodes []int, site errs.Site) []int {
	if len(nodes) <= 1 {
		return nodes
	}
	return g.append(nil, nodes, site)
}

// Splice appends the nodes of part to g, after deps, and returns the nodes that mark their end.
func (g *Graph) Splice(part *Graph, deps []int) (ends []int) {
	if len(part.Nodes) == 0 {
		return deps
	}
	first := len(g.Nodes)
	for _, n := range part.Nodes {
		if len(n.Deps) == 0 {
			g.addNode(n.Task, deps, n.Site)
		} else {
			g.addNode(n.Task, shifted(n.Deps, first), n.Site)
		}
	}
	return shifted(part.Leaves(), first)
}

// shifted returns the positions of some nodes once others have been put before them.
func shifted(nodes []int, by int) []int {
	positions := make([]int, len(nodes))
	for i, n := range nodes {
		positions[i] = n + by
	}
	return positions
}

// Leaves returns the nodes that nothing follows, in ascending order.
func (g *Graph) Leaves() (leaves []int) {
	followed := make([]bool, len(g.Nodes))
	for _, n := range g.Nodes {
		for _, d := range n.Deps {
			followed[d] = true
		}
	}
	for i := range g.Nodes {
		if !followed[i] {
			leaves = append(leaves, i)
		}
	}
	return leaves
}

// isChain reports whether each node directly follows the one before it, so that all are in order.
func (g *Graph) isChain() bool {
	for i := 1; i < len(g.Nodes); i++ {
		if !slices.Contains(g.Nodes[i].Deps, i-1) {
			return false
		}
	}
	return true
}

// maxSearchedEdges bounds the search of [Graph.AllPrecede], so that asking for each node of a graph takes linear time.
const maxSearchedEdges = 256

// AllPrecede reports whether a short search finds a path from each early node to each late
// one. It may miss a long path. The early nodes must be in ascending order.
func (g *Graph) AllPrecede(early, late []int) bool {
	edges := 0
	for _, start := range late {
		seen := map[int]bool{}
		queue := []int{start}
		for missing := len(early); missing > 0; queue = queue[1:] {
			if len(queue) == 0 {
				return false
			}
			for _, d := range g.Nodes[queue[0]].Deps {
				edges++
				if edges > maxSearchedEdges {
					return false
				}
				if d < early[0] || seen[d] {
					continue
				}
				seen[d] = true
				queue = append(queue, d)
				if _, isEarly := slices.BinarySearch(early, d); isEarly {
					missing--
				}
			}
		}
	}
	return true
}
