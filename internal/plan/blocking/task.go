package blocking

// This file makes the task of a blocked loop, and finds memory for its stand-ins.

import (
	"slices"

	"github.com/braid-gpu/braid/internal/compile/stencil"
	"github.com/braid-gpu/braid/internal/plan"
)

// A StandIn is a temporary that holds the cells of an array between passes.
type StandIn struct {
	For   *plan.Buffer
	Bytes int
	// IsOneOfTwo is set if the array has another, and neither of the two is borrowed.
	IsOneOfTwo bool
	// Borrowed is nil, or a Temp of the loop's that can serve, because the blocked loop keeps all of that in registers.
	Borrowed *plan.Buffer
}

// StandIns returns those that the loop needs.
func (l *Loop) StandIns() (standIns []StandIn) {
	idle := slices.DeleteFunc(slices.Clone(l.fields), func(f *field) bool { return !l.IsPrivate(f.buffer) || l.needsMemory(f) })
	for _, f := range l.fields {
		hasBorrowed := false // what is idle only shrinks, so the second can borrow only if the first has
		for range l.standInsOf(f) {
			s := StandIn{For: f.buffer, Bytes: f.to - f.from}
			if i := slices.IndexFunc(idle, func(other *field) bool { return other.buffer.Bytes >= s.Bytes }); i >= 0 {
				s.Borrowed = idle[i].buffer
				idle = slices.Delete(idle, i, i+1)
				hasBorrowed = true
			}
			s.IsOneOfTwo = f.hasTwoStandIns && !hasBorrowed
			standIns = append(standIns, s)
		}
	}
	return standIns
}

// needsMemory reports whether any sweep reads what an earlier one left in a field, or what it held before the loop.
func (l *Loop) needsMemory(f *field) bool {
	return slices.ContainsFunc(l.planes, func(p *plane) bool { return p.field == f && p.life != stencil.Scratch })
}

// standInsOf returns how many a field needs.
func (l *Loop) standInsOf(f *field) int {
	switch {
	case !slices.ContainsFunc(l.planes, func(p *plane) bool { return p.field == f && p.life == stencil.Carried }):
		return 0
	case f.hasTwoStandIns:
		return 2
	}
	return 1
}

// Task returns the task that runs the loop in some tiling. It takes a buffer for each of [Loop.StandIns], and the loop's progress.
func (l *Loop) Task(tiling stencil.Tiling, standIns []*plan.Buffer, progress *plan.View) *plan.Blocked {
	tiles := 1
	for dim := range l.rank {
		across := l.across(&tiling, dim, l.sweep.HasOuterHalo(dim))
		tiling.Across[dim] = l.newNumber(across)
		tiles *= across
	}
	tiling.Tiles = l.newNumber(tiles)

	task := &plan.Blocked{Sweep: l.sweep, Tiling: tiling, Blocks: l.blocksFor(&tiling, tiles), Numbers: l.numbers, Cond: l.original.Cond, Temps: []*plan.View{progress}}
	for _, s := range l.steps {
		task.Stages = append(task.Stages, plan.Stage{Launch: s.launch, Site: s.Site})
	}
	for _, f := range l.fields {
		own := bytesOf(f.buffer, f.from, f.to)
		buffers := [stencil.BuffersOfField]*plan.View{own, own, own}
		for i := range l.standInsOf(f) {
			standIn := bytesOf(standIns[0], 0, f.to-f.from)
			standIns = standIns[1:]
			buffers[int(stencil.First)+i] = standIn
			task.Temps = append(task.Temps, standIn)
		}
		task.Views = append(task.Views, buffers[:]...)
	}
	for _, s := range l.scalars {
		task.Views = append(task.Views, s.view)
	}
	task.Views = append(task.Views, progress)
	return task
}

// blocksFor returns how many share so many tiles.
func (l *Loop) blocksFor(t *stencil.Tiling, tiles int) int {
	if !l.Target.GridBarriers {
		return 1
	}
	return min(tiles, t.Resident*l.limits.Multiprocessors)
}

// bytesOf returns the view of some of a buffer's bytes.
func bytesOf(b *plan.Buffer, from, to int) *plan.View {
	v := &plan.View{Buffer: b, Offset: from, Elem: 1, Rank: 1}
	v.Extents[0] = to - from
	v.Strides[0] = 1
	return v
}

// across returns how many tiles it takes to cover the domain in one dimension, or 0 if no number does.
func (l *Loop) across(t *stencil.Tiling, dim int, hasOuterHalo bool) int {
	cells := l.domain.Extent(dim)
	pitch := t.Pitch(dim)
	switch {
	case !hasOuterHalo && cells <= t.Extent(dim):
		return 1
	case pitch <= 0:
		return 0
	case !hasOuterHalo: // the first tile and the last own their outer halos too
		cells -= t.Extent(dim) - pitch
	}
	return (cells + pitch - 1) / pitch
}
