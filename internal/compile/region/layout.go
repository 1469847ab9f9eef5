package region

// This file decides where each block of a reducible graph stands in the tree.
//
// It follows Ramsey, "Beyond Relooper". A block that one edge leads to is written in place of
// that edge. A block where paths meet is a follower of its immediate dominator: it is written
// after the region that the dominator opens, and the edges to it become breaks.
//
// Ramsey leaves the code that comes after a loop inside it. Here a block outside a loop whose
// dominator is inside follows the loop, unless it is only the way out of an early exit:
//
//	loop {
//		if !more { break }
//		if found { A; return }     one edge leads to A, and it has no loop, so it stays
//		B
//	}
//	C                              C follows the loop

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

// needsJoin reports whether the block cannot simply be written in place of an edge to it.
func (v *vertex) needsJoin() bool {
	return len(v.sources) > 1 || len(v.Params) > 0 && !v.isHeader()
}

// layOut returns a vertex for each block of a reducible kernel, by its ID.
func layOut(k *ir.Kernel, idom ir.Dominators) []vertex {
	graph := make([]vertex, len(k.Blocks))
	for id, block := range k.Blocks {
		v := &graph[id]
		v.Block = block
		if id > 0 {
			v.dominator = &graph[idom[id]]
		}
		for _, target := range block.Terminator().Targets {
			to := &graph[target.ID]
			if target.ID > id {
				to.sources = append(to.sources, v)
			} else {
				to.latches = append(to.latches, v)
			}
		}
	}
	loops := findLoops(graph)
	measure(graph)
	findCounters(k, graph, loops)
	for id := 1; id < len(graph); id++ {
		v := &graph[id]
		if left := v.outermostLoopLeft(); left != nil {
			left.exits = append(left.exits, v)
		} else if v.needsJoin() {
			v.isFollower = true
			v.dominator.followers = append(v.dominator.followers, v)
		}
	}
	for _, loop := range loops {
		loop.chooseFollowers()
	}
	return graph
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

// measure sums up, for each vertex, the blocks that it dominates.
func measure(graph []vertex) {
	for id := range slices.Backward(graph) {
		v := &graph[id]
		v.size += len(v.Instrs)
		switch v.Terminator().Op {
		case ir.Jump:
			v.size--
		case ir.Branch:
			v.branches = true
		case ir.Panic:
			v.panics = true
		}
		v.repeats = v.repeats || v.isHeader()
		if above := v.dominator; above != nil {
			above.size += v.size
			above.branches = above.branches || v.branches
			above.repeats = above.repeats || v.repeats
			above.panics = above.panics || v.panics
		}
	}
}

// outermostLoopLeft returns the outermost loop that has the block's dominator but not the block, or nil.
func (v *vertex) outermostLoopLeft() (left *naturalLoop) {
	around := v.loop
	if v.isHeader() {
		around = around.parent
	}
	for loop := v.dominator.loop; loop != around; loop = loop.parent {
		left = loop
	}
	return left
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

// chooseFollowers decides which exits are written after the loop: the one by which
// it normally ends, those where paths meet, and those that lead to other loops.
func (l *naturalLoop) chooseFollowers() {
	normal := l.normalExit()
	for _, exit := range l.exits {
		isCodeAfterLoop := exit == normal && exit.size > 0
		if isCodeAfterLoop || exit.needsJoin() || exit.repeats {
			exit.isFollower = true
			l.followers = append(l.followers, exit)
		}
	}
}

// normalExit returns the exit by which a reader would expect the loop to end, or nil.
// If the loop has no counter that says, it is the one with the most code.
func (l *naturalLoop) normalExit() (normal *vertex) {
	if l.counted != nil {
		return l.counted.exit
	}
	for _, exit := range l.exits {
		if !exit.onlyPanics() && (normal == nil || exit.size > normal.size) {
			normal = exit
		}
	}
	return normal
}

// onlyPanics reports whether the block starts straight code that ends in a Panic.
func (v *vertex) onlyPanics() bool { return v.panics && !v.branches }
