package schedule

// This file writes one sweep over a tile: its rounds of steps, and the exchanges between them.
//
// A thread runs all the steps of a round for one cell before it goes on to the next cell, so that
// what one step leaves for another soon leaves the registers. That is in order, since no step
// of a round reads a neighbour that the round has changed.

import (
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/stencil"
)

// sweep writes the sweep that has some number within its pass.
func (t *tileWriter) sweep(number *ir.Value) {
	t.sweepNumber = number
	t.hasValues = make([]bool, len(t.Sweep.Planes))
	for i, plane := range t.Sweep.Planes {
		t.hasValues[i] = plane.Life != stencil.Scratch
	}
	for _, round := range t.Sweep.Rounds() {
		t.round(round)
		for _, step := range t.steps[round.First:round.End] {
			if step.hasTotals() {
				t.addToWarpTotals(step, number)
			}
			for _, v := range step.votes {
				t.cast(v, number)
			}
		}
	}
}

// round writes an exchange of the neighbours that some steps load, those steps, and an exchange of what the last has pushed.
func (t *tileWriter) round(round stencil.Round) {
	values := make([][]*ir.Value, len(t.cells))
	for plane, cells := range t.cells {
		values[plane] = t.getAll(cells)
	}
	around := t.publish(t.Sweep.PullExchange(round, t.Tiling.Patch), values, nil)

	var steps []*stepWriter
	for _, step := range t.steps[round.First:round.End] {
		switch {
		case !step.OnScalars:
			step.prepareSweep(t)
			steps = append(steps, step)
		case t.scalars != nil:
			step.runOnScalars(t.scalars)
		}
	}

	// Few threads have a cell of a thin step, so the others branch around it.
	for rest := steps; len(rest) > 0; {
		if rest[0].IsThin() {
			t.If(t.nonZero(t.maskOf(rest[0].Cells)), func() { t.runForEachCell(rest[:1], around.apart()) })
			rest = rest[1:]
			continue
		}
		nextThin := slices.IndexFunc(rest, (*stepWriter).IsThin)
		if nextThin < 0 {
			nextThin = len(rest)
		}
		t.runForEachCell(rest[:nextThin], around)
		rest = rest[nextThin:]
	}
	if len(round.Pushes) > 0 {
		t.receivePushes(round, t.steps[round.End-1])
	}
}

func (t *tileWriter) runForEachCell(steps []*stepWriter, around *neighbourhood) {
	hadValues := slices.Clone(t.hasValues)
	for cell := range t.Tiling.Patch.Size() {
		copy(t.hasValues, hadValues)
		for _, step := range steps {
			step.runForCell(t, cell, around)
		}
	}
}

// update gives a plane a new value in one cell if a condition holds. The cell may get it anyway, if nothing needs the old one.
func (t *tileWriter) update(plane, cell int, value, cond *ir.Value) {
	if cond != nil && t.hasValues[plane] {
		value = t.choose(cond, value, t.Get(t.cells[plane][cell]))
	}
	t.Set(t.cells[plane][cell], value)
}

// receivePushes has each cell take the values that a step has stored to it from other cells.
func (t *tileWriter) receivePushes(round stencil.Round, step *stepWriter) {
	values := make([][]*ir.Value, len(round.Pushes))
	flags := make([]*ir.Value, len(round.Pushes))
	for i, tap := range round.Pushes {
		values[i] = t.getAll(step.pushes[tap].values)
		flags[i] = t.and(t.Get(step.pushes[tap].flags), t.maskOf(step.Cells))
	}
	around := t.publish(t.Sweep.PushExchange(round, t.Tiling.Patch), values, flags)
	for i, pull := range stencil.PullsFor(round.Pushes) {
		plane := round.Pushes[i].Plane
		for cell := range t.Tiling.Patch.Size() {
			from, itsCell := stencil.Neighbour(t.Tiling.Patch, cell, pull.Offset)
			itsFlags := around.fetch(stencil.Fetch{Slot: stencil.Slot{Plane: i, Cell: stencil.Flags}, From: from})
			t.update(plane, cell, around.at(cell, pull), t.hasCell(itsFlags, itsCell))
		}
		t.hasValues[plane] = true
	}
}

// addToWarpTotals adds what the warp's threads have reduced in a step to the warp's row for a sweep.
func (t *tileWriter) addToWarpTotals(step *stepWriter, sweep *ir.Value) {
	step.combineLanes(ir.WarpSize)
	t.If(t.isZero(t.builtin(ir.PlaceLane)), func() {
		row := t.totalsOf(step, sweep, t.ownWarp())
		t.If(t.not(t.isFirstTile), func() { step.combineSaved(ir.Plain, row) })
		step.save(row)
	})
}

// A neighbourhood is the values of an exchange: the thread's own, and those that other threads have published.
type neighbourhood struct {
	*blockedWriter
	exchange stencil.Exchange
	values   [][]*ir.Value // the thread's own, by plane and then by cell
	flags    []*ir.Value   // the thread's own, by push

	start   *ir.Value // how many bytes the exchange's area is from the first
	fetched map[stencil.Fetch]*ir.Value
}

// publish makes an exchange of some values, unless it has no slots.
func (b *blockedWriter) publish(e stencil.Exchange, values [][]*ir.Value, flags []*ir.Value) *neighbourhood {
	n := &neighbourhood{blockedWriter: b, exchange: e, values: values, flags: flags, start: b.Get(b.areaStart)}
	if len(e.Slots) == 0 {
		return n.apart()
	}
	if b.Tiling.Areas == 1 {
		b.syncBlock(RimsFetched)
	} else {
		// No thread comes back to this area before the next exchange's barrier, which all pass after their fetches.
		b.Set(b.areaStart, b.sub(b.u32(b.area.Bytes), n.start))
	}
	for i, slot := range e.Slots {
		b.write(ir.Plain, n.placeOf(i), n.own(slot))
	}
	b.syncBlock(RimsPublished)
	return n.apart()
}

// apart returns a copy that has fetched nothing yet, for code that the rest may not depend on.
func (n *neighbourhood) apart() *neighbourhood {
	fresh := *n
	fresh.fetched = map[stencil.Fetch]*ir.Value{}
	return &fresh
}

func (n *neighbourhood) own(slot stencil.Slot) *ir.Value {
	if slot.Cell == stencil.Flags {
		return n.flags[slot.Plane]
	}
	return n.values[slot.Plane][slot.Cell]
}

// placeOf returns where the thread publishes one of the exchange's slots.
func (n *neighbourhood) placeOf(slot int) pointer {
	p := n.variable(ir.SharedSpace, n.memory).at(n.totalsBytes() + n.area.Padding)
	for _, t := range n.exchange.Types[:slot] {
		p = p.at(t.Size() * n.Tiling.Threads.Size())
	}
	p = n.element(p, n.builtin(ir.PlaceThread), n.exchange.Types[slot].Size())
	p.base = n.add(p.base, n.start)
	return p
}

func (n *neighbourhood) fetch(f stencil.Fetch) *ir.Value {
	if f.From == (stencil.Vector{}) {
		return n.own(f.Slot)
	}
	if n.fetched[f] == nil {
		slot := slices.Index(n.exchange.Slots, f.Slot)
		t := n.exchange.Types[slot]
		n.fetched[f] = n.read(t, ir.Plain, n.placeOf(slot).at(t.Size()*n.Tiling.Threads.Flat(f.From)))
	}
	return n.fetched[f]
}

// at returns a tap of one of the patch's cells, as it was at the exchange.
func (n *neighbourhood) at(cell int, tap stencil.Tap) *ir.Value {
	from, itsCell := stencil.Neighbour(n.Tiling.Patch, cell, tap.Offset)
	return n.fetch(stencil.Fetch{Slot: stencil.Slot{Plane: tap.Plane, Cell: itsCell}, From: from})
}
