package randstencil

// This file has the grids of a program, and the random arguments of its kernels.

import (
	"math/rand/v2"
	"slices"
)

// A simulation is a grid that sweeps change, and makes the statements that work on it.
type simulation[T cell] struct {
	*generator
	// shape is that of every grid, with its halo. Staggered grids are a little larger.
	shape shape
	// halo is how far a stencil over the interior may read.
	halo int
	// state is the grid that each sweep starts from, and leaves its result in.
	state field[T]
	// spare has the planes of an array that are not yet in use as grids.
	spare []field[T]
	// seconds has the second grids of the pass that is being made.
	seconds []field[T]
	// clock belongs to the innermost loop around the statements that are being made.
	clock *clock
}

// newSimulation returns one whose grid is small enough for so many sweeps.
func newSimulation[T cell](g *generator, rank, sweeps int) *simulation[T] {
	s := &simulation[T]{generator: g, shape: g.interior(rank, sweeps), halo: oneOf(g, 0, 1, 1, 1, 1, 1, 2, 2, 3, 3)}
	for dim := range s.shape {
		s.shape[dim] += 2 * s.halo
	}
	s.state = s.grid("a")
	return s
}

func (s *simulation[T]) rank() int { return len(s.shape) }

func (s *simulation[T]) whole() box { return s.shape.whole() }

func (s *simulation[T]) inside() box { return s.whole().inner(s.halo) }

// byRank returns the member of a family of kernels for the simulation's grids.
func (s *simulation[T]) byRank(family ...any) any { return family[s.rank()-1] }

func isFloat[T cell]() bool { return T(1)/2 != 0 }

func randomCell[T cell](r *rand.Rand) T {
	if isFloat[T]() {
		return T(2*r.Float64() - 1)
	}
	return T(r.Int32())
}

func randomBool(r *rand.Rand) bool { return r.IntN(2) == 0 }

// weights returns coefficients with which no value is forgotten. Those of integers are odd. Those of floats
// are so large that a grid does not settle within a program, and so small that it does not overflow.
func (s *simulation[T]) weights() weights[T] {
	weight := func() T {
		sign := oneOf(s.generator, -1, 1)
		if isFloat[T]() {
			return T(float64(sign*s.between(20, 36)) / 64)
		}
		return T(sign * (2*s.IntN(8) + 1))
	}
	return weights[T]{A: weight(), B: weight(), C: weight(), Bias: T(s.between(1, 9))}
}

// grid returns a new grid of random cells.
func (s *simulation[T]) grid(name string) field[T] {
	if s.usesViews && len(s.spare) == 0 && s.chance(20) {
		const planes = 3
		stack := newArray(s.generator, "stack", append(shape{planes}, s.shape...), randomCell[T])
		for _, i := range s.Perm(planes) {
			s.spare = append(s.spare, stack.plane(i))
		}
	}
	if len(s.spare) > 0 {
		plane := s.spare[0]
		s.spare = s.spare[1:]
		return plane
	}
	return newGrid(s.generator, name, s.shape, randomCell[T])
}

// second returns a grid for the values between two kernels, which is often a Temp.
func (s *simulation[T]) second(name string) field[T] {
	var f field[T]
	if s.chance(45) {
		f = newTemp[T](s.generator, name, s.shape)
	} else {
		f = s.grid(name)
	}
	s.seconds = append(s.seconds, f)
	return f
}

// newGrid returns a field of some shape, which may be a view of a larger or a flat array.
func newGrid[T any](g *generator, name string, s shape, value func(*rand.Rand) T) field[T] {
	if !g.usesViews || g.chance(30) {
		return newArray(g, name, s, value)
	}
	if g.chance(40) {
		before := g.IntN(4)
		flat := newArray(g, name, shape{before + s.cells() + g.IntN(3)}, value)
		return flat.view(box{{before, before + s.cells()}}).reshape(s)
	}
	larger, part := slices.Clone(s), s.whole()
	for dim, extent := range s {
		before := g.IntN(4)
		larger[dim] += before + g.IntN(3)
		part[dim] = span{before, before + extent}
	}
	return newArray(g, name, larger, value).view(part)
}

// offset returns one of at most some distance, and at most the grid's extent, in each dimension.
func (s *simulation[T]) offset(distance int) offset {
	o := make(offset, s.rank())
	for dim, extent := range s.shape {
		if limit := min(distance, extent); s.chance(75) {
			o[dim] = s.between(-limit, limit)
		}
	}
	return o
}

// cellOf returns the place of a cell in a box that is not empty. It is often at an edge.
func (g *generator) cellOf(b box) offset {
	place := make(offset, len(b))
	for dim, along := range b {
		inside := along.lo + int(g.Float64()*float64(along.hi-along.lo))
		place[dim] = oneOf(g, along.lo, along.hi-1, inside, inside, inside)
	}
	return place
}

// rangeWithin returns the range of a sweep, given the widest that it may have. That must hold the interior.
func (s *simulation[T]) rangeWithin(widest box) box {
	switch choice := s.IntN(100); {
	case choice < 65:
		return s.inside()
	case choice < 90:
		return widest
	}
	part := slices.Clone(widest)
	for dim, along := range part {
		part[dim].lo = min(along.lo+s.IntN(4), along.hi-1)
		part[dim].hi = max(along.hi-s.IntN(4), part[dim].lo+1)
	}
	return part
}
