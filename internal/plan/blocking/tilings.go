package blocking

// This file lists the tilings that a loop could have, and picks the one that cost.go says is fastest.

import (
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/stencil"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/target"
)

// What every GPU that Braid knows has in common.
const (
	maxRegisters      = 255     // of a thread
	staticSharedBytes = 3 << 10 // of a block, for the loop's state and for the driver
)

// A candidate is a tiling, with the cycles that the loop is estimated to take in it.
type candidate struct {
	stencil.Tiling
	Cycles float64
}

// A Verdict is the fastest tiling of a loop, and the cycles that the loop would take without any.
type Verdict struct {
	best  candidate
	plain float64
}

// Key spells out all that the loop's verdict depends on, apart from the device.
func (l *Loop) Key() string {
	var codes []plan.CodeID
	for _, s := range l.steps {
		codes = append(codes, s.launch.Code.ID)
	}
	return fmt.Sprint(codes, l.numbers, l.sweep)
}

// Judge tries every tiling, which takes some milliseconds.
func (l *Loop) Judge() *Verdict {
	m := l.newModel()
	v := &Verdict{best: candidate{Cycles: math.Inf(1)}, plain: m.plainCycles()}
	for c := range m.candidates {
		if c.Cycles < v.best.Cycles {
			v.best = c
		}
	}
	return v
}

// Tiling returns the fastest, or an error if the loop is better left without any. A loop within
// another must also repay its launches, which the loop around it could otherwise do without.
func (v *Verdict) Tiling(limits *target.Blocking, isInner bool) (stencil.Tiling, error) {
	cycles := v.best.Cycles
	if math.IsInf(cycles, 1) {
		return stencil.Tiling{}, errors.New("its cells, its code or its halo are too large for any tile that a block could hold")
	}
	if isInner {
		cycles += limits.Model.EntryCycles
	}
	if percent := 100 * cycles / v.plain; percent > float64(limits.MaxTimePercent) {
		return stencil.Tiling{}, fmt.Errorf("that would take about %.0f%% of the time that it does; it needs no change", percent)
	}
	return v.best.Tiling, nil
}

// candidates yields every tiling that the loop could have.
func (m *model) candidates(yield func(candidate) bool) {
	blocks := m.blocks()
	for _, patch := range m.patches() {
		exchanges := m.sweep.Exchanges(m.rounds, patch)
		for _, shape := range m.shapes(patch, blocks) {
			for c := range m.withSweeps(shape, exchanges) {
				if !yield(c) {
					return
				}
			}
		}
	}
}

// patches returns the shapes that a thread's cells may have. They are long in the first dimension
// and short in the others, so that the threads of a warp have cells that are close in memory.
func (m *model) patches() (patches []stencil.Vector) {
	crossSections := [...][]stencil.Vector{
		1: {{1, 1, 1}},
		2: {{1, 1, 1}, {1, 2, 1}, {1, 3, 1}, {1, 4, 1}},
		3: {{1, 1, 1}, {1, 2, 1}, {1, 1, 2}, {1, 2, 2}},
	}
	for _, length := range [...]int{1, 2, 3, 4, 5, 6, 8, 10, 12, 16, 20, 24} {
		for _, patch := range crossSections[m.rank] {
			patch[0] = length
			cells := patch.Size()
			fits := cells <= min(m.limits.MaxPatchCells, stencil.MaxPatchCells) && cells*m.size <= m.limits.MaxWeight
			if fits && slices.Max(patch[:]) == length {
				patches = append(patches, patch)
			}
		}
	}
	return patches
}

// blocks returns the shapes that a block may have.
func (m *model) blocks() (blocks []stencil.Vector) {
	for threads := m.limits.MinThreads; threads <= m.limits.MaxThreads; threads *= 2 {
		for first := 1; first <= threads; first *= 2 {
			for second := 1; first*second <= threads; second *= 2 {
				shape := stencil.Vector{first, second, threads / first / second}
				hasRank := !slices.ContainsFunc(shape[m.rank:], func(extent int) bool { return extent > 1 })
				if hasRank && shape[m.rank-1] >= m.limits.MinRowThreads {
					blocks = append(blocks, shape)
				}
			}
		}
	}
	return blocks
}

// shapes returns the tilings, yet without sweeps, that have a patch and one of some blocks, and that the registers suffice for.
func (m *model) shapes(patch stencil.Vector, blocks []stencil.Vector) (shapes []stencil.Tiling) {
	// Vectors are faster, but make the halos a multiple of their length.
	vectors := slices.Compact([]int{m.vectorCells(patch), 1})
	for _, threads := range blocks {
		for resident := 1; resident <= m.limits.MaxResidentBlocks; resident++ {
			shape := stencil.Tiling{Threads: threads, Patch: patch, Resident: resident}
			if threads.Size()*resident > m.Target.ThreadsPerMultiprocessor || m.registerPressure(&shape) > 1 {
				continue
			}
			for _, cells := range vectors {
				shape.VectorCells = cells
				shapes = append(shapes, shape)
			}
		}
	}
	return shapes
}

// vectorCells returns how many cells of a patch's row can be loaded and stored at once.
func (m *model) vectorCells(patch stencil.Vector) int {
	last := m.rank - 1
	cells := 4 | patch[last] | m.domain.Lo[last] // its lowest bit is the greatest power of two that divides them all
	if m.wraps[last] {
		cells |= m.domain.Hi[last]
	}
	for _, p := range m.planes {
		size := p.typ.Size()
		if p.typ == ir.Bool || p.field.cellBytes() != size {
			return 1
		}
		cells |= ir.VectorBytes/size | p.offsetOf(stencil.Vector{})/size
		for _, stride := range p.field.strides[:last] {
			cells |= stride / size
		}
	}
	return cells & -cells
}

// registerPressure estimates what share of its registers a thread needs.
func (m *model) registerPressure(t *stencil.Tiling) float64 {
	needed := m.SpareRegisters + 4*m.sweep.ReductionFields() + t.Patch.Size()*m.registers
	needed += t.Patch.Size() * m.widestPlane / 2 // for old values that a neighbour has yet to read
	available := min(m.Target.RegistersPerMultiprocessor/(t.Threads.Size()*t.Resident), maxRegisters)
	return float64(needed) / float64(available)
}

// withSweeps yields a tiling of some shape for each number of sweeps that it has room for.
func (m *model) withSweeps(t stencil.Tiling, exchanges []stencil.Exchange) iter.Seq[candidate] {
	return func(yield func(candidate) bool) {
		area := stencil.AreaFor(exchanges, t.Threads)
		fields := m.sweep.ReductionFields()
		sweep := m.sweepCosts(&t, exchanges)
		multiprocessors := m.limits.Multiprocessors
		for sweeps := 1; sweeps < len(m.halos); sweeps++ {
			t.Sweeps = sweeps
			t.Halo = m.halos[t.Sweeps]
			for _, side := range [...]*stencil.Vector{&t.Halo.Before, &t.Halo.After} {
				side[m.rank-1] = ir.RoundUp(side[m.rank-1], t.VectorCells)
			}
			room := m.Target.LaunchSharedBytes/t.Resident - staticSharedBytes - t.TotalsBytes(fields)
			t.Areas = min(2, room/max(area.Bytes, 1))
			tiles := m.countTiles(&t)
			hasUseForMoreBlocks := tiles > multiprocessors && m.Target.GridBarriers
			if t.Areas < 1 || tiles == 0 || t.Resident > 1 && !hasUseForMoreBlocks {
				return
			}
			// Blocks that share a multiprocessor hide each other's waits anyway.
			t.Prefetches = t.Resident == 1 && tiles > multiprocessors && !m.fitsCache(2*m.carriedBytes)
			t.StaggerCycles = 0
			if hasUseForMoreBlocks && tiles > m.limits.StaggerAboveWaves*t.Resident*multiprocessors {
				t.StaggerCycles = int(2 * m.tileBytes(&t) / m.MemoryBytesPerCycle)
			}
			if !yield(candidate{t, m.blockedCycles(&t, tiles, sweep)}) {
				return
			}
		}
	}
}

// countTiles returns how many tiles cover the domain, or 0 if none do.
func (m *model) countTiles(t *stencil.Tiling) int {
	tiles := 1
	for dim := range m.rank {
		tiles *= m.across(t, dim, m.hasOuterHalo[dim])
		if tiles > maxCoordinate {
			return 0
		}
	}
	return tiles
}
