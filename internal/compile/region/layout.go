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

// layOut decides the place of each block of a reducible kernel, given its graph.
func layOut(k *ir.Kernel, graph []vertex) {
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
}

// needsJoin reports whether the block cannot simply be written in place of an edge to it.
func (v *vertex) needsJoin() bool {
	return len(v.sources) > 1 || len(v.Params) > 0 && !v.isHeader()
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
