package randstencil

// This file has the ways in which a sweep takes a simulation's state one step further.

import (
	"math/rand/v2"
	"slices"
)

// A sweeper makes the statements of one pass of a loop, and the other grids that they need.
type sweeper[T cell] func(*simulation[T]) []statement

// A scheme is a kind of sweep.
type scheme[T cell] struct {
	sweep sweeper[T]
	// share is how often it is chosen, in percent.
	share int
	// cost is about how many simple stencils take as long.
	cost int
}

func pickScheme[T cell](g *generator) scheme[T] {
	choice := g.IntN(100)
	for _, scheme := range []scheme[T]{
		{(*simulation[T]).copyingBack, 18, 1},
		{(*simulation[T]).twoRegions, 5, 1},
		{(*simulation[T]).pingPong, 11, 2},
		{(*simulation[T]).leapfrog, 11, 2},
		{(*simulation[T]).twoFields, 7, 3},
		{(*simulation[T]).yee, 9, 4},
		{(*simulation[T]).redBlack, 5, 2},
		{(*simulation[T]).pipeline, 13, 3},
		{(*simulation[T]).lattice, 9, 10},
		{(*simulation[T]).multigrid, 4, 6},
		{(*simulation[T]).parcels, 4, 2},
		{(*simulation[T]).automaton, 4, 2},
	} {
		choice -= scheme.share
		if choice < 0 {
			return scheme
		}
	}
	panic("the shares of the schemes do not add up to 100")
}

// copyBack copies what a sweep has computed, by Copy or by a kernel. At times it takes the interior or the whole grid instead.
func (s *simulation[T]) copyBack(dst, src field[T], computed box) statement {
	over := oneOf(s.generator, computed, computed, computed, computed, s.inside(), s.whole())
	if s.chance(40) {
		return call(s.byRank(assign1Op[T], assign2Op[T], assign3Op[T]), over, dst.writtenIn(over), src)
	}
	return copyPart(dst, src, over)
}

func copyPart[T any](dst, src field[T], part box) statement {
	if slices.Equal(part, dst.shape.whole()) {
		return copyTo(dst, src)
	}
	return copyTo(dst.view(part), src.view(part))
}

// copyingBack is next = f(a); a = next.
func (s *simulation[T]) copyingBack() []statement {
	f, next := s.stencil(), s.second("next")
	return []statement{f.apply(next, s.state), s.copyBack(s.state, next, f.over)}
}

// twoRegions splits the interior in two, as for two materials. Each part has a stencil, and perhaps a second grid, of its own.
func (s *simulation[T]) twoRegions() []statement {
	dim := s.IntN(s.rank())
	along := s.inside()[dim]
	if along.hi-along.lo < 2 {
		return s.copyingBack()
	}
	middle := s.cellOf(box{{along.lo + 1, along.hi}})[0]
	regions := []box{s.inside().with(dim, along.lo, middle), s.inside().with(dim, middle, along.hi)}

	var computing, copying []statement
	next, isShared := s.second("next"), s.chance(60)
	for i, region := range regions {
		if i > 0 && !isShared {
			next = s.second("next")
		}
		f := stencilOf[T](region, s.byRank(shifted1Op[T], shifted2Op[T], shifted3Op[T]), s.weights(), s.offset(s.halo), s.offset(s.halo))
		computing = append(computing, f.apply(next, s.state))
		copying = append(copying, copyPart(s.state, next, region))
	}
	if isShared && s.chance(70) {
		return append(computing, s.copyBack(s.state, next, s.inside()))
	}
	return append(computing, copying...)
}

// pingPong is b = f(a); a = f(b), where the second f may be another stencil.
func (s *simulation[T]) pingPong() []statement {
	there, b := s.stencil(), s.second("b")
	back := there
	if s.chance(30) {
		back = s.stencil()
	}
	return []statement{there.apply(b, s.state), back.apply(s.state, b)}
}

// leapfrog has three levels of time. They move along by copies, or two grids take turns in place.
func (s *simulation[T]) leapfrog() []statement {
	if s.halo == 0 {
		return s.copyingBack()
	}
	over, w := s.rangeWithin(s.whole().inner(1)), s.weights()
	leap := func(next, now, previous field[T]) statement {
		return call(s.byRank(leap1Op[T], leap2Op[T], leap3Op[T]), over, next.writtenIn(over), now, previous, w)
	}
	now, previous := s.state, s.grid("previous")
	if s.chance(30) {
		return []statement{leap(previous, now, previous), leap(now, previous, now)}
	}
	next := s.second("next")
	if s.chance(50) {
		return []statement{leap(next, now, previous), copyPart(previous, now, over), copyPart(now, next, over)}
	}
	return []statement{leap(next, now, previous), s.copyBack(previous, now, over), s.copyBack(now, next, over)}
}

// twoFields computes each of two grids from both. The second may see the first's new values.
func (s *simulation[T]) twoFields() []statement {
	u, v, nextU, nextV := s.state, s.grid("v"), s.second("nextA"), s.second("nextV")
	f := s.coupledTo(v, s.offset(s.halo), s.offset(s.halo), s.offset(s.halo))
	g := s.coupledTo(u, s.offset(s.halo), s.offset(s.halo), s.offset(s.halo))
	computeU, computeV := f.apply(nextU, u), g.apply(nextV, v)
	storeU, storeV := s.copyBack(u, nextU, f.over), s.copyBack(v, nextV, g.over)
	if s.chance(30) {
		return []statement{computeU, storeU, computeV, storeV}
	}
	return []statement{computeU, computeV, storeU, storeV}
}

// yee updates some fields in place from backward differences of others, and then those from forward
// differences of the first. Each kernel has the widest range that it can, and the fields may be staggered.
func (s *simulation[T]) yee() []statement {
	isStaggered := s.chance(40)
	fields := func(name string, n int) (made []field[T]) {
		for range n {
			extents := slices.Clone(s.shape)
			if isStaggered {
				extents[s.IntN(s.rank())]++
			}
			made = append(made, newGrid(s.generator, name, extents, randomCell[T]))
		}
		return made
	}
	e := append(fields("e", s.IntN(s.rank())), s.state)
	h := fields("h", s.between(1, s.rank()))
	return slices.Concat(s.curls(e, h, -1), s.curls(h, e, 1))
}

// curls updates each of some fields from differences, in one direction, of two sources.
func (s *simulation[T]) curls(fields, sources []field[T], direction int) (body []statement) {
	for i, f := range fields {
		here, a, b := make(offset, s.rank()), make(offset, s.rank()), make(offset, s.rank())
		a[(i+1)%s.rank()] = direction
		b[(i+2)%s.rank()] = direction
		g, h := sources[i%len(sources)], sources[(i+1)%len(sources)]
		over := f.shape.whole().reaching(g.shape, here, a).reaching(h.shape, here, b)
		family := s.byRank(curl1Op[T], curl2Op[T], curl3Op[T])
		body = append(body, call(family, over, f.writtenIn(over), g, h, s.weights(), taps{A: a.point(), B: b.point()}))
	}
	return body
}

func (s *simulation[T]) redBlack() (body []statement) {
	if s.halo == 0 {
		return s.pingPong()
	}
	over, w := s.rangeWithin(s.whole().inner(1)), s.weights()
	for colour := range 2 {
		body = append(body, call(s.byRank(redBlack1Op[T], redBlack2Op[T], redBlack3Op[T]), over, s.state.writtenIn(over), w, colour))
	}
	return body
}

// pipeline passes the state through one or two producers, whose consumers read them at offsets.
// The last consumer writes the state itself, or a grid that is copied back.
func (s *simulation[T]) pipeline() (body []statement) {
	from := s.state
	for range oneOf(s.generator, 1, 1, 2) {
		produce := oneOf(s.generator, s.stencil, s.stencil, s.pointwise)
		middle := s.second("middle")
		body = append(body, produce().apply(middle, from))
		from = middle
	}
	consumer := s.stencil()
	if s.chance(45) {
		return append(body, consumer.apply(s.state, from))
	}
	next := s.second("next")
	return append(body, consumer.apply(next, from), s.copyBack(s.state, next, consumer.over))
}

// lattice collides and streams the components of a grid of its own. One of them becomes the state.
func (s *simulation[T]) lattice() []statement {
	components := [...]int{components1, components2, components3}[s.rank()-1]
	extents := append(shape{components}, s.shape...)
	f := newGrid(s.generator, "f", extents, randomCell[T]).written()
	collided := secondGrid(s.generator, "collided", extents, randomCell[T]).written()
	obstacle := newGrid(s.generator, "obstacle", s.shape, func(r *rand.Rand) bool { return r.IntN(8) == 0 })
	s.state = f.plane(s.IntN(components))

	collide := func(dst, src field[T]) statement {
		return call(s.byRank(collide1Op[T], collide2Op[T], collide3Op[T]), s.whole(), dst, src, obstacle, s.weights())
	}
	streaming, over := s.byRank(pull1Op[T], pull2Op[T], pull3Op[T]), s.whole()
	switch {
	case s.chance(30):
		streaming = s.byRank(push1Op[T], push2Op[T], push3Op[T])
	case s.halo > 0 && s.chance(30):
		streaming, over = s.byRank(pullInside1Op[T], pullInside2Op[T], pullInside3Op[T]), s.inside()
	}
	switch s.IntN(6) {
	case 0:
		return []statement{call(streaming, over, collided, f), collide(f, collided)}
	case 1:
		return []statement{collide(f, f), call(streaming, over, collided, f), copyTo(f, collided)}
	}
	return []statement{collide(collided, f), call(streaming, over, f, collided)}
}

// secondGrid is [simulation.second] for any shape and type.
func secondGrid[T any](g *generator, name string, s shape, value func(*rand.Rand) T) field[T] {
	if g.chance(55) {
		return newTemp[T](g, name, s)
	}
	return newGrid(g, name, s, value)
}

// multigrid smooths the state, and corrects it from a grid of half the size, which may do the same in turn.
func (s *simulation[T]) multigrid() []statement {
	smoother := oneOf(s.generator, (*simulation[T]).copyingBack, (*simulation[T]).pingPong, (*simulation[T]).redBlack)
	if slices.Min(s.shape) < 2 {
		return smoother(s)
	}
	coarse := &simulation[T]{generator: s.generator, clock: s.clock}
	covered := s.whole()
	for dim, extent := range s.shape {
		coarse.shape = append(coarse.shape, extent/2)
		covered[dim].hi = extent / 2 * 2
	}
	if slices.Min(coarse.shape) >= 3 {
		coarse.halo = 1
	}
	coarse.state = coarse.second("coarse").written()

	body := smoother(s)
	body = append(body, call(s.byRank(restrict1Op[T], restrict2Op[T], restrict3Op[T]), coarse.whole(), coarse.state, s.state, s.weights()))
	if s.chance(35) {
		body = append(body, coarse.multigrid()...)
	} else {
		body = append(body, coarse.loop(s.between(1, 9), smoother)...)
	}
	return append(body, call(s.byRank(prolong1Op[T], prolong2Op[T], prolong3Op[T]), covered, s.state.writtenIn(covered), coarse.state, s.weights()))
}

// parcels sweeps a grid of structs, beside the state.
func (s *simulation[T]) parcels() []statement {
	if s.halo == 0 {
		return s.pipeline()
	}
	random := func(r *rand.Rand) parcel {
		return parcel{Mass: r.Int32(), Speed: int16(r.Int32()), Tag: uint8(r.Int32()), Wet: randomBool(r)}
	}
	over := s.rangeWithin(s.whole().inner(1))
	a := newGrid(s.generator, "parcels", s.shape, random).writtenIn(over)
	next := secondGrid(s.generator, "next", s.shape, random).writtenIn(over)
	transport := s.byRank(transport1Op, transport2Op, transport3Op)
	accelerate := s.byRank(accelerate1Op, accelerate2Op, accelerate3Op)

	body := []statement{call(transport, over, next, a)}
	switch s.IntN(4) {
	case 0:
		return append(body, call(transport, over, a, next))
	case 1:
		body = append(body, call(accelerate, over, next, a))
	case 2:
		body = append(body, call(accelerate, over, next, next))
	}
	return append(body, copyPart(a, next, over))
}

// automaton sweeps a grid of bools, which may be the mask of a sweep of the state.
func (s *simulation[T]) automaton() []statement {
	if s.halo == 0 {
		return s.twoFields()
	}
	over := s.rangeWithin(s.whole().inner(1))
	alive, next := newGrid(s.generator, "alive", s.shape, randomBool), secondGrid(s.generator, "next", s.shape, randomBool)
	body := []statement{
		call(s.byRank(automaton1Op, automaton2Op, automaton3Op), over, next.writtenIn(over), alive),
		copyPart(alive, next, over),
	}
	if s.chance(50) {
		return body
	}
	masked := stencilOf[T](over, s.byRank(masked1Op[T], masked2Op[T], masked3Op[T]), alive, s.weights())
	b := s.second("b")
	return append(body, masked.apply(b, s.state), s.copyBack(s.state, b, over))
}
