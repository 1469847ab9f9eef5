package schedule

// This file writes the grid barrier of a blocked loop, which completes the reductions of all a pass's sweeps.
//
// In shared memory each sweep has a row of totals for each warp, and one for the grid. The warps share out the sweeps:
//
//	each warp          for its sweeps, combines the warps' rows and saves the result in scratch memory
//	the first thread   adds the block's ticket to a counter, and waits for all blocks, as in gridbarrier.go
//	each warp          for its sweeps, combines the results of all blocks into the grid's row

import (
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// ScratchBytes returns the memory that the loop needs. It must be zero before the first launch.
func (loop *BlockedLoop) ScratchBytes() int {
	return sumsOffset + turns*loop.Tiling.Sweeps*loop.MaxBlocks*loop.rowBytes()
}

// rowBytes returns the room that one result of each of the sweep's reductions takes.
func (loop *BlockedLoop) rowBytes() int { return fieldBytes * loop.Sweep.ReductionFields() }

func (loop *BlockedLoop) totalsBytes() int {
	return loop.Tiling.TotalsBytes(loop.Sweep.ReductionFields())
}

func (loop *BlockedLoop) warps() int { return loop.Tiling.Threads.Size() / ir.WarpSize }

// gridRow returns the number of the row that follows those of the warps.
func (b *blockedWriter) gridRow() *ir.Value { return b.u32(b.warps()) }

func (b *blockedWriter) ownWarp() *ir.Value { return b.warpOf(b.builtin(ir.PlaceThread)) }

// totalsOf returns where a step's reductions are in a row of some sweep.
func (b *blockedWriter) totalsOf(step *stepWriter, sweep, row *ir.Value) pointer {
	rows := b.variable(ir.SharedSpace, b.memory).at(step.rowOffset)
	return b.element(rows, b.add(b.times(sweep, b.warps()+1), row), b.rowBytes())
}

// savedTotalsOf returns where a block saves its totals of a step's reductions in some sweep, for the grid barrier of some turn.
func (b *blockedWriter) savedTotalsOf(step *stepWriter, turn, sweep, block *ir.Value) pointer {
	sweepInTurns := b.add(b.times(turn, b.Tiling.Sweeps), sweep)
	rows := b.scratch().at(sumsOffset + step.rowOffset)
	return b.element(rows, b.add(b.times(sweepInTurns, b.MaxBlocks), block), b.rowBytes())
}

// meet waits for all blocks to end a pass. It leaves the totals and the reasons to stop for the block's first thread.
func (b *blockedWriter) meet(p pass) {
	turn := b.get(ir.U32, turnOffset)
	reduces := slices.ContainsFunc(b.steps, (*stepWriter).hasTotals)
	b.addToBlockVotes()
	b.syncBlock(TilesDone)
	if b.MaxBlocks == 1 {
		b.If(b.isFirstThread(), func() {
			b.takeBlockVotes()
			b.set(timeIsUpOffset, b.hasRunLongEnough())
		})
		if reduces {
			b.combineSweeps(p, b.combineWarps, func(step *stepWriter, sweep *ir.Value) pointer { return b.totalsOf(step, sweep, b.gridRow()) })
			b.syncBlock(TotalsKnown)
		}
		return
	}

	if reduces {
		b.combineSweeps(p, b.combineWarps, func(step *stepWriter, sweep *ir.Value) pointer {
			return b.savedTotalsOf(step, turn, sweep, b.builtin(ir.PlaceBlock))
		})
		b.syncBlock(TotalsSaved)
	}
	b.If(b.isFirstThread(), func() { b.awaitBlocks(turn) })
	if reduces {
		b.syncBlock(BlocksMet)
		combineBlocks := func(step *stepWriter, sweep *ir.Value) { b.combineBlocks(step, turn, sweep) }
		b.combineSweeps(p, combineBlocks, func(step *stepWriter, sweep *ir.Value) pointer { return b.totalsOf(step, sweep, b.gridRow()) })
		b.syncBlock(TotalsKnown)
	}
}

func (b *blockedWriter) hasRunLongEnough() *ir.Value {
	elapsed := b.sub(b.Op(ir.Clock, ir.U32), b.get(ir.U32, beganOffset))
	return b.atLeast(elapsed, b.u32(b.tuning.Thread.SliceCycles))
}

// combineSweeps has each warp take its share of a pass's sweeps. For each step that has
// reductions, the warp combines some totals, and its first lane saves them in some place.
func (b *blockedWriter) combineSweeps(p pass, combine func(*stepWriter, *ir.Value), place func(*stepWriter, *ir.Value) pointer) {
	b.stepTo(b.ownWarp(), p.sweeps, b.u32(b.warps()), func(sweep *ir.Value) {
		for _, step := range b.steps {
			if !step.hasTotals() {
				continue
			}
			step.resetReductions()
			combine(step, sweep)
			b.If(b.isZero(b.builtin(ir.PlaceLane)), func() { step.save(place(step, sweep)) })
		}
	})
}

// combineWarps leaves the block's totals of a sweep in a warp's first lane. A block that has run no tiles has none.
func (b *blockedWriter) combineWarps(step *stepWriter, sweep *ir.Value) {
	lane := b.builtin(ir.PlaceLane)
	hasRow := b.and(b.less(lane, b.gridRow()), b.not(b.get(ir.Bool, hasFailedOffset)))
	b.If(hasRow, func() { step.combineSaved(ir.Plain, b.totalsOf(step, sweep, lane)) })
	step.combineLanes(b.warps())
}

// combineBlocks leaves the grid's totals of a sweep in a warp's first lane.
func (b *blockedWriter) combineBlocks(step *stepWriter, turn, sweep *ir.Value) {
	slotOf := func(block *ir.Value) pointer { return b.savedTotalsOf(step, turn, sweep, block) }
	step.combineAcrossBlocks(b.builtin(ir.PlaceLane), slotOf, b.MaxBlocks)
}

// awaitBlocks has a block's first thread wait for all others, and note the reasons to stop on which they agree.
func (b *blockedWriter) awaitBlocks(turn *ir.Value) {
	following := b.turnAfter(turn)
	counter := b.element(b.scratch(), turn, counterBytes)
	ticket := b.plainTicket(stopReasons{failed: b.get(ir.Bool, hasFailedOffset), timeIsUp: b.hasRunLongEnough()})
	b.If(b.isFirstBlock(), func() {
		next := b.element(b.scratch(), following, counterBytes)
		b.write(ir.Relaxed, next, b.u64(0))
		for _, v := range b.votes {
			b.write(ir.Relaxed, gridVote(next, v), b.u32(0))
		}
	})
	b.takeBlockVotes()
	for _, v := range b.votes {
		b.If(b.nonZero(b.Get(v.sweeps)), func() { b.modify("or", ir.Void, ir.Relaxed, gridVote(counter, v), b.Get(v.sweeps)) })
	}
	b.modify("add", ir.Void, ir.Release, counter, ticket)

	agreed := b.agreedReasons(b.awaitArrivals(counter))
	for _, v := range b.votes {
		b.Set(v.sweeps, b.read(ir.U32, ir.Relaxed, gridVote(counter, v)))
	}
	b.set(turnOffset, following)
	b.set(hasFailedOffset, agreed.failed)
	b.set(timeIsUpOffset, agreed.timeIsUp)
}
