package dot

// This file draws the tasks of a graph, and the edges between them.

import (
	"fmt"
	"slices"

	"github.com/braid-gpu/braid/internal/plan"
)

// minFanForPoint is how many edges an empty node needs on each side to be drawn. With three
// in and three out, a point takes six edges where joining their ends directly would take nine.
const minFanForPoint = 3

// graph draws the nodes of g, and returns those that nothing precedes and those that nothing follows.
func (d *drawing) graph(g *plan.Graph) (roots, leaves []figure) {
	successors := make([]int, len(g.Nodes)) // how many each node has
	for _, n := range g.Nodes {
		for _, dep := range n.Deps {
			successors[dep]++
		}
	}

	// Figures are numbered in the order that they are drawn.
	var figures []figure
	var predecessors [][]int // for each figure, those that have an edge to it
	hasSuccessor := map[int]bool{}

	// A node stands for its own figure. One that is not drawn stands for those before it.
	standsFor := make([][]int, len(g.Nodes))

	for i, n := range g.Nodes {
		if fill, ok := n.Task.(*plan.Fill); ok && fill.Implicit { // the user did not ask for it
			n.Task = nil
		}
		var before []int
		for _, dep := range n.Deps {
			before = append(before, standsFor[dep]...)
		}
		before = withoutImplied(before, predecessors)
		if n.Task == nil && min(len(before), successors[i]) < minFanForPoint {
			standsFor[i] = before
			continue
		}

		f := d.task(n)
		for _, earlier := range before {
			hasSuccessor[earlier] = true
			d.dependency(figures[earlier], f)
		}
		if len(before) == 0 {
			roots = append(roots, f)
		}
		standsFor[i] = []int{len(figures)}
		figures = append(figures, f)
		predecessors = append(predecessors, before)
	}

	for i, f := range figures {
		if !hasSuccessor[i] {
			leaves = append(leaves, f)
		}
	}
	return roots, leaves
}

// withoutImplied sorts the numbers of some figures, and removes each that has a path
// to another of them. An edge from that one would say nothing new.
func withoutImplied(figures []int, predecessors [][]int) []int {
	slices.Sort(figures)
	figures = slices.Compact(figures)
	if len(figures) < 2 {
		return figures
	}
	first := figures[0] // edges lead to higher numbers, so the search can stop here
	implied := map[int]bool{}
	queue := slices.Clone(figures)
	for len(queue) > 0 {
		for _, earlier := range predecessors[queue[0]] {
			if earlier >= first && !implied[earlier] {
				implied[earlier] = true
				queue = append(queue, earlier)
			}
		}
		queue = queue[1:]
	}
	return slices.DeleteFunc(figures, func(f int) bool { return implied[f] })
}

// dependency draws an edge that is solid if values pass along it.
func (d *drawing) dependency(from, to figure) {
	passed, overwritten := sharedParts(from.task, to.task)
	labels := d.names.list(passed)
	for _, m := range d.names.list(overwritten) {
		labels = append(labels, small(grey, m+" (read first)"))
	}
	var attributes []string
	if len(labels) > 0 {
		attributes = append(attributes, fmt.Sprintf("label=< %s>", join(labels, "<br/> ")))
	}
	if len(passed) == 0 {
		attributes = append(attributes, "style=dashed")
	}
	d.edge(from.exit, to.entry, attributes...)
}

// task draws one node.
func (d *drawing) task(n plan.Node) (f figure) {
	switch t := n.Task.(type) {
	case nil:
		return d.point()
	case *plan.Loop:
		f = d.loop(t, n.Site)
	case *plan.Branch:
		f = d.branch(t, n.Site)
	default:
		f = d.node(fmt.Sprintf("fillcolor=%q", colour(t)), d.describe(t, n.Site))
	}
	f.task = n.Task
	return f
}
