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

import (
	"math"
	"slices"
)

// MinChain is how many kernels a GPU needs in a row in each pass of a loop.
const MinChain = 3

// LeastKernels returns how many kernels a task is sure to run, one after another.
func LeastKernels(t Task) int {
	switch t.(type) {
	case *Loop, *Branch, *Folded, *Persistent, *Stamp:
		return 1
	}
	return len(Kernels(nil, t))
}

// ChainLength returns the greatest n such that every node is on a path that is sure to run n kernels.
func (g *Graph) ChainLength() int {
	if len(g.Nodes) == 0 {
		return 0
	}
	own := make([]int, len(g.Nodes))
	before := make([]int, len(g.Nodes)) // the most kernels on a path to each node
	for i, n := range g.Nodes {
		own[i] = LeastKernels(n.Task)
		for _, d := range n.Deps {
			before[i] = max(before[i], before[d]+own[d])
		}
	}

	length := math.MaxInt
	after := make([]int, len(g.Nodes)) // and on a path from it
	for i, n := range slices.Backward(g.Nodes) {
		length = min(length, before[i]+own[i]+after[i])
		for _, d := range n.Deps {
			after[d] = max(after[d], own[i]+after[i])
		}
	}
	return length
}
