package randstencil

// This file puts sweeps into loops and branches.

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/braid-gpu/braid"
)

// A clock has the scalars of one loop. Each is made when a statement first asks for it.
type clock struct {
	// passes is the most that the loop runs each time it starts.
	passes int
	// step counts them from 0, and is never more than passes.
	step *field[int]
	// total is the target of a sum that each pass computes.
	total *field[int64]
	// owesTotal is set while a statement needs the total, and none computes it yet.
	owesTotal bool
}

func (s *simulation[T]) step() field[int] {
	if s.clock.step == nil {
		s.clock.step = new(newScratch[int](s.generator, "step"))
	}
	return *s.clock.step
}

func (s *simulation[T]) total() field[int64] {
	if s.clock.total == nil {
		s.clock.total = new(newScratch[int64](s.generator, "total"))
		s.clock.owesTotal = true
	}
	return *s.clock.total
}

// fatalStep returns a step that the loop reaches unless it ends early.
func (s *simulation[T]) fatalStep() int { return s.IntN(s.clock.passes) }

// startClock gives the statements that are made next a clock of their own, until the result is called.
func (s *simulation[T]) startClock(passes int) (stop func()) {
	outer := s.clock
	s.clock = &clock{passes: passes}
	return func() { s.clock = outer }
}

// pass returns the statements of one pass: a sweep, any extras, and what computes the total.
func (s *simulation[T]) pass(sweep sweeper[T]) []statement {
	if s.chance(12) {
		s.total()
	}
	s.seconds = nil
	body := sweep(s)
	if !s.isPure {
		body = s.addExtras(body)
	}
	if s.clock.owesTotal {
		over := s.rangeWithin(s.whole())
		family := s.byRank(measure1Op[T], measure2Op[T], measure3Op[T])
		body = s.insert(body, call(family, over, s.state, s.total(), newScalar[T](s.generator, "least")))
	}
	if s.clock.total != nil && s.chance(60) {
		body = append(body, call(rememberOp, newScalar[int64](s.generator, "history"), s.total()))
	}
	return body
}

// once returns a pass that stands in no loop of its own.
func (s *simulation[T]) once(sweep sweeper[T]) []statement {
	defer s.startClock(1)()
	body := s.pass(sweep)
	if s.clock.step == nil {
		return body
	}
	return slices.Concat([]statement{fill(s.step(), s.IntN(2))}, body)
}

// sometimesSweep returns what may stand before or after a loop, which is usually nothing.
func (s *simulation[T]) sometimesSweep() []statement {
	switch s.IntN(8) {
	case 0:
		return []statement{s.pointwise().apply(s.state, s.state)}
	case 1:
		return s.once((*simulation[T]).copyingBack)
	}
	return nil
}

// loop returns a loop of at most so many passes, after the statements that prepare it.
func (s *simulation[T]) loop(passes int, sweep sweeper[T]) []statement {
	defer s.startClock(passes)()
	switch choice := s.IntN(100); {
	case choice < 38:
		return s.repeat(sweep)
	case choice < 58:
		index := s.step()
		body := s.block(s.pass(sweep))
		return []statement{compound(braid.For(index.array, passes, body.op), fmt.Sprintf("For(%v, %d)", index, passes), body)}
	case choice < 72:
		return s.untilCounted(sweep)
	case choice < 90:
		return s.untilJudged(sweep)
	}
	return s.untilBurnt(sweep)
}

// counting adds a kernel that counts the steps to a body that reads them, and returns what must come before its loop.
func (s *simulation[T]) counting(body []statement) (before, counted []statement) {
	if s.clock.step == nil {
		return nil, body
	}
	return []statement{fill(s.step(), 0)}, s.insert(body, call(advanceOp, s.step()))
}

func (s *simulation[T]) repeat(sweep sweeper[T]) []statement {
	before, statements := s.counting(s.pass(sweep))
	body := s.block(statements)
	return append(before, compound(braid.Repeat(s.clock.passes, body.op), fmt.Sprintf("Repeat(%d)", s.clock.passes), body))
}

// conditional returns a DoWhile, or a While that may not run at all.
func (g *generator) conditional(again field[bool], statements []statement) []statement {
	body := g.block(statements)
	if g.chance(55) {
		return []statement{compound(braid.DoWhile(again.array, body.op), fmt.Sprintf("DoWhile(%v)", again), body)}
	}
	return []statement{fill(again, g.chance(88)), compound(braid.While(again.array, body.op), fmt.Sprintf("While(%v)", again), body)}
}

// untilCounted returns a loop that a counter ends.
func (s *simulation[T]) untilCounted(sweep sweeper[T]) []statement {
	step, again := s.step(), newScratch[bool](s.generator, "again")
	body := s.insert(s.pass(sweep), call(tickOp, step, s.clock.passes, again))
	return append([]statement{fill(step, 0)}, s.conditional(again, body)...)
}

// untilJudged returns a loop that a scalar kernel ends by the total of a pass, at a step that nobody can foresee.
func (s *simulation[T]) untilJudged(sweep sweeper[T]) []statement {
	step, total, again := s.step(), s.total(), newScratch[bool](s.generator, "again")
	divisor := int64(oneOf(s.generator, 3, 7, 13, 23, 37))
	body := append(s.pass(sweep), call(judgeOp, step, s.clock.passes, total, divisor, again))
	return append([]statement{fill(step, 0)}, s.conditional(again, body)...)
}

// untilBurnt returns a loop whose condition is the reduction of a stencil, over a grid that counts down.
// The greatest value there is the number of passes. Its halo holds zeros, and so cannot keep the loop going.
func (s *simulation[T]) untilBurnt(sweep sweeper[T]) []statement {
	over, again := s.inside(), newScratch[bool](s.generator, "again")
	fuel := newArray(s.generator, "fuel", s.shape, func(*rand.Rand) int32 { return 0 })
	next := secondGrid(s.generator, "nextFuel", s.shape, (*rand.Rand).Int32)
	light := fill(fuel.view(s.cellOf(over).box()), int32(s.clock.passes))
	burn := call(s.byRank(burn1Op, burn2Op, burn3Op), over, next.writtenIn(over), fuel, again, s.offset(s.halo))

	before, body := s.counting(s.insert(s.pass(sweep), burn, copyPart(fuel, next, over)))
	return slices.Concat(before, []statement{light}, s.conditional(again, body))
}

// nestCost is about how many simple stencils take as long as a pass of a nest.
const nestCost = 30

// nest returns loops and branches of sweeps, to some depth.
func (s *simulation[T]) nest(depth int) (body []statement) {
	inner := func(s *simulation[T]) []statement {
		if depth > 1 && s.chance(25) {
			return s.nest(depth - 1)
		}
		return s.cheapSweep()
	}
	body = s.loop(s.between(1, 5*depth), inner)
	switch s.IntN(5) {
	case 0:
		body = append(body, s.loop(s.between(1, 4), (*simulation[T]).cheapSweep)...)
	case 1:
		body = s.branch(body)
	case 2:
		body = append(body, s.branch(s.once((*simulation[T]).cheapSweep))...)
	case 3:
		body = append(s.cheapSweep(), body...)
	}
	return body
}

// cheapSweep returns a sweep with few kernels, so that a nest of them does not take long to compile.
func (s *simulation[T]) cheapSweep() []statement {
	return oneOf(s.generator, s.copyingBack, s.copyingBack, s.pingPong, s.redBlack, s.leapfrog, s.pipeline)()
}

// branch runs some statements in only some passes, and others or none in the rest.
func (s *simulation[T]) branch(statements []statement) []statement {
	dice := newArray(s.generator, "dice", nil, (*rand.Rand).Int64).written()
	taken, choice := newScratch[bool](s.generator, "taken"), newScratch[int32](s.generator, "choice")
	roll := call(rollOp, dice, taken, choice)
	first, second := s.block(statements), statement{}
	if s.chance(50) {
		second = s.block([]statement{s.pointwise().apply(s.state, s.state)})
	}
	if s.chance(70) {
		return []statement{roll, compound(braid.If(taken.array, first.op, second.op), fmt.Sprintf("If(%v)", taken), first, second)}
	}
	return []statement{roll, compound(braid.Switch(choice.array, first.op, second.op), fmt.Sprintf("Switch(%v)", choice), first, second)}
}

// jacobi returns the textbook solver in float32, which runs until no cell changes by more than a tolerance.
func (g *generator) jacobi() []statement {
	passes := g.passes()
	extents := g.interior(2, passes)
	extents = shape{extents[0] + 2, extents[1] + 2}
	over := extents.whole().inner(1)
	// No cell changes by more than 1 in the first sweep, and each later sweep damps the change.
	tolerance := float32(math.Pow(damping, float64(passes)) / 4)

	a := newGrid(g, "a", extents, (*rand.Rand).Float32)
	next := secondGrid(g, "next", extents, (*rand.Rand).Float32).writtenIn(over)
	again, back := newScratch[bool](g, "again"), copyPart(a, next, over)
	switch g.IntN(4) {
	case 0:
		settled := newScratch[bool](g, "settled")
		test := call(untilSettledOp, newScalar[int](g, "sweeps"), settled, again)
		return g.conditional(again, []statement{call(jacobiAllOp, over, next, a, tolerance, settled), back, test})
	case 1:
		residual := newScratch[float32](g, "residual")
		test := call(untilSmallOp, newScalar[int](g, "sweeps"), residual, tolerance, again)
		return g.conditional(again, []statement{call(jacobiMaxOp, over, next, a, residual), back, test})
	}
	return g.conditional(again, []statement{call(jacobiAnyOp, over, next, a, tolerance, again), back})
}
