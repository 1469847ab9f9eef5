package plan

// This file says how the stages of a Persistent follow each other, if they come from a nest of loops and branches.

import (
	"errors"
	"fmt"
	"slices"
)

// A Nest cuts the stages of a [Persistent] into segments, each of which runs from its start to its end.
// Where the way forks, a last stage steers: it is replicated, and stores the number of the next segment in a scalar.
//
//	a; While(c) { b; If(d) { e }; f }; g       0: a; steer by c to 1 or 4
//	                                           1: b; steer by d to 2 or 3
//	                                           2: e
//	                                           3: f; count the pass, and steer by c to 1 or 4
//	                                           4: g
//
// The nest starts at segment 0, and ends at the number after its last. The kernel may return after
// any segment. The scalar then says where the next launch goes on.
type Nest struct {
	Segments []Segment
	// Position is the position in Scalars of an int32 that holds the number of the next segment. It must start as 0.
	Position int
}

// A Segment is some stages of a nest that follow each other. Its reductions and additions take effect within it.
type Segment struct {
	// First and End bound the numbers of its stages.
	First, End int
	// EndBarrier is set if a barrier follows the last stage.
	EndBarrier bool
	// Next is the segment that follows, or Steered.
	Next int
	// MayRepeat is set if it may steer to itself.
	MayRepeat bool
	// EndsLongPass is set if it ends a pass of a loop that may take long. There is a barrier in each such pass.
	EndsLongPass bool
	// Passes is the position in Scalars of the int64 that counts the ended passes of the innermost loop around it, or −1.
	Passes int
	// Routine is the first segment that has the same code, which may be this one. Such segments differ only
	// in Next, in the ranges and arguments of their stages, and in no argument that is a scalar.
	Routine int
}

// Steered is the Next of a segment whose last stage chooses the next one.
const Steered = -1

// LoopsLast returns the nodes of a body in an order that keeps to the edges, and in which
// one that holds a loop comes as late as it can, since it may be waiting for the others.
func (g *Graph) LoopsLast() []int { return loopsLast(g) }

// verifyNest checks that the segments cover the stages, lead to each other, and share code only if they are alike.
func (p *Persistent) verifyNest() error {
	segments := p.Nest.Segments
	if len(p.Phases) != 1 || p.Nest.Position < 0 || p.Nest.Position >= len(p.Scalars) {
		return errors.New("it is a nest, but has phases, or its position is no scalar")
	}
	covered := 0
	for i, s := range segments {
		if s.First != covered || s.End < s.First || s.End > len(p.Steps) {
			return fmt.Errorf("segment %d does not start where the one before it ends", i)
		}
		covered = s.End
		steers := s.Next == Steered && s.End > s.First && p.Steps[s.End-1].Replicated
		if !steers && (s.Next <= i || s.Next > len(segments)) {
			return fmt.Errorf("segment %d neither steers nor leads to a later one", i)
		}
		if s.Routine < 0 || s.Routine > i || !p.areAlike(s, segments[s.Routine]) {
			return fmt.Errorf("segment %d cannot have the code of segment %d", i, s.Routine)
		}
	}
	if covered != len(p.Steps) {
		return errors.New("some stages are in no segment")
	}
	return nil
}

func (p *Persistent) areAlike(a, b Segment) bool {
	sameCode := func(s, t Stage) bool { return s.Code == t.Code }
	sameStages := slices.EqualFunc(p.Phases[0][a.First:a.End], p.Phases[0][b.First:b.End], sameCode)
	return sameStages && slices.Equal(p.Steps[a.First:a.End], p.Steps[b.First:b.End]) && a.EndBarrier == b.EndBarrier
}
