package optimise

// Folding saves the launch of a brief kernel that runs once, by leaving it to
// whichever block of a neighbouring kernel ends last:
//
//	sum(x, total)      becomes      one launch: sum(x, total), and
//	check(total)                    then in its last block check(total)
//
// The kernel that has indices is the head, and the one that runs once is the tail. Folding
// is legal if all that the tail follows is the head or precedes it, since the last block runs
// after every index of the head and after its reductions. It is also legal if no edge touches the tail.
//
// In a loop that the device steers, the same block can then decide on the next pass, which saves one more launch.

import (
	"slices"

	"github.com/braid-gpu/braid/internal/plan"
)

// fold is the pass that folds the kernels of a graph.
func (o *optimiser) fold(g *plan.Graph, at place) *plan.Graph {
	if !o.target.Folding || !at.repeated || at.nest != nil {
		return g
	}
	g = &plan.Graph{Nodes: slices.Clone(g.Nodes)}
	leaves := g.Leaves()
	firstFree := 0 // no node before it can be a head
	for i, n := range g.Nodes {
		tail := asTail(n.Task)
		if tail == nil {
			continue
		}
		_, isLeaf := slices.BinarySearch(leaves, i)
		switch {
		case followsOneEnd(g, n):
			o.foldInto(&g.Nodes[n.Deps[len(n.Deps)-1]], &g.Nodes[i], tail)
		case len(n.Deps) == 0 && isLeaf && at.isDeviceLoopBody:
			// Any head will do. The pass then has one end fewer, and only a pass with one end can decide.
			for firstFree < len(g.Nodes)-1 && !o.canBeHead(g.Nodes[firstFree].Task) {
				firstFree++
			}
			o.foldInto(&g.Nodes[firstFree], &g.Nodes[i], tail)
		}
	}
	g = withoutJoins(g)
	if at.isDeviceLoopBody && g.LastMayDecide() {
		o.foldDecision(&g.Nodes[len(g.Nodes)-1])
	}
	return g
}

// asTail returns a task as one launch that runs once and cannot take long, or else nil.
func asTail(t plan.Task) *plan.Launch {
	launches := plan.Kernels(nil, t)
	if len(launches) != 1 {
		return nil
	}
	l := asFusable(launches[0])
	if l == nil || !runsOnce(l) || l.Code.Loops {
		return nil
	}
	return l
}

// canBeHead reports whether a task is a launch whose last block costs less to find than another launch does.
// A reduction finds that block anyway, and a small launch has few blocks to count.
func (o *optimiser) canBeHead(t plan.Task) bool {
	l := asFusable(t)
	return l != nil && !runsOnce(l) && (l.Code.Reductions > 0 || !o.fillsDevice(l))
}

// followsOneEnd reports whether a node has dependencies, and the last of them follows all the others.
func followsOneEnd(g *plan.Graph, n plan.Node) bool {
	last := len(n.Deps) - 1
	return last == 0 || last > 0 && g.AllPrecede(n.Deps[:last], n.Deps[last:])
}

// foldInto moves the launch of one node to the end of another's, if that can be a head. The first node is left empty.
func (o *optimiser) foldInto(head, from *plan.Node, tail *plan.Launch) {
	if !o.canBeHead(head.Task) {
		return
	}
	stages := []plan.Stage{{Launch: head.Task.(*plan.Launch), Site: head.Site}, {Launch: tail, Site: from.Site}}
	if o.reserveFolded(stages) {
		o.report.note(Folded, "%v runs in the last block of %v", title(*from), title(*head))
		head.Task = &plan.Folded{Stages: stages}
		from.Task = nil
	}
}

// foldDecision lets the last node of a loop's body decide on the next pass, which only a [plan.Folded] can.
func (o *optimiser) foldDecision(last *plan.Node) {
	if l, isLaunch := last.Task.(*plan.Launch); isLaunch && (o.canBeHead(l) || asTail(l) == l) {
		stages := []plan.Stage{{Launch: l, Site: last.Site}}
		if o.reserveFolded(stages) {
			last.Task = &plan.Folded{Stages: stages}
		}
	}
	if _, isFolded := last.Task.(*plan.Folded); isFolded {
		o.report.note(Folded, "%v also decides on the next pass of its loop", title(*last))
	}
}

// reserveFolded is [optimiser.reserveKernel] for stages that must also fit in one launch.
func (o *optimiser) reserveFolded(stages []plan.Stage) bool {
	return sizeOfStages(stages).canLaunch(o.target) && o.reserveKernel(kernelKey("folded", stages))
}
