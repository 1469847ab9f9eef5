package cuda

import (
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/braid-gpu/braid/internal/plan"
)

var maxWidth = smallGPU.Driver.MaxGraphWidth

// layered returns a graph of three wide layers, in which a node follows a few of any earlier layer, or all of them.
func layered(r *rand.Rand) *plan.Graph {
	g := new(plan.Graph)
	for range 3 {
		earlier := len(g.Nodes)
		for range 3*maxWidth + r.IntN(maxWidth) {
			count := r.IntN(4)
			if r.IntN(100) == 0 {
				count = earlier
			}
			g.Nodes = append(g.Nodes, plan.Node{Deps: r.Perm(earlier)[:min(count, earlier)]})
		}
	}
	return g
}

func TestNarrowingKeepsEveryOrderWithFewEdges(t *testing.T) {
	for seed := range uint64(10) {
		g := layered(rand.New(rand.NewPCG(seed, 0)))
		narrow := new(plan.Graph)
		ancestors := make([]big.Int, len(g.Nodes))
		for i, deps := range narrowedDeps(g, maxWidth) {
			narrow.Nodes = append(narrow.Nodes, plan.Node{Deps: deps})
			if len(deps) > maxWidth || len(slices.Compact(slices.Sorted(slices.Values(deps)))) != len(deps) {
				t.Fatalf("seed %d: node %d follows %v", seed, i, deps)
			}
			for _, d := range deps {
				ancestors[i].Or(&ancestors[i], &ancestors[d]).SetBit(&ancestors[i], d, 1)
			}
			for _, d := range g.Nodes[i].Deps {
				if ancestors[i].Bit(d) == 0 {
					t.Fatalf("seed %d: node %d does not follow %d", seed, i, d)
				}
			}
		}
		if !isWiderThan(g, maxWidth) || isWiderThan(narrow, maxWidth) {
			t.Fatalf("seed %d: the graph is wide before: %v, and after: %v", seed, isWiderThan(g, maxWidth), isWiderThan(narrow, maxWidth))
		}
	}
}

func TestNothingIsPutBehindALoop(t *testing.T) {
	g := &plan.Graph{Nodes: make([]plan.Node, 2*maxWidth)}
	g.Nodes[0].Task = &plan.Loop{Body: new(plan.Graph)}
	if edges := slices.Concat(narrowedDeps(g, maxWidth)...); len(edges) > 0 {
		t.Errorf("there are %d new edges", len(edges))
	}
}
