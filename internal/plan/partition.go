package plan

// This file gathers the nodes of a graph into parts, around some that must stand apart.
//
// Nodes share a part when the same of those come before them and the same come after,
// so gathering never makes one that stands apart wait for more. If H stands apart,
//
//	a ── b ── H ── c      becomes      (a ── b) ── H ── (c)
//	     └─── d                              └───── (d)
//
// and d is kept out of the first part, since H would then have to wait for it.

import (
	"fmt"
	"slices"
)

// Partition returns the nodes of a graph that does what g does. Each either stands
// apart, or is a Graph of those that do not, or is empty.
func Partition(g *Graph, standsApart func(Task) bool) []Node {
	apart := make([]bool, len(g.Nodes))
	for i, n := range g.Nodes {
		apart[i] = standsApart(n.Task)
	}
	if len(apart) > 0 && !slices.Contains(apart, true) {
		return inDependencyOrder([]Node{{Task: g, Site: g.Nodes[0].Site}})
	}

	var (
		classes   = g.Classes(apart)
		parts     []Node
		partFor   = map[Class]int{}
		partOf    = make([]int, len(g.Nodes))
		positions = make([]int, len(g.Nodes)) // within their parts
	)
	for i, n := range g.Nodes {
		number, exists := partFor[classes[i]]
		switch {
		case apart[i]:
			number = len(parts)
			parts = append(parts, Node{Task: n.Task, Site: n.Site})
		case !exists:
			number = len(parts)
			partFor[classes[i]] = number
			parts = append(parts, Node{Task: new(Graph), Site: n.Site})
		}
		partOf[i] = number

		part := &parts[number]
		var innerDeps []int
		for _, d := range n.Deps {
			if partOf[d] == number {
				innerDeps = append(innerDeps, positions[d])
			} else {
				part.Deps = append(part.Deps, partOf[d])
			}
		}
		if !apart[i] {
			positions[i] = part.Task.(*Graph).addNode(n.Task, innerDeps, n.Site)
		}
	}
	return inDependencyOrder(parts)
}

// inDependencyOrder puts each part after its dependencies, and empties those that do nothing.
func inDependencyOrder(parts []Node) (order []Node) {
	positions := slices.Repeat([]int{none}, len(parts))
	var place func(int) int
	place = func(i int) int {
		if positions[i] != none {
			return positions[i]
		}
		part := parts[i]
		for j, d := range part.Deps {
			part.Deps[j] = place(d)
		}
		part.Deps = SortedSet(part.Deps)
		if g, isGraph := part.Task.(*Graph); isGraph && !g.hasTask() {
			part.Task = nil
		}
		positions[i] = len(order)
		order = append(order, part)
		return positions[i]
	}
	for i := range parts {
		place(i)
	}
	return order
}

func (g *Graph) hasTask() bool {
	return slices.ContainsFunc(g.Nodes, func(n Node) bool { return n.Task != nil })
}

// A Class stands for the nodes that stand apart which a node follows, and those which it precedes.
// Nodes of one class can be gathered without making any of those wait for more.
type Class struct{ follows, precedes int }

// Classes returns the class of each node, given which nodes stand apart.
func (g *Graph) Classes(apart []bool) []Class {
	classes := make([]Class, len(g.Nodes))
	if !slices.Contains(apart, true) {
		return classes
	}
	successors := make([][]int, len(g.Nodes))
	for i, n := range g.Nodes {
		for _, d := range n.Deps {
			successors[d] = append(successors[d], i)
		}
	}
	follows := newReachNumbering(len(g.Nodes))
	for i, n := range g.Nodes {
		follows.number(i, n.Deps, apart[i])
	}
	precedes := newReachNumbering(len(g.Nodes))
	for i, next := range slices.Backward(successors) {
		precedes.number(i, next, apart[i])
	}
	for i := range classes {
		classes[i] = Class{follows: follows.numbers[i], precedes: precedes.numbers[i]}
	}
	return classes
}

// A reachNumbering numbers nodes so that those with equal numbers reach the same nodes
// that stand apart, by edges in one direction.
//
// A number stands for a set of nodes that stand apart, and 0 for the empty set. A node gets the
// number of its neighbours if they agree, and otherwise one for the union of theirs.
// Numbers never fall along an edge, so gathering nodes by them cannot make a cycle.
type reachNumbering struct {
	numbers  []int          // by node
	includes [][]int        // for each number, the earlier ones whose sets are part of its own
	unions   map[string]int // the number for each list of numbers
}

func newReachNumbering(nodes int) reachNumbering {
	return reachNumbering{numbers: make([]int, nodes), includes: [][]int{nil}}
}

// number numbers a node, given the neighbours through which it reaches others. Those must have their numbers.
func (r *reachNumbering) number(node int, neighbours []int, standsApart bool) {
	var reached []int
	for _, n := range neighbours {
		reached = append(reached, r.numbers[n])
	}
	reached = withoutIncluded(SortedSet(reached), r.includes)
	switch {
	case standsApart:
		r.numbers[node] = r.newNumber(reached)
	case len(reached) == 1:
		r.numbers[node] = reached[0]
	case len(reached) > 1:
		r.numbers[node] = r.numberOfUnion(reached)
	}
}

func (r *reachNumbering) newNumber(included []int) int {
	r.includes = append(r.includes, included)
	return len(r.includes) - 1
}

func (r *reachNumbering) numberOfUnion(numbers []int) int {
	if r.unions == nil {
		r.unions = map[string]int{}
	}
	key := fmt.Sprint(numbers)
	if r.unions[key] == 0 {
		r.unions[key] = r.newNumber(numbers)
	}
	return r.unions[key]
}

// withoutIncluded removes from a sorted list the numbers whose sets are plainly part of that of its last.
func withoutIncluded(numbers []int, includes [][]int) []int {
	if len(numbers) <= 1 {
		return numbers
	}
	inLast := includes[numbers[len(numbers)-1]]
	return slices.DeleteFunc(numbers, func(number int) bool {
		_, isIncluded := slices.BinarySearch(inLast, number)
		return number == 0 || isIncluded
	})
}
