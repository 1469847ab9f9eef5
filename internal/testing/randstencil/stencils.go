package randstencil

// This file chooses the kernel of a sweep, with its range and its arguments.

// A stencil computes one grid from another. It can be applied to several pairs.
type stencil[T cell] struct {
	// over is its range, which is not empty.
	over box
	// apply returns the launch. The grids must not overlap.
	apply func(dst, src field[T]) statement
}

// stencilOf returns the stencil of a kernel that takes two grids and then some other arguments.
func stencilOf[T cell](over box, constructor any, rest ...any) stencil[T] {
	return stencil[T]{over, func(dst, src field[T]) statement {
		return call(constructor, append([]any{over, dst.writtenIn(over), src}, rest...)...)
	}}
}

// stencil returns a random one. Most have plain offsets, which every rewrite can handle.
func (s *simulation[T]) stencil() stencil[T] {
	switch {
	case s.owesFault && s.chance(40):
		return s.faultyStencil()
	case s.halo == 0 || s.chance(18):
		return s.edgeStencil()
	case s.clock.owesTotal && s.chance(60):
		return s.reducingStencil()
	case s.chance(25):
		return s.unusualStencil()
	}

	w := s.weights()
	a, b, c := s.offset(s.halo), s.offset(s.halo), s.offset(s.halo)
	switch s.IntN(3) {
	case 0:
		return stencilOf[T](s.rangeWithin(s.whole().inner(1)), s.byRank(star1Op[T], star2Op[T], star3Op[T]), w)
	case 1:
		over := s.rangeWithin(s.whole().reaching(s.shape, a, b))
		return stencilOf[T](over, s.byRank(shifted1Op[T], shifted2Op[T], shifted3Op[T]), w, a, b)
	}
	return s.coupledTo(s.grid("coefficients"), a, b, c)
}

// coupledTo returns a stencil that reads its source at two offsets, and another grid at a third.
func (s *simulation[T]) coupledTo(other field[T], a, b, c offset) stencil[T] {
	over := s.rangeWithin(s.whole().reaching(s.shape, a, b, c))
	family := s.byRank(couple1Op[T], couple2Op[T], couple3Op[T])
	return stencilOf[T](over, family, other, s.weights(), taps{a.point(), b.point(), c.point()})
}

// pointwise returns a stencil that reads no neighbours, so its grids may be the same.
func (s *simulation[T]) pointwise() stencil[T] {
	return stencilOf[T](s.rangeWithin(s.whole()), s.byRank(local1Op[T], local2Op[T], local3Op[T]), s.weights())
}

// reducingStencil returns one that also computes the total of the loop. It needs a halo.
func (s *simulation[T]) reducingStencil() stencil[T] {
	total := s.total()
	s.clock.owesTotal = false
	family := s.byRank(starSum1Op[T], starSum2Op[T], starSum3Op[T])
	return stencilOf[T](s.rangeWithin(s.whole().inner(1)), family, s.weights(), total, newScalar[T](s.generator, "peak"))
}

// edgeStencil returns one that wraps, clamps or has guards, and so needs no halo.
func (s *simulation[T]) edgeStencil() stencil[T] {
	over, w, far := s.whole(), s.weights(), s.offset(oneOf(s.generator, 1, 1, 2, 3))
	if s.chance(20) {
		over = s.rangeWithin(over)
	}
	switch s.IntN(4) {
	case 0:
		return stencilOf[T](over, s.byRank(wrapped1Op[T], wrapped2Op[T], wrapped3Op[T]), w, far)
	case 1:
		return stencilOf[T](over, s.byRank(channel1Op[T], channel2Op[T], channel3Op[T]), w, far)
	case 2:
		return stencilOf[T](over, s.byRank(clamped1Op[T], clamped2Op[T], clamped3Op[T]), w, far)
	}
	return stencilOf[T](over, s.byRank(guarded1Op[T], guarded2Op[T], guarded3Op[T]), w)
}

// unusualStencil returns one that depends on data, loops, or takes flat slices. It needs a halo.
func (s *simulation[T]) unusualStencil() stencil[T] {
	over, w := s.rangeWithin(s.whole().inner(1)), s.weights()
	switch choice := s.IntN(4); {
	case choice == 0:
		return stencilOf[T](over, s.byRank(upwind1Op[T], upwind2Op[T], upwind3Op[T]), s.grid("wind"), w)
	case choice == 1:
		mask := newGrid(s.generator, "mask", s.shape, randomBool)
		return stencilOf[T](over, s.byRank(masked1Op[T], masked2Op[T], masked3Op[T]), mask, w)
	case s.rank() == 1 || s.rank() == 2 && choice == 2:
		return stencilOf[T](s.inside(), s.byRank(window1Op[T], window2Op[T]), w, min(s.halo, 4-s.rank()))
	}
	flat := stencilOf[T](over, s.byRank(nil, flat2Op[T], flat3Op[T]), w, offset(s.shape[1:]))
	star := stencilOf[T](over, s.byRank(nil, star2Op[T], star3Op[T]), w)
	return stencil[T]{over, func(dst, src field[T]) statement {
		if dst.hasGaps() || src.hasGaps() {
			return star.apply(dst, src)
		}
		return flat.apply(dst, src)
	}}
}

// faultyStencil returns one that reads past the end of the last dimension, at once or after some steps.
// Only its last column does, so the reason is the same whichever index is reported.
func (s *simulation[T]) faultyStencil() stencil[T] {
	last := s.rank() - 1
	columns := s.shape[last]
	over, w := s.inside().with(last, 0, columns), s.weights()
	s.plantFault(over.with(last, 0, 1).shape().cells() == 1)
	if s.chance(25) {
		here, right := make(offset, s.rank()), make(offset, s.rank())
		right[last] = 1
		return stencilOf[T](over, s.byRank(shifted1Op[T], shifted2Op[T], shifted3Op[T]), w, here, right)
	}
	safeSteps := min(s.fatalStep(), columns-1)
	return stencilOf[T](over.with(last, 0, columns-safeSteps), s.byRank(drift1Op[T], drift2Op[T], drift3Op[T]), w, s.step())
}

// plantFault notes that the program has got its fault.
func (g *generator) plantFault(atOneIndex bool) {
	g.owesFault = false
	g.mayFault = true
	g.faultsAtOneIndex = atOneIndex
}
