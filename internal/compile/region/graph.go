package region

// This file finds the loops of a kernel's graph.

import (
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// A vertex is a block of the graph, with what is known of its place.
type vertex struct {
	*ir.Block
	dominator *vertex      // the immediate one; nil for the entry
	sources   []*vertex    // the start of each edge that comes forwards to this block
	latches   []*vertex    // the start of each edge that comes back to it, which makes it a loop's header
	loop      *naturalLoop // the innermost that has this block; nil if none has

	// latchDominator is the nearest block that dominates all the latches, so every whole pass runs it. Only a header has one.
	latchDominator *vertex

	// These describe the blocks that this one dominates, itself included.
	size     int  // the number of their instructions, jumps aside
	branches bool // one of them ends in a branch
	repeats  bool // one of them is a loop's header
	panics   bool // one of them ends in a Panic

	followers  []*vertex // are written after the region that this block ends with, in order
	isFollower bool      // this block follows another, or a loop
	join       *Join     // where the jumps that come forwards to a follower lead
}

// A naturalLoop is a header, and the blocks that it dominates and that lead back to it.
type naturalLoop struct {
	header    *vertex
	parent    *naturalLoop
	exits     []*vertex // blocks outside with their dominator inside, for which this is the outermost such loop
	followers []*vertex // those of the exits that are written after the loop, in order
	head      *Join
	counted   *countedLoop // nil unless the loop becomes a For
}

func (v *vertex) isHeader() bool { return len(v.latches) > 0 }

// graphOf returns a vertex for each block of a kernel, by its ID. It also reports whether the
// kernel is reducible, which it is if every edge that goes back ends at a dominator of its source.
func graphOf(k *ir.Kernel) (graph []vertex, isReducible bool) {
	graph = make([]vertex, len(k.Blocks))
	verticesOf := func(blocks []*ir.Block) (vertices []*vertex) {
		for _, block := range blocks {
			vertices = append(vertices, &graph[block.ID])
		}
		return vertices
	}
	dominators := k.Dominators()
	isReducible = true
	for id, preds := range k.Predecessors() {
		forward, back := ir.SplitEdges(preds, id)
		v := &graph[id]
		v.Block = k.Blocks[id]
		v.sources = verticesOf(forward)
		v.latches = verticesOf(back)
		if id > 0 {
			v.dominator = &graph[dominators[id]]
		}
		if v.isHeader() {
			common := dominators.CommonTo(back)
			v.latchDominator = &graph[common]
			isReducible = isReducible && dominators.Dominates(id, common)
		}
	}
	return graph, isReducible
}

// findLoops sets the loop of each vertex, and returns the loops. It walks backwards from the
// latches of each header. Inner loops are found first, and later walks step over them whole.
func findLoops(graph []vertex) (loops []*naturalLoop) {
	for id := range slices.Backward(graph) {
		header := &graph[id]
		if !header.isHeader() {
			continue
		}
		loop := &naturalLoop{header: header, head: &Join{Params: header.Params}}
		loops = append(loops, loop)
		header.loop = loop
		for work := slices.Clone(header.latches); len(work) > 0; work = work[1:] {
			v := work[0]
			if v.loop == nil {
				v.loop = loop
				work = append(work, v.sources...)
			} else if inner := v.loop.outermost(); inner != loop {
				inner.parent = loop
				work = append(work, inner.header.sources...)
			}
		}
	}
	return loops
}

// outermost returns the outermost loop that is known so far to hold l, or else l.
func (l *naturalLoop) outermost() *naturalLoop {
	for l.parent != nil {
		l = l.parent
	}
	return l
}

// has reports whether a block is in the loop.
func (l *naturalLoop) has(v *vertex) bool {
	for around := v.loop; around != nil; around = around.parent {
		if around == l {
			return true
		}
	}
	return false
}
