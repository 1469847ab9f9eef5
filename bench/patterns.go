package main

// This file times stencil loops in the many styles that users write them in.
// Each must give the same bytes as it does with the optimiser off.

import (
	"fmt"
	"slices"
)

// A pattern is one style of loop. Its lines start with "patterns-" and its name.
type pattern struct {
	name       string
	build      builder
	dimensions int
}

var styles = []pattern{
	{"grayscott", grayScott, 2},
	{"life", life, 2},
	{"clamped", clampedHeat, 2},
	{"poisson", pingPong, 2},
	{"fdtd", yeePlane, 2},
	{"ghosts", mirroredHeat, 2},
	{"redblack", redBlack, 2},
	{"rod", rod, 1},
	{"push", pushedFluid, 2},
	{"seismic", seismic, 2},
}

// named returns a builder that gives the pattern's name to what it builds.
func (p pattern) named() builder {
	return func(s *session, n, steps int) simulation {
		sim := p.build(s, n, steps)
		sim.name, sim.size, sim.steps = "patterns-"+p.name, n, steps
		return sim
	}
}

// checkPatternName refuses a value of the -pattern flag that names no pattern.
func checkPatternName(name string) error {
	var names []string
	for _, p := range styles {
		names = append(names, p.name)
	}
	if name != "" && !slices.Contains(names, name) {
		return fmt.Errorf("unknown pattern %q; want one of %v", name, names)
	}
	return nil
}

func patterns(s *session) error {
	for _, p := range styles {
		if s.pattern != "" && s.pattern != p.name {
			continue
		}
		sizes := []int{s.scaled(2048, 512), 256}
		if p.dimensions == 1 {
			sizes = []int{s.scaled(1<<24, 1<<20), 1 << 14}
		}
		for _, n := range sizes {
			if err := s.timeAgainstUnoptimised(p.named(), n, s.scaled(stencilSteps, 20)); err != nil {
				return err
			}
		}
	}
	return nil
}
