package region

// This file writes the tree of a graph, with the blocks where layout.go puts them.

import (
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// Of returns the structured form of a verified kernel, which it does not modify.
// If k is reducible, the tree's Kernel is k and its instructions are those of k.
func Of(k *ir.Kernel) *Tree {
	graph, isReducible := graphOf(k)
	if !isReducible {
		k = withDispatchers(k)
		graph, _ = graphOf(k)
	}
	layOut(k, graph)
	s := &structurer{
		tree:  &Tree{Kernel: k, Values: k.Values},
		graph: graph,
		jumps: map[*Join]int{},
	}
	s.tree.Body = s.appendFrom(nil, step{to: &s.graph[0]}, nil)
	return s.tree
}

// A structurer writes a tree. Its methods take the join at which the body being written
// ends, as end. A jump there is a Yield. It is nil in the body of the kernel itself.
type structurer struct {
	tree  *Tree
	graph []vertex      // by block ID
	jumps map[*Join]int // how many of the jumps written so far lead to each join
}

// A step says what a body goes on with. The zero step means that the body is complete.
type step struct {
	from *vertex // the source of the edge that is taken; nil if control is already at the block
	to   *vertex
	args []*ir.Value
}

// appendFrom completes a body, starting with a step.
func (s *structurer) appendFrom(body Body, next step, end *Join) Body {
	for next.to != nil {
		if jump := s.jumpFor(next, end); jump != nil {
			return append(body, jump)
		}
		if next.to.isHeader() {
			body, next = s.appendLoop(body, next.to.loop, next.args, end)
		} else {
			body, next = s.appendBlock(body, next.to, end)
		}
	}
	return body
}

// jumpFor returns the jump that takes a step, or nil if the step's block is to be written in place.
func (s *structurer) jumpFor(next step, end *Join) *Jump {
	var jump *Jump
	switch {
	case next.from == nil:
		return nil
	case next.to.ID <= next.from.ID:
		jump = &Jump{Kind: Continue, To: next.to.loop.head, Args: next.args}
	case next.to.isFollower:
		jump = &Jump{Kind: Break, To: s.joinBefore(next.to), Args: next.args}
	default:
		return nil
	}
	if jump.To == end {
		jump.Kind = Yield
	}
	s.jumps[jump.To]++
	return jump
}

// joinBefore returns the join between a follower and the region that it follows.
func (s *structurer) joinBefore(follower *vertex) *Join {
	if follower.join != nil {
		return follower.join
	}
	if !follower.isHeader() {
		follower.join = &Join{Params: follower.Params}
		return follower.join
	}
	// The block's own parameters belong to the head of its loop.
	follower.join = &Join{entersLoop: follower.loop.head}
	for _, carried := range follower.Params {
		first := &ir.Value{ID: s.tree.Values, Op: ir.Phi, Type: carried.Type}
		s.tree.Values++
		follower.join.Params = append(follower.join.Params, first)
	}
	return follower.join
}

// stepAfterJoin returns the step from the join before a follower to the follower.
func (s *structurer) stepAfterJoin(follower *vertex) step {
	return step{to: follower, args: s.joinBefore(follower).Params}
}

// appendBlock appends a block's instructions and what its terminator becomes.
func (s *structurer) appendBlock(body Body, v *vertex, end *Join) (Body, step) {
	terminator := v.Terminator()
	if len(terminator.Targets) == 0 {
		return append(body, &Code{Instrs: slices.Clip(v.Instrs)}), step{}
	}
	if len(v.Instrs) > 1 {
		body = append(body, &Code{Instrs: slices.Clip(v.Instrs[:len(v.Instrs)-1])})
	}
	if len(v.followers) == 0 {
		if terminator.Op == ir.Jump {
			return body, s.stepAlong(v, 0)
		}
		return s.appendLastIf(body, v, end)
	}

	inner := s.joinBefore(v.followers[0])
	first := s.appendFrom(nil, s.stepAlong(v, 0), inner)
	if terminator.Op == ir.Jump {
		return s.appendWithFollowers(body, &Scope{Body: first, End: inner}, v.followers)
	}
	r := newIf(v)
	r.Then = first
	r.Else = s.appendFrom(nil, s.stepAlong(v, 1), inner)
	r.End = inner
	return s.appendWithFollowers(body, r, v.followers)
}

// newIf returns an If, without its bodies, for a block that ends in a branch.
func newIf(v *vertex) *If {
	r := &If{Branch: v.Terminator()}
	if v.loop != nil && v.loop.counted != nil && v.loop.counted.test == v {
		v.loop.counted.node.Test = r
	}
	return r
}

// stepAlong returns the step from a block to one of the targets of its terminator.
func (s *structurer) stepAlong(v *vertex, target int) step {
	terminator := v.Terminator()
	next := step{from: v, to: &s.graph[terminator.Targets[target].ID]}
	if terminator.Op == ir.Jump {
		next.args = terminator.Args
	}
	return next
}

// appendLastIf appends the If for a branch whose sides do not meet before the end of the body.
// If the smaller side never gets to that end, the other is written after the If, not in it:
//
//	if c { A; return } else { B }     becomes     if c { A; return }; B
func (s *structurer) appendLastIf(body Body, v *vertex, end *Join) (Body, step) {
	r := newIf(v)
	small, large := s.stepAlong(v, 0), s.stepAlong(v, 1)
	smallSide, largeSide := &r.Then, &r.Else
	if large.isSmallerThan(small) {
		small, large = large, small
		smallSide, largeSide = largeSide, smallSide
	}

	jumpsToEnd := s.jumps[end]
	*smallSide = s.appendFrom(nil, small, end)
	if s.jumps[end] == jumpsToEnd {
		r.End = new(Join)
		*largeSide = Body{&Jump{Kind: Yield, To: r.End}}
		return append(body, r), large
	}
	r.End = end
	*largeSide = s.appendFrom(nil, large, end)
	return append(body, r), step{}
}

// isSmallerThan orders the two edges of a branch. One that leaves a loop comes first,
// and otherwise the one that has fewer instructions written in its place.
func (e step) isSmallerThan(other step) bool {
	if e.leavesLoop() != other.leavesLoop() {
		return e.leavesLoop()
	}
	return e.size() < other.size()
}

// leavesLoop reports whether an edge ends outside the innermost loop that has its source.
func (e step) leavesLoop() bool {
	loop := e.from.loop
	if e.to.loop == loop {
		return false
	}
	entersInnerLoop := e.to.isHeader() && e.to.loop.parent == loop
	return !entersInnerLoop
}

// size returns about how many instructions are written in place of an edge.
func (e step) size() int {
	if e.to.isFollower || e.to.ID <= e.from.ID {
		return 0
	}
	return e.to.size
}

// appendLoop appends a loop whose first pass starts with the values in init.
func (s *structurer) appendLoop(body Body, l *naturalLoop, init []*ir.Value, end *Join) (Body, step) {
	jumpsToEnd := s.jumps[end]
	header, next := s.appendBlock(nil, l.header, l.head)
	loop := &Loop{Head: l.head, Init: init, Body: s.appendFrom(header, next, l.head)}
	if len(l.followers) > 0 {
		loop.End = s.joinBefore(l.followers[0])
	} else if s.jumps[end] > jumpsToEnd {
		loop.End = end
	}

	var r Region = loop
	if l.counted != nil {
		r = l.counted.complete(loop)
	}
	if len(l.followers) > 0 {
		return s.appendWithFollowers(body, r, l.followers)
	}
	return append(body, r), step{}
}

// appendWithFollowers appends a region that ends before the first of its followers. Each later
// follower needs a scope to end before it. The last one is left for the step that is returned:
//
//	scope { scope { region; first }; second }; third
func (s *structurer) appendWithFollowers(body Body, r Region, followers []*vertex) (Body, step) {
	last := len(followers) - 1
	for i, follower := range followers[:last] {
		end := s.joinBefore(followers[i+1])
		r = &Scope{Body: s.appendFrom(Body{r}, s.stepAfterJoin(follower), end), End: end}
	}
	return append(body, r), s.stepAfterJoin(followers[last])
}
