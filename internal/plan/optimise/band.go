package optimise

// Banding runs several sweeps over a band of rows while it is in a core's cache.
//
// A sweep over a grid that is larger than the cache waits for memory. A banded loop fetches the grid once for several passes:
//
//	repeat 60 { B = smooth(A)        becomes      repeat 20 { for each band of rows:
//	            A = smooth(B) }                                   3 times: B = smooth(A); A = smooth(B), each a row further back }
//
// The same goes for a chain of tasks outside any loop, such as a blur and the edge detection that reads it.
// Package banding says when that is legal and when it pays.

import (
	"errors"
	"fmt"
	"slices"

	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/plan/banding"
)

func (o *optimiser) bandingEnvironment() banding.Environment {
	return banding.Environment{Target: o.target, Name: o.report.name, Zones: o.zonesOf}
}

// bandLoop is the pass that makes each pass of a loop a round of several. If it cannot, it bands the chains in the loop's bodies.
func (o *optimiser) bandLoop(loop *loopDraft) {
	original := loop.original
	if !o.target.RunsBands || loop.persistent != nil || !banding.MayExceedCache(original, o.target) {
		return
	}
	hasSeveralPasses := original.Cond != nil || original.Count > 1
	if hasSeveralPasses && !plan.Contains[*plan.Loop](original.Body) {
		task, err := banding.Loop(original, loop.bodies, o.bandingEnvironment())
		if err == nil {
			o.useRounds(loop, task)
			return
		}
		if isWorthExplaining(err) {
			o.report.note(Declined, "the loop at %v is not banded: %v", loop.site, err)
		}
	}
	o.rewriteBodies(loop, func(body *plan.Graph) *plan.Graph { return o.bandChains(body, loop.at) })
}

// useRounds has a loop run a banded task in place of its bodies.
func (o *optimiser) useRounds(loop *loopDraft, task *plan.Banded) {
	const phaseBytes = 8
	task.Progress = o.newTemp(loop.site, "progress", plan.BandProgressBytes)
	rounds := *loop.original
	rounds.Body = graphOfOne(task, loop.site)
	rounds.Number = nil // it counts passes, which are no longer those of this loop
	if rounds.Cond == nil {
		rounds.Count = (task.Count-1)/task.Passes + 1
	}
	progress := task.Progress.Buffer
	loop.persistent = &phasedLoop{start: plan.Zero(progress), loop: &rounds, phase: &plan.View{Buffer: progress, Elem: phaseBytes}}
	certain := ""
	if task.Cond != nil {
		certain = " that are certain to be needed"
	}
	o.report.note(Banded, "the loop at %v runs up to %d passes%s over each band of %s while it is in the cache", loop.site, task.Passes, certain, bandSize(task))
}

func bandSize(task *plan.Banded) string {
	if task.BandRows == 1 {
		return "one row"
	}
	return fmt.Sprint(task.BandRows, " rows")
}

// bandChains is the pass that makes one task of consecutive nodes, each of which follows an earlier one of them.
// A chain grows for as long as it can be banded.
func (o *optimiser) bandChains(g *plan.Graph, at place) *plan.Graph {
	if !o.target.RunsBands || !at.repeated || !banding.MayExceedCache(g, o.target) {
		return g
	}
	out := &plan.Graph{Nodes: make([]plan.Node, 0, len(g.Nodes))}
	positions := make([]int, len(g.Nodes)) // in out
	for first := 0; first < len(g.Nodes); {
		n := g.Nodes[first]
		task, end, whyNoLonger := o.longestChain(g, first)
		switch {
		case task != nil:
			n.Task = task
			o.report.note(Banded, "the chain from %v to %v runs over each band of %s while it is in the cache",
				title(g.Nodes[first]), title(g.Nodes[end-1]), bandSize(task))
		case isWorthExplaining(whyNoLonger) && !at.isInLoop: // a loop has a line of its own
			o.report.note(Declined, "the chain of %v and %v is not banded: %v", title(n), title(g.Nodes[end]), whyNoLonger)
		}
		n.Deps = plan.SortedSet(renumbered(n.Deps, positions))
		for ; first < end; first++ {
			positions[first] = len(out.Nodes)
		}
		out.Nodes = append(out.Nodes, n)
	}
	return out
}

// longestChain returns the task for the nodes from first up to end, which is nil if that is only one node.
// Its error is nil, or says why the node at end cannot be banded with them.
func (o *optimiser) longestChain(g *plan.Graph, first int) (task *plan.Banded, end int, err error) {
	end = first + 1
	for end < len(g.Nodes) && mayJoinChain(g, first, end) {
		nodes := g.Nodes[first : end+1]
		if !banding.MayExceedCache(&plan.Graph{Nodes: nodes}, o.target) {
			break
		}
		longer, err := banding.Chain(nodes, o.bandingEnvironment())
		if err != nil {
			return task, end, err
		}
		task = longer
		end++
	}
	return task, end, nil
}

// isWorthExplaining reports whether there is a reason against bands, other than that they are not needed.
func isWorthExplaining(err error) bool { return err != nil && !errors.Is(err, banding.ErrFitsInCache) }

// mayJoinChain reports whether a node follows one of those from first up to itself, and waits for nothing that the first does not.
func mayJoinChain(g *plan.Graph, first, node int) bool {
	n := g.Nodes[node]
	if !hasRows(g.Nodes[first].Task) || !hasRows(n.Task) {
		return false
	}
	outside := filtered(n.Deps, func(d int) bool { return d < first })
	if len(outside) == len(n.Deps) {
		return false
	}
	return g.AllPrecede(plan.SortedSet(outside), []int{first}) && !needsMoreTemps(g.Nodes[first:node], n)
}

// hasRows reports whether a task is a launch, a copy or a fill of more than one index or element.
func hasRows(t plan.Task) bool {
	switch t := t.(type) {
	case *plan.Launch:
		return t.Range.Size() > 1
	case *plan.Copy:
		return t.Dst.Len() > 1
	case *plan.Fill:
		return t.Dst.Len() > 1
	}
	return false
}

// needsMoreTemps reports whether a node has a new temporary that could take over the memory of one of a chain's. Within one task it could not.
func needsMoreTemps(chain []plan.Node, n plan.Node) bool {
	earlier, own := plan.Temps(&plan.Graph{Nodes: chain}), plan.Temps(n.Task)
	isNew := func(b *plan.Buffer) bool { return !slices.Contains(earlier, b) }
	mayHaveEnded := func(b *plan.Buffer) bool { return !slices.Contains(own, b) }
	return slices.ContainsFunc(own, isNew) && slices.ContainsFunc(earlier, mayHaveEnded)
}
