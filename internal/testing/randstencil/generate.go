package randstencil

// This file chooses what kind of program a seed gives, and how large it is.

import (
	"math/rand/v2"
	"slices"

	"github.com/braid-gpu/braid"
)

// A Scale bounds the size of programs.
type Scale struct {
	// Extents holds the greatest extent of a grid's interior, for grids of one, two and three dimensions.
	Extents [3]int
	// Work is about the most cells that the sweeps of a usual program visit. One program in ten may do several times as much, and two far less.
	Work int
}

// The scales for the simulated GPU and for a real one.
var (
	Small = Scale{Extents: [3]int{700, 68, 13}, Work: 12_000}
	Large = Scale{Extents: [3]int{20_000, 300, 50}, Work: 800_000}
)

// maxPasses is the greatest count of a loop.
const maxPasses = 40

// A generator builds one program.
type generator struct {
	*Program
	*rand.Rand
	scale    Scale
	isOracle bool
	// zeroing has the statements with which the oracle starts, to zero what stands for its Temps.
	zeroing []statement

	// isPure is set if the program is one loop of sweeps, with nothing between them.
	isPure bool
	// usesViews is set if grids may be parts of larger arrays.
	usesViews bool
	// owesFault is set while the program is to have a fault that has not been planted yet.
	owesFault bool
}

func newGenerator(dev *braid.Device, seed uint64, scale Scale) *generator {
	return &generator{Program: &Program{dev: dev}, Rand: rand.New(rand.NewPCG(seed, 0)), scale: scale}
}

func (g *generator) chance(percent int) bool { return g.IntN(100) < percent }

// between returns a number from lo to hi, both included.
func (g *generator) between(lo, hi int) int { return lo + g.IntN(hi-lo+1) }

func oneOf[T any](g *generator, choices ...T) T { return choices[g.IntN(len(choices))] }

// insert puts statements at a random place among others. The program has no race wherever that is, since all run in order.
func (g *generator) insert(body []statement, more ...statement) []statement {
	return slices.Insert(body, g.IntN(len(body)+1), more...)
}

func (g *generator) generate() *Program {
	g.way = oneOf(g, asOneNode, asOneNode, asOneNode, asOneNode, asOneNode, asChain, asChain, asStreamWork)
	g.launches = 1
	if g.way != asStreamWork && g.chance(20) {
		g.launches = 2
	}
	g.usesViews = g.chance(30)

	compose := oneOf(g, compose[int32], compose[int32], compose[int32], compose[float64], compose[float64], compose[uint8])
	if g.chance(6) {
		compose = (*generator).jacobi
	}
	g.statements = compose(g)
	if g.isOracle {
		g.statements = []statement{g.block(append(g.zeroing, g.statements...))}
	}
	return g.Program
}

// compose returns the statements of a program whose grids have cells of type T.
func compose[T cell](g *generator) []statement {
	rank := oneOf(g, 1, 2, 2, 2, 3)
	scheme := pickScheme[T](g)
	switch kind := g.IntN(100); {
	case kind < 46:
		g.isPure = true
		passes := g.passes()
		s := newSimulation[T](g, rank, passes*scheme.cost)
		return s.loop(passes, scheme.sweep)
	case kind < 76:
		g.owesFault = g.chance(30)
		passes := g.passes()
		s := newSimulation[T](g, rank, passes*scheme.cost)
		return slices.Concat(s.sometimesSweep(), s.loop(passes, scheme.sweep), s.sometimesSweep())
	case kind < 90:
		g.owesFault = g.chance(20)
		passes := g.between(1, 9)
		s := newSimulation[T](g, rank, passes*nestCost)
		return s.loop(passes, func(s *simulation[T]) []statement { return s.nest(2) })
	default:
		g.owesFault = g.chance(20)
		s := newSimulation[T](g, rank, 4*scheme.cost)
		return s.once(oneOf(g, scheme.sweep, (*simulation[T]).pipeline))
	}
}

// passes returns the count of a loop. Most are high enough for every rewrite.
func (g *generator) passes() int {
	if g.chance(15) {
		return g.between(1, 7)
	}
	return min(g.between(8, maxPasses), g.between(8, maxPasses+maxPasses/2))
}

// interior returns the shape of an interior that the program can afford to sweep so many times.
// It shortens one dimension at a time, so that a small grid may still be many tiles long.
func (g *generator) interior(rank, sweeps int) shape {
	// The sizes have random numbers of their own, so that the scale has little effect on the rest of a program.
	sizes := rand.New(rand.NewPCG(g.Uint64(), 0))
	work := g.scale.Work
	switch g.IntN(10) {
	case 0:
		work *= 6
	case 1, 2:
		work /= 16
	}
	s := make(shape, rank)
	for dim := range s {
		s[dim] = 1 + sizes.IntN(g.scale.Extents[rank-1])
		if g.chance(8) {
			s[dim] = 1 + sizes.IntN(3)
		}
	}
	for s.cells() > 1 && s.cells()*sweeps*g.launches > work {
		dim := sizes.IntN(rank)
		s[dim] = max(s[dim]*3/4, 1)
	}
	return s
}
