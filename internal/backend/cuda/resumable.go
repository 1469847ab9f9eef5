package cuda

// This file prepares a graph with loops for being suspended.
//
// A suspended graph is resumed by launching it again from its start, so whatever has run must be
// skipped, and so must whatever follows the loop that suspended. Loops and branches see to that
// themselves. All other nodes are gathered into groups, each of which is run once:
//
//	a ── b ── loop ── c     becomes     once{a ── b} ── loop ── once{c}

import "github.com/braid-gpu/braid/internal/plan"

// resumable returns g with the nodes that stand beside loops gathered into groups, at every depth.
// A graph without loops is returned as it is.
func resumable(g *plan.Graph) *plan.Graph {
	if !hasLoop(g) {
		return g
	}
	parts := plan.Partition(g, hasLoop)
	for i, part := range parts {
		switch t := part.Task.(type) {
		case *plan.Graph:
			parts[i].Task = runOnce(t)
		case *plan.Loop:
			parts[i].Task = &plan.Loop{Cond: t.Cond, TestFirst: t.TestFirst, Count: t.Count, Body: resumable(t.Body)}
		case *plan.Branch:
			parts[i].Task = resumableBranch(t)
		}
	}
	return &plan.Graph{Nodes: parts}
}

// resumableBranch takes a branch that has a loop. It takes the same case again
// when the graph resumes, so a case without a loop must be a group too.
func resumableBranch(b *plan.Branch) *plan.Branch {
	result := &plan.Branch{Selector: b.Selector, Signed: b.Signed}
	for _, body := range b.Cases {
		if hasLoop(body) || len(body.Nodes) == 0 {
			result.Cases = append(result.Cases, resumable(body))
		} else {
			result.Cases = append(result.Cases, plan.GraphOf(runOnce(body)))
		}
	}
	return result
}

// runOnce returns a group. That is a Branch without a selector, whose second case has the nodes.
func runOnce(g *plan.Graph) *plan.Branch { return &plan.Branch{Cases: []*plan.Graph{{}, g}} }

func hasLoop(t plan.Task) bool { return plan.Contains[*plan.Loop](t) }
