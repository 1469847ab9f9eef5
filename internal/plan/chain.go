package plan

// This file counts the kernels in a pass of a loop, since a GPU needs some number of them.
//
// A GPU that starts a kernel again too soon can find that it still counts as running, and
// that ruins the context (Xid 13, SKEDCHECK22_INVALIDATE_ACTIVE_QMD). So two others must
// run before any kernel's next turn. Here c is in a chain of two, which is one too few:
//
//	a ── b ─┬─ d
//	     c ─┘
//
// On an H100 with driver 580, shared by twelve processes, chains of two failed once in
// 3.5 million passes. Chains of three did not fail in 45 million.

import "slices"

// MinChain is how many kernels a GPU needs in a row in each pass of a loop.
const MinChain = 3

// LastMayDecide reports whether the last node of a loop's body is placed to decide on the next pass.
// It must be the body's only end, and the body must hold no loop. A body that is too short
// needs another kernel anyway, and that one decides.
func (g *Graph) LastMayDecide() bool {
	return len(g.Leaves()) == 1 && !Contains[*Loop](g) && len(g.OutsideChains(MinChain)) == 0
}

// LeastKernels returns how many kernels a task is sure to run, one after another.
func LeastKernels(t Task) int {
	switch t.(type) {
	case *Loop, *Branch, *Folded, *Persistent, *Blocked, *Stamp:
		return 1
	}
	return len(Kernels(nil, t))
}

// OutsideChains returns the nodes that have a task, and are on no path that is sure to run so many kernels.
func (g *Graph) OutsideChains(length int) (outside []int) {
	own := make([]int, len(g.Nodes))
	before := make([]int, len(g.Nodes)) // the most kernels on a path to each node
	for i, n := range g.Nodes {
		own[i] = LeastKernels(n.Task)
		for _, d := range n.Deps {
			before[i] = max(before[i], before[d]+own[d])
		}
	}

	after := make([]int, len(g.Nodes)) // the most kernels on a path from each node
	for i, n := range slices.Backward(g.Nodes) {
		if n.Task != nil && before[i]+own[i]+after[i] < length {
			outside = append(outside, i)
		}
		for _, d := range n.Deps {
			after[d] = max(after[d], own[i]+after[i])
		}
	}
	return outside
}
