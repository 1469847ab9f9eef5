package stencil

// This file finds how far wrong values spread from the edges of a tile.
//
// Each plane has a margin of wrong cells on each side, which starts at 0. A step that reads
// a plane one cell to the left gives its results a left margin that is 1 wider than that plane's.

import (
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// A Halo is how many cells at the start and at the end of a tile are wrong, in each dimension.
type Halo struct{ Before, After Vector }

// widen makes h hold the wrong cells that come from reading at an offset in a plane that has some margin.
func (h *Halo) widen(margin Halo, offset Vector) {
	for dim, distance := range offset {
		h.Before[dim] = max(h.Before[dim], margin.Before[dim]-distance)
		h.After[dim] = max(h.After[dim], margin.After[dim]+distance)
	}
}

func (h Halo) plus(more Halo) Halo {
	for dim := range MaxRank {
		h.Before[dim] += more.Before[dim]
		h.After[dim] += more.After[dim]
	}
	return h
}

// Halos returns the halo after 0 sweeps, after 1, and so on up to some number.
func (s *Sweep) Halos(most int) []Halo {
	var edges Halo
	loads := make([][]Tap, len(s.Steps))
	stores := make([][]Tap, len(s.Steps))
	for i := range s.Steps {
		loads[i] = s.Steps[i].Taps(ir.Load)
		stores[i] = s.Steps[i].Taps(ir.Store)
		if len(neighbours(stores[i])) == 0 {
			edges = edges.plus(s.takeEdgeOffsets(&s.Steps[i], loads[i]))
		}
	}

	halos := make([]Halo, most+1)
	margins := make([]Halo, len(s.Planes))
	var widest Halo
	for sweep := 1; sweep <= most; sweep++ {
		for i := range s.Steps {
			var results Halo
			for _, t := range loads[i] {
				results.widen(margins[t.Plane], t.Offset)
			}
			widest.widen(results, Vector{})
			for number, pull := range PullsFor(stores[i]) {
				margin := &margins[stores[i][number].Plane]
				margin.widen(results, pull.Offset)
				widest.widen(*margin, Vector{})
			}
		}
		halos[sweep] = widest.plus(edges)
	}
	return halos
}

// takeEdgeOffsets sets to 0 the offsets of a step's loads in its thin dimensions, and returns the halo that they stand for.
//
// A step such as u[0] = u[1] carries a wrong value one cell further, but only where that
// crosses cell 0. That happens once however many sweeps there are, unless the dimension wraps.
func (s *Sweep) takeEdgeOffsets(step *Step, loads []Tap) (halo Halo) {
	for i := range loads {
		var taken Vector
		for dim := range s.Rank {
			if step.Thin[dim] && !s.Wraps[dim] {
				taken[dim] = loads[i].Offset[dim]
				loads[i].Offset[dim] = 0
			}
		}
		halo.widen(Halo{}, taken)
	}
	return halo
}

// IsThin reports whether the step has only one cell in some dimension, so that most threads have none of its cells.
func (s *Step) IsThin() bool { return slices.Contains(s.Thin[:], true) }
