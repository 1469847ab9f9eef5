package plan

// This file answers whether a path of edges leads from one node to another.
//
// A search back from the later node always finds out, but one search for each node of
// a large graph would take quadratic time. So two forests are cut from the graph: in
// one each node hangs below its deepest dependency, and in the other below the successor
// that has the longest way to go. Whether a node is below another in a forest takes two
// comparisons. That settles most questions at once, and ends most searches in a step or two.

import (
	"container/heap"
	"iter"
	"slices"
)

// An ancestry answers questions about the paths of one graph. Its slices go by node.
type ancestry struct {
	deps   [][]int // in ascending order
	depth  []int   // the length of the longest path to the node
	height []int   // the length of the longest path from the node
	merge  []int   // the nearest node, going back from this one, that has not exactly one dependency

	down forest // each node is below its deepest dependency
	up   forest // each node is below its highest successor

	// These are the state of the search back from one node, which goes on when the next question is about the same.
	target   int   // the node that the search started from
	search   int   // counts the searches
	foundBy  []int // the latest search that met the node
	frontier latestFirst

	steps int // the nodes and edges looked at, for tests
}

func newAncestry(g *Graph) *ancestry {
	n := len(g.Nodes)
	a := &ancestry{
		deps:    make([][]int, n),
		depth:   make([]int, n),
		height:  make([]int, n),
		merge:   make([]int, n),
		foundBy: make([]int, n),
		target:  none,
	}
	deepestDep := slices.Repeat([]int{none}, n)
	for i, node := range g.Nodes {
		a.deps[i] = node.Deps
		if !slices.IsSorted(node.Deps) {
			a.deps[i] = slices.Sorted(slices.Values(node.Deps))
		}
		for _, d := range a.deps[i] {
			if a.depth[d]+1 >= a.depth[i] {
				a.depth[i] = a.depth[d] + 1
				deepestDep[i] = d
			}
		}
		a.merge[i] = i
		if len(node.Deps) == 1 {
			a.merge[i] = a.merge[node.Deps[0]]
		}
	}
	highestNext := slices.Repeat([]int{none}, n)
	for i, deps := range slices.Backward(a.deps) {
		for _, d := range deps {
			if a.height[i]+1 >= a.height[d] {
				a.height[d] = a.height[i] + 1
				highestNext[d] = i
			}
		}
	}
	a.down = newForest(deepestDep, slices.All, slices.Backward)
	a.up = newForest(highestNext, slices.Backward, slices.All)
	return a
}

// precedes reports whether two nodes are the same, or a path leads from the first to the second.
func (a *ancestry) precedes(early, late int) bool {
	if a.plainlyPrecedes(early, late) {
		return true
	}
	// Along any path the positions and the depths rise, and the heights fall.
	if early > late || a.depth[early] >= a.depth[late] || a.height[early] <= a.height[late] {
		return false
	}
	return a.searchBack(early, late)
}

// searchBack is precedes by a search from the later node. It takes the latest nodes
// first, so it can stop as soon as all that are left come before the earlier one.
func (a *ancestry) searchBack(early, late int) bool {
	if a.target != late {
		a.target = late
		a.search++
		a.frontier = append(a.frontier[:0], late)
	}
	found := a.foundBy[early] == a.search
	for !found && len(a.frontier) > 0 && a.frontier[0] > early {
		next := a.frontier[0]
		if a.plainlyPrecedes(early, next) {
			return true
		}
		heap.Pop(&a.frontier)
		for _, d := range a.deps[next] {
			found = found || a.plainlyPrecedes(early, d)
			if a.foundBy[d] != a.search {
				a.foundBy[d] = a.search
				heap.Push(&a.frontier, d)
			}
		}
	}
	return found
}

// plainlyPrecedes is precedes without a search, so it may miss a path.
func (a *ancestry) plainlyPrecedes(early, late int) bool {
	a.steps++
	if a.down.holds(early, late) || a.up.holds(late, early) {
		return true
	}
	if next := a.up.parent[early]; next != none && a.down.holds(next, late) {
		return true
	}
	_, isEdge := slices.BinarySearch(a.deps[late], early)
	return isEdge
}

// meeting takes two nodes that precede a third. It returns a node that both precede and
// that precedes the third, and it tries for an early one, which more nodes will follow.
func (a *ancestry) meeting(first, second, third int) int {
	const fewDeps = 4
	first, second = min(first, second), max(first, second)
	if a.plainlyPrecedes(first, second) {
		return second
	}
	merge := a.merge[third]
	if len(a.deps[merge]) <= fewDeps {
		for _, d := range a.deps[merge] {
			if a.plainlyPrecedes(first, d) && a.plainlyPrecedes(second, d) {
				return max(a.merge[d], second)
			}
		}
	}
	return max(merge, second)
}

// A forest numbers its nodes so that those below any one have consecutive numbers, starting with its own.
type forest struct {
	parent []int // or none, for a root
	number []int
	size   []int // how many nodes are below it, counting itself
}

// An order goes through the nodes of a forest, giving each with its parent.
type order func([]int) iter.Seq2[int, int]

// newForest takes the parent of each node, and the two ways to go through them.
func newForest(parents []int, parentsFirst, childrenFirst order) forest {
	f := forest{parent: parents, number: make([]int, len(parents)), size: make([]int, len(parents))}
	for node, parent := range childrenFirst(parents) {
		f.size[node]++
		if parent != none {
			f.size[parent] += f.size[node]
		}
	}
	nextBelow := make([]int, len(parents)) // the first number that is free below each node
	nextRoot := 0
	for node, parent := range parentsFirst(parents) {
		next := &nextRoot
		if parent != none {
			next = &nextBelow[parent]
		}
		f.number[node] = *next
		*next += f.size[node]
		nextBelow[node] = f.number[node] + 1
	}
	return f
}

// holds reports whether node is top or is below it.
func (f *forest) holds(top, node int) bool {
	return f.number[top] <= f.number[node] && f.number[node] < f.number[top]+f.size[top]
}

// latestFirst is a heap of nodes.
type latestFirst []int

func (h latestFirst) Len() int           { return len(h) }
func (h latestFirst) Less(i, j int) bool { return h[i] > h[j] }
func (h latestFirst) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *latestFirst) Push(node any)     { *h = append(*h, node.(int)) }

func (h *latestFirst) Pop() any {
	last := len(*h) - 1
	node := (*h)[last]
	*h = (*h)[:last]
	return node
}
