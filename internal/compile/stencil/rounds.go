package stencil

// This file finds when the threads of a block must exchange cells.
//
// Each thread keeps a few cells in its registers. It gets their neighbours from other threads through shared
// memory, which takes a barrier. One exchange serves all steps until one needs a neighbour that has changed since:
//
//	exchange h
//	ex += h[i-1]        round 1
//	ey += h[i+1]
//	exchange ex
//	h += ex[i+1]        round 2
//
// A step that stores to a neighbour pushes. Its thread keeps the value, and after an exchange the neighbour takes it.

import (
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// A Round is the steps from First up to but not including End.
type Round struct {
	First, End int
	// Pulls is what they read in other cells, and so what is exchanged before them.
	Pulls []Tap
	// Pushes is what the last of them writes in other cells, and so what is exchanged after it.
	Pushes []Tap
}

// Rounds cuts the sweep's steps into as few rounds as can be.
func (s *Sweep) Rounds() []Round {
	var rounds []Round
	var round Round
	isChanged := make([]bool, len(s.Planes))
	for i := range s.Steps {
		step := &s.Steps[i]
		pulls := neighbours(step.Taps(ir.Load))
		needsNewValues := slices.ContainsFunc(pulls, func(t Tap) bool { return isChanged[t.Plane] })
		if needsNewValues || len(round.Pushes) > 0 {
			rounds = append(rounds, round)
			round = Round{First: i}
			clear(isChanged)
		}
		stores := step.Taps(ir.Store)
		for _, t := range stores {
			isChanged[t.Plane] = true
		}
		round.End = i + 1
		round.Pulls = withTaps(round.Pulls, pulls...)
		round.Pushes = neighbours(stores)
	}
	return append(rounds, round)
}

// Taps returns those that the step's loads or stores can reach, without repeats, in the kernel's order.
func (s *Step) Taps(op ir.Op) (taps []Tap) {
	for v := range s.Kernel.Instrs() {
		if v.Op != op {
			continue
		}
		for _, c := range s.Choices[v.ID] {
			taps = withTaps(taps, c.Tap)
		}
	}
	return taps
}

// withTaps appends those of some taps that a list lacks.
func withTaps(list []Tap, taps ...Tap) []Tap {
	for _, t := range taps {
		if !slices.Contains(list, t) {
			list = append(list, t)
		}
	}
	return list
}

// neighbours returns, in a new list, the taps that are in other cells.
func neighbours(taps []Tap) []Tap { return slices.DeleteFunc(slices.Clone(taps), Tap.IsOwn) }

// HasOuterHalo reports whether tiles need a halo even at the ends of the domain, in some dimension.
// They do if it wraps. They also do if any step pushes, since a cell at a tile's edge may receive anything.
func (s *Sweep) HasOuterHalo(dim int) bool {
	return s.Wraps[dim] || slices.ContainsFunc(s.Rounds(), func(r Round) bool { return len(r.Pushes) > 0 })
}

// PullsFor returns what a cell must read to receive some pushes. The plane of each is the number of its push.
func PullsFor(pushes []Tap) []Tap {
	pulls := make([]Tap, len(pushes))
	for i, push := range pushes {
		pulls[i].Plane = i
		for dim, offset := range push.Offset {
			pulls[i].Offset[dim] = -offset
		}
	}
	return pulls
}
