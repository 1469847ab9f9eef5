package blocking

// This file estimates the time of a loop, blocked or not, by a model of the device.
//
// More sweeps in a pass mean fewer trips through memory and fewer grid barriers, but wider halos, whose work is
// wasted. Larger tiles waste less, but a small grid then leaves multiprocessors idle. A blocked loop takes
//
//	waves × (passes × the time to load and store a tile + sweeps × the time of one on a tile) + passes × a grid barrier
//
// where waves is how many tiles each block has.

import (
	"math"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/stencil"
	"github.com/braid-gpu/braid/internal/target"
)

// schedulers is how many a multiprocessor has. Each starts one instruction of one warp in a cycle.
const schedulers = 4

// A model estimates the time of one loop, in cycles.
type model struct {
	*Loop
	*target.BlockingModel
	work
	rounds       []stencil.Round
	halos        []stencil.Halo // by the number of sweeps
	hasOuterHalo [stencil.MaxRank]bool
	sweeps       int // that the loop is taken to run
}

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

// fitsCache reports whether so many bytes for each cell stay in the device's cache from one pass to the next.
func (m *model) fitsCache(bytes float64) bool {
	return bytes*float64(m.domain.Size()) <= float64(m.Target.CacheBytes)/2
}

// issueCycles returns the time for a scheduler to start so many instructions of a warp, given how many of them are on float64.
func (m *model) issueCycles(instructions, float64s float64) float64 {
	return m.CyclesPerInstruction * max(instructions, float64s*float64(m.Target.Float64Slowdown))
}

// plainCycles estimates the time of the loop if it is not blocked.
func (m *model) plainCycles() float64 {
	cells := float64(m.domain.Size())
	barrier := m.BarrierCycles
	multiprocessors := float64(m.Target.Multiprocessors)
	if m.domain.Size() <= m.Target.Shapes.MaxPersistentThreads {
		barrier = m.OneBlockBarrierCycles
		multiprocessors = 1
	}
	rate := m.MemoryBytesPerCycle
	if m.fitsCache(m.plainBytes) {
		rate = m.SharedCacheBytesPerCycle
	}
	moving := cells * m.plainBytes / rate
	computing := cells / ir.WarpSize / schedulers * m.issueCycles(m.plainInstructions, m.float64s)
	loading := cells / ir.WarpSize * m.plainCacheAccesses / float64(m.cellsPerPlainLoad())
	if m.fitsCache(m.plainBytes) { // so short a sweep has too few warps at a time to hide one wait behind another
		moving += loading
	}
	return float64(m.sweeps) * (max(moving, loading, computing)/multiprocessors + m.plainBarriers*barrier)
}

// cellsPerPlainLoad estimates how many cells share each load, if the loop is not blocked. In a
// large grid each thread takes several rows, which have half their neighbours in common, or else a vector.
func (m *model) cellsPerPlainLoad() int {
	if m.domain.Size() < m.Target.Shapes.WidePersistentIndices {
		return 1
	}
	return max(2, m.vectorCells(stencil.Vector{})) // an empty patch limits nothing
}

// turns returns how many cycles go by from one instruction of a warp to its next. A scheduler that has few warps waits for their results.
func turns(t *stencil.Tiling) float64 {
	return float64(t.Threads.Size()*t.Resident)/ir.WarpSize/schedulers + 1
}

// tileCells returns how many different cells the tiles of a multiprocessor's blocks have.
func (m *model) tileCells(t *stencil.Tiling) float64 {
	cells := t.Resident
	for dim := range m.rank {
		cells *= min(t.Extent(dim), m.domain.Extent(dim))
	}
	return float64(cells)
}

// tileBytes returns how much a multiprocessor loads and stores for those tiles.
func (m *model) tileBytes(t *stencil.Tiling) float64 {
	return m.tileCells(t) * (2*m.carriedBytes + m.heldBytes)
}

// sweepCosts is the time of one sweep on a multiprocessor's tiles, apart from that of its exchanges' barriers.
type sweepCosts struct {
	cycles    float64
	exchanges int
}

func (m *model) sweepCosts(t *stencil.Tiling, exchanges []stencil.Exchange) sweepCosts {
	cells := float64(t.Patch.Size())
	sharedWords := float64(sharedWordsOf(exchanges))
	warps := float64(t.Threads.Size() / ir.WarpSize * t.Resident)
	computing := turns(t) * (m.issueCycles(cells*m.instructions+sharedWords, cells*m.float64s) + m.reductions)
	moving := warps*sharedWords*m.CyclesPerSharedWord + m.streamedBytes*m.tileCells(t)/m.SharedCacheBytesPerCycle
	// The assembler does worse as the registers run out, and with long code.
	slowdown := 1 + math.Pow(m.registerPressure(t), 4)/3 + cells/256
	return sweepCosts{cycles: slowdown * (computing + moving), exchanges: len(exchanges)}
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

// blockedCycles estimates the time of the loop in a tiling that has so many tiles.
func (m *model) blockedCycles(t *stencil.Tiling, tiles int, sweep sweepCosts) float64 {
	passes, sweeps := m.passesOf(t.Sweeps)
	barriersInExchange := 3 - t.Areas
	sweeping := sweeps * (sweep.cycles + float64(sweep.exchanges*barriersInExchange)*m.ExchangeCycles)
	loading := passes * (turns(t)*m.TileInstructions + m.tileBytes(t)*m.scatter(t)/m.CacheBytesPerCycle)
	busy := sweeping + loading
	if t.Resident > 1 {
		busy -= m.ResidentOverlap * min(sweeping, loading)
	}
	blocks := m.blocksFor(t, tiles)
	waves := (tiles + blocks - 1) / blocks
	busy *= float64(waves)
	if bytes := 2*m.carriedBytes + m.heldBytes; !m.fitsCache(bytes) {
		moving := passes * bytes * float64(m.domain.Size()) / m.MemoryBytesPerCycle / float64(m.Target.Multiprocessors)
		busy += moving - m.MemoryOverlap*min(busy, moving)
	}

	meeting := m.ReplayCycles * float64(t.Sweeps*len(m.scalars))
	if blocks > 1 {
		meeting += m.BarrierCycles
	}
	if m.reductions > 0 {
		meeting += m.TotalsCycles
	}
	return busy + passes*meeting
}

// scatter returns how many times as long a tile takes to load and store as it would if each warp's cells were side by side.
func (m *model) scatter(t *stencil.Tiling) float64 {
	const sectorBytes = 32 // the least that the cache moves
	last := m.rank - 1
	cellBytes := m.fields[0].cellBytes()
	// A thread goes to each sector once for each of its vectors there, and the ends of a row have sectors that are not full.
	visits := min(t.Patch[last]/t.VectorCells, max(1, sectorBytes/(cellBytes*t.VectorCells)))
	rowBytes := float64(t.Extent(last) * cellBytes)
	return (1 + m.RevisitCost*float64(visits-1)) * (rowBytes + 2*sectorBytes) / rowBytes
}

// passesOf returns how many passes the loop takes if each has at most so many sweeps, and how many sweeps those run.
func (m *model) passesOf(most int) (passes, sweeps float64) {
	if m.cond != nil { // it runs past its end, and then takes a pass or two to run up to that
		return float64(m.sweeps)/float64(most) + 2, float64(m.sweeps + most)
	}
	pairs := (m.sweeps-1)/(2*most) + 1 // the passes go to the stand-ins and back
	return 2 * float64(pairs), float64(m.sweeps)
}
