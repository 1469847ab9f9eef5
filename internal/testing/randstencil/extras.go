package randstencil

// This file has the small statements that real programs put between their sweeps.

import (
	"math/rand/v2"
	"slices"
)

// addExtras puts some of them into the body of a loop.
func (s *simulation[T]) addExtras(body []statement) []statement {
	if s.halo > 0 && s.chance(50) {
		ghosts := s.ghosts(s.state)
		switch s.IntN(3) {
		case 0:
			body = slices.Concat(ghosts, body)
		case 1:
			body = slices.Concat(body, ghosts)
		default:
			body = s.insert(body, ghosts...)
		}
		if len(s.seconds) > 0 && s.chance(30) {
			body = s.insert(body, s.ghosts(oneOf(s.generator, s.seconds...))...)
		}
	}
	if s.chance(45) {
		body = s.insert(body, s.source(s.anyGrid()))
	}
	if s.chance(30) {
		body = s.insert(body, s.probe(s.anyGrid(), s.clock.passes+1))
	}
	if s.chance(15) {
		body = s.insert(body, s.rowProbe(s.anyGrid()))
	}
	if s.chance(15) {
		trace := newArray(s.generator, "totals", shape{s.between(1, s.clock.passes+1)}, (*rand.Rand).Int64).written()
		body = s.insert(body, call(logTotalOp, trace, s.total(), s.step()))
	}
	if s.chance(15) {
		// Wherever this stands, it reads the latest total, which may be that of the pass before.
		over := s.rangeWithin(s.whole())
		family := s.byRank(inject1Op[T, int64], inject2Op[T, int64], inject3Op[T, int64])
		body = s.insert(body, call(family, over, s.state.writtenIn(over), s.total()))
	}
	if s.owesFault && s.chance(75) {
		body = s.insert(body, s.fault())
	}
	return body
}

// anyGrid returns the state, or a second grid of the pass.
func (s *simulation[T]) anyGrid() field[T] {
	if len(s.seconds) > 0 && s.chance(35) {
		return oneOf(s.generator, s.seconds...)
	}
	return s.state
}

// ghosts sets the halo of a grid in some or all dimensions, by kernels or by copies and fills.
func (s *simulation[T]) ghosts(a field[T]) (body []statement) {
	set := oneOf(s.generator, s.ghostsByKernel, s.ghostsByViews)
	for _, dim := range s.Perm(s.rank())[:oneOf(s.generator, 1, s.rank(), s.rank())] {
		body = append(body, set(a, dim)...)
	}
	return body
}

// across returns the cells that a ghost layer of some dimension has in the others: with the corners, or without.
func (s *simulation[T]) across() box { return oneOf(s.generator, s.whole(), s.whole(), s.inside()) }

// ghostsByKernel sets the outermost layers of one dimension, as a mirror or periodically.
func (s *simulation[T]) ghostsByKernel(a field[T], dim int) []statement {
	extent, across := s.shape[dim], s.across()
	from := oneOf(s.generator, 1, extent-2)
	a.writtenIn(across.with(dim, 0, 1))
	a.writtenIn(across.with(dim, extent-1, extent))
	if s.rank() == 1 {
		return []statement{call(ghostEnds1Op[T], a, from)}
	}
	constructors := []any{ghostRows2Op[T], ghostCols2Op[T]}
	if s.rank() == 3 {
		constructors = []any{ghostPlanes3Op[T], ghostRows3Op[T], ghostCols3Op[T]}
	}
	return []statement{call(constructors[dim], slices.Delete(across, dim, dim+1), a, from)}
}

// ghostsByViews sets the halo of one dimension: periodically, as a mirror of one layer, or to fixed values.
func (s *simulation[T]) ghostsByViews(a field[T], dim int) []statement {
	across, halo := s.across(), s.halo
	end := s.shape[dim] - halo // of the interior
	layers := func(first, n int) field[T] { return a.view(across.with(dim, first, first+n)) }
	switch s.IntN(3) {
	case 0:
		return []statement{copyTo(layers(0, halo), layers(end-halo, halo)), copyTo(layers(end, halo), layers(halo, halo))}
	case 1:
		return []statement{copyTo(layers(halo-1, 1), layers(halo, 1)), copyTo(layers(end, 1), layers(end-1, 1))}
	}
	return []statement{fill(layers(0, halo), T(s.IntN(100))), fill(layers(end, halo), T(s.IntN(100)))}
}

// somewhere returns a cell, which is usually in the interior.
func (s *simulation[T]) somewhere() offset {
	return s.cellOf(oneOf(s.generator, s.inside(), s.inside(), s.whole()))
}

// source changes one cell by the step.
func (s *simulation[T]) source(a field[T]) statement {
	place := s.somewhere()
	a.writtenIn(place.box())
	switch s.IntN(5) {
	case 0:
		return call(pokeCellOp[T], a.view(place.box()), s.step())
	case 1:
		return call(s.byRank(poke1Op[T], poke2Op[T], poke3Op[T]), a, s.step(), place)
	case 2:
		return s.play(a.view(place.box()), s.clock.passes+1)
	}
	return call(s.byRank(inject1Op[T, int], inject2Op[T, int], inject3Op[T, int]), place.box(), a, s.step())
}

// play adds to a view of one cell the step's sample of a signal that has so many.
func (s *simulation[T]) play(target field[T], samples int) statement {
	signal := newArray(s.generator, "signal", shape{samples}, randomCell[T])
	return call(playCellOp[T], target, signal, s.step())
}

// probe records one cell at each step, in a trace that has room for so many.
func (s *simulation[T]) probe(a field[T], steps int) statement {
	place := s.somewhere()
	trace := newArray(s.generator, "trace", shape{steps}, randomCell[T]).written()
	if s.chance(40) {
		return call(probeCellOp[T], trace, a.view(place.box()), s.step())
	}
	return call(s.byRank(probe1Op[T], probe2Op[T], probe3Op[T]), trace, a, s.step(), place)
}

// rowProbe records one row of cells at each step. The trace may be too short to keep them all.
func (s *simulation[T]) rowProbe(a field[T]) statement {
	last := s.rank() - 1
	length := s.shape[last]
	row := a.view(s.somewhere().box().with(last, 0, length))
	trace := newArray(s.generator, "rows", shape{s.between(1, s.clock.passes+1), length}, randomCell[T]).written()
	return call(probeRowOp[T], shape{length}.whole(), trace, row, s.step())
}

// fault returns a kernel that runs once, and faults at some step.
func (s *simulation[T]) fault() statement {
	s.plantFault(true)
	switch s.IntN(3) {
	case 0:
		return s.probe(s.state, max(s.fatalStep(), 1))
	case 1:
		place := s.somewhere().box()
		return s.play(s.state.writtenIn(place).view(place), max(s.fatalStep(), 1))
	}
	return call(tripwireOp, s.step(), s.fatalStep())
}
