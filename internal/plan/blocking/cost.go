package blocking

// This file chooses the tiling of a blocked loop, by a model of the device.
//
// More sweeps in a pass mean fewer trips through memory and fewer grid barriers, but wider halos, whose work
// is wasted. Larger tiles waste less, but a small grid then leaves multiprocessors idle. The model estimates
// the cycles of the whole loop for each shape that fits, and for the loop as the other passes would leave it.

import (
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/stencil"
	"github.com/braid-gpu/braid/internal/target"
)

// What every GPU that Braid knows has in common.
const (
	schedulers        = 4   // of a multiprocessor, each of which starts one instruction of one warp in a cycle
	maxRegisters      = 255 // of a thread
	staticSharedBytes = 3 << 10
)

// A model estimates the time of one loop.
type model struct {
	*Loop
	*target.BlockingModel
	work
	rounds       []stencil.Round
	halos        []stencil.Halo // by the number of sweeps
	hasOuterHalo [stencil.MaxRank]bool
	sweeps       int // that the loop is taken to run
}

// A Candidate is a tiling, with the cycles that the loop is estimated to take in it.
type Candidate struct {
	stencil.Tiling
	Cycles float64
}

// Choose returns the fastest tiling, or an error if the loop is faster without any. A loop
// within another must also repay its launches, which the loop around it could otherwise do without.
func (l *Loop) Choose(isInner bool) (stencil.Tiling, error) {
	m := l.newModel()
	best := Candidate{Cycles: math.Inf(1)}
	for c := range m.candidates {
		if c.Cycles < best.Cycles {
			best = c
		}
	}
	if math.IsInf(best.Cycles, 1) {
		return stencil.Tiling{}, errors.New("no tile that fits a block is larger than its halo")
	}
	if isInner {
		best.Cycles += float64(m.EntryCycles)
	}
	if percent := 100 * best.Cycles / m.plainCycles(); percent > float64(l.limits.MaxTimePercent) {
		return stencil.Tiling{}, fmt.Errorf("with its halos, that would take about %.0f%% of the time; it needs no change", percent)
	}
	return best.Tiling, nil
}

// Candidates yields every tiling that the loop could have.
func (l *Loop) Candidates() iter.Seq[Candidate] { return l.newModel().candidates }

func (l *Loop) newModel() *model {
	m := &model{Loop: l, BlockingModel: &l.limits.Model, rounds: l.sweep.Rounds(), sweeps: l.original.Count}
	if l.cond != nil {
		m.sweeps = m.AssumedSweeps
	}
	m.work = l.measureWork(m.rounds)
	m.halos = l.sweep.Halos(min(l.limits.MaxSweeps, m.sweeps))
	for dim := range l.rank {
		m.hasOuterHalo[dim] = l.sweep.HasOuterHalo(dim)
	}
	return m
}

func (m *model) candidates(yield func(Candidate) bool) {
	for patch := range m.patches {
		exchanges := m.sweep.Exchanges(m.rounds, patch)
		for threads := range m.blocks {
			for resident := 1; resident <= m.limits.MaxResidentBlocks; resident++ {
				for _, vector := range slices.Compact([]int{1, m.vectorCells(patch)}) {
					shape := stencil.Tiling{Threads: threads, Patch: patch, VectorCells: vector, Resident: resident}
					if !m.fitsRegisters(&shape) {
						continue
					}
					for c := range m.withSweeps(shape, exchanges) {
						if !yield(c) {
							return
						}
					}
				}
			}
		}
	}
}

// patches yields the shapes that a thread's cells may have. They are long in the first dimension and
// short in the others, so that the threads of a warp have neighbouring cells in memory.
func (m *model) patches(yield func(stencil.Vector) bool) {
	widths := []int{1, 2, 3, 4}
	if m.rank == 1 {
		widths = widths[:1]
	}
	depths := []int{1}
	if m.rank == 3 {
		widths = widths[:2]
		depths = widths
	}
	for _, length := range [...]int{1, 2, 3, 4, 5, 6, 8, 10, 12, 16, 20, 24} {
		for i := range len(widths) * len(depths) {
			width := widths[i/len(depths)]
			patch := stencil.Vector{length, width, depths[i%len(depths)]}
			cells := patch.Size()
			fits := cells <= min(m.limits.MaxPatchCells, stencil.MaxPatchCells) && cells*m.size <= m.limits.MaxWeight
			if fits && width <= length && !yield(patch) {
				return
			}
		}
	}
}

// blocks yields the shapes that a block may have.
func (m *model) blocks(yield func(stencil.Vector) bool) {
	for threads := m.limits.MinThreads; threads <= m.limits.MaxThreads; threads *= 2 {
		for first := 1; first <= threads; first *= 2 {
			for second := 1; first*second <= threads; second *= 2 {
				shape := stencil.Vector{first, second, threads / first / second}
				var used stencil.Vector = [...]int{1, 1, 1}
				copy(used[:], shape[:m.rank])
				if used == shape && shape[m.rank-1] >= m.limits.MinRowThreads && !yield(shape) {
					return
				}
			}
		}
	}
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

func (m *model) fitsRegisters(t *stencil.Tiling) bool {
	threads := t.Threads.Size() * t.Resident
	needed := m.SpareRegisters + min(m.size/8, m.SpareRegisters) + t.Patch.Size()*m.registers*9/8
	return threads <= m.Target.ThreadsPerMultiprocessor && needed <= min(m.Target.RegistersPerMultiprocessor/threads, maxRegisters)
}

// withSweeps yields a tiling of some shape for each number of sweeps that it has room for.
func (m *model) withSweeps(t stencil.Tiling, exchanges []stencil.Exchange) iter.Seq[Candidate] {
	return func(yield func(Candidate) bool) {
		area := stencil.AreaFor(exchanges, t.Threads)
		fields := m.sweep.ReductionFields()
		sharedWords := sharedWordsOf(exchanges)
		for t.Sweeps = 1; t.Sweeps < len(m.halos); t.Sweeps++ {
			t.Halo = m.halos[t.Sweeps]
			for _, side := range [...]*stencil.Vector{&t.Halo.Before, &t.Halo.After} {
				side[m.rank-1] = ir.RoundUp(side[m.rank-1], t.VectorCells)
			}
			room := m.Target.LaunchSharedBytes/t.Resident - staticSharedBytes - t.TotalsBytes(fields)
			t.Areas = min(2, room/max(area.Bytes, 1))
			tiles, loaded := m.countTiles(&t)
			multiprocessors := m.Target.Multiprocessors
			if t.Areas < 1 || tiles == 0 || t.Resident > 1 && (tiles <= multiprocessors || !m.Target.GridBarriers) {
				return
			}
			t.Prefetches = t.Resident == 1 && tiles > multiprocessors && !m.fitsCache(2*m.carriedBytes)
			t.StaggerCycles = 0
			if tiles > 3*t.Resident*multiprocessors {
				t.StaggerCycles = 20000
			}
			if !yield(Candidate{t, m.blockedCycles(&t, tiles, loaded, len(exchanges), sharedWords)}) {
				return
			}
		}
	}
}

// sharedWordsOf returns how many words of shared memory a thread writes and reads in some exchanges.
func sharedWordsOf(exchanges []stencil.Exchange) (count int) {
	for _, e := range exchanges {
		typeOf := map[stencil.Slot]ir.Type{}
		for i, slot := range e.Slots {
			typeOf[slot] = e.Types[i]
			count += words(e.Types[i])
		}
		for _, fetch := range e.Fetches {
			count += words(typeOf[fetch.Slot])
		}
	}
	return count
}

// countTiles returns how many tiles cover the domain, or 0 if none do, and how many different cells each has.
func (m *model) countTiles(t *stencil.Tiling) (tiles int, cells float64) {
	tiles, cells = 1, 1
	for dim := range m.rank {
		tiles *= m.across(t, dim, m.hasOuterHalo[dim])
		cells *= float64(min(t.Extent(dim), m.domain.Extent(dim)))
	}
	if tiles > maxCoordinate {
		return 0, 0
	}
	return tiles, cells
}

// fitsCache reports whether so many bytes for each cell stay in the device's cache from one pass to the next.
func (m *model) fitsCache(bytes float64) bool {
	return bytes*float64(m.domain.Size()) <= float64(m.Target.CacheBytes)/2
}

// memoryCycles returns the time to move so many bytes for each cell of the domain, if the loop uses so many in all.
func (m *model) memoryCycles(moved, used float64) float64 {
	rate := m.MemoryBytesPerCycle
	if m.fitsCache(used) {
		rate = m.CacheBytesPerCycle
	}
	return moved * float64(m.domain.Size()) / float64(rate*m.Target.Multiprocessors)
}

// issueCycles returns the time for a scheduler to start a warp's instructions for one cell.
func (m *model) issueCycles(more float64) float64 {
	return max(m.instructions+more, m.float64s*float64(m.Target.Float64Slowdown))
}

// plainCycles estimates the time of the loop if it is not blocked.
func (m *model) plainCycles() float64 {
	cells := float64(m.domain.Size())
	if cells <= float64(m.Target.Shapes.MaxPersistentThreads) { // so it runs in one block
		return float64(m.sweeps*m.plainStages) * float64(m.LoadCycles)
	}
	const perByte = 1 // instructions to find and to access a value
	warps := cells / ir.WarpSize / float64(schedulers*m.Target.Multiprocessors)
	busy := max(m.memoryCycles(m.plainBytes, m.plainBytes), warps*m.issueCycles(perByte*m.plainBytes))
	return float64(m.sweeps) * (busy + float64(m.plainStages*(m.BarrierCycles+m.LoadCycles)))
}

// blockedCycles estimates the time of the loop in a tiling. That has so many tiles of so many different cells,
// and in each sweep a thread takes part in so many exchanges of so many words in all.
func (m *model) blockedCycles(t *stencil.Tiling, tiles int, loaded float64, exchanges, sharedWords int) float64 {
	patch := float64(t.Patch.Size())
	warps := float64(t.Threads.Size() / ir.WarpSize * t.Resident)
	// A scheduler that has few warps waits for their results between instructions.
	turns := max(warps/schedulers, 1) + 1
	overlapped := func(a, b float64) float64 { return max(a, b) + min(a, b)/3 }

	issue := turns * (patch*m.issueCycles(float64(sharedWords)/patch/2) + m.reductions)
	transfers := warps*float64(sharedWords) + m.streamedBytes*loaded*float64(t.Resident)/float64(m.CacheBytesPerCycle)
	barriers := exchanges * (3 - t.Areas)
	sweep := overlapped(issue, transfers) + float64(barriers*m.ExchangeCycles)

	const perTile, perPlane = 100, 10 // instructions to place a patch, and to load and store one of its values
	tileBytes := loaded * float64(t.Resident) * (2*m.carriedBytes + m.heldBytes) * m.scatter(t)
	loadAndStore := turns*(perTile+perPlane*patch*float64(m.carriedPlanes)) + tileBytes/float64(m.CacheBytesPerCycle) + float64(m.LoadCycles)

	blocks := 1
	if m.Target.GridBarriers {
		blocks = t.Resident * m.Target.Multiprocessors
	}
	waves := float64((tiles + blocks - 1) / blocks)
	passes, sweeps := m.passesOf(t.Sweeps)
	busy := waves * (passes*loadAndStore + sweeps*sweep)
	usedBytes := 2*m.carriedBytes + m.heldBytes + m.streamedBytes
	memory := 0.0
	if !m.fitsCache(usedBytes) {
		memory = m.memoryCycles(passes*(2*m.carriedBytes+m.heldBytes)+sweeps*m.streamedBytes, usedBytes)
	}

	meeting := float64(m.ExchangeCycles * (2 + len(m.scalars)))
	if tiles > 1 {
		meeting += float64(m.BarrierCycles)
	}
	if m.reductions > 0 {
		meeting += float64(m.LoadCycles)
	}
	return overlapped(busy, memory) + passes*meeting
}

// scatter returns how many times as long a tile takes to load and store as it would if each warp's cells were side by side.
func (m *model) scatter(t *stencil.Tiling) float64 {
	last := m.rank - 1
	const sectorBytes = 32
	cellBytes := m.fields[0].cellBytes()
	rowBytes := t.Extent(last) * cellBytes
	strided := min(float64(t.Patch[last]/t.VectorCells), max(1, sectorBytes/float64(cellBytes*t.VectorCells)))
	return (1 + strided) / 2 * float64(rowBytes+sectorBytes) / float64(rowBytes)
}

// passesOf returns how many passes the loop takes if each has at most so many sweeps, and how many sweeps those run.
func (m *model) passesOf(most int) (passes, sweeps float64) {
	if m.cond != nil { // it runs past its end, and then takes a pass or two to run up to that
		return float64(m.sweeps)/float64(most) + 2, float64(m.sweeps + most)
	}
	pairs := (m.sweeps-1)/(2*most) + 1 // the passes go to the stand-ins and back
	return 2 * float64(pairs), float64(m.sweeps)
}
