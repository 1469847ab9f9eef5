package schedule

// This file writes the grid barriers of a persistent loop, which also complete its reductions.
//
// The first warp of each block does this:
//
//	combine the totals of the block's warps, and save them in scratch memory
//	add the block's ticket to a counter
//	wait until the counter shows that all blocks have arrived
//	combine the totals of all blocks, in the same order as every other block does
//	store them in the block's copies of the targets
//
// Reductions of bools skip the scratch memory: they are votes in the ticket.
//
// Three counters, each with room for totals, take turns. The first block clears the
// next before it arrives, when every block is known to have finished with that one.

import (
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/region"
)

// The layout of a loop's scratch memory. Each counter has a cache line to itself.
const (
	turns           = 3
	counterBytes    = 128
	savedTurnOffset = turns * counterBytes
	resultsOffset   = savedTurnOffset + counterBytes
)

// A counter, and so a ticket, is several tallies of blocks side by side in a U64.
const (
	tallyBits = 12
	tallies   = 64 / tallyBits

	arrivedTally   = 0 // the blocks that have arrived
	stopTally      = 1 // those that want the loop to stop
	firstVoteTally = 2 // those whose total of a bool differs from the identity; one tally for each such reduction
)

// MaxLoopBlocks is the most blocks that a grid barrier can count.
const MaxLoopBlocks = 1<<tallyBits - 1

// ScratchBytes returns the memory that the loop needs. It looks only at the parameters of
// the stages' kernels, which need not be specialised. The memory must be zero before the first launch.
func (loop *Loop) ScratchBytes() int {
	bytes := resultsOffset
	for _, stage := range loop.Stages {
		bytes += turns * loop.MaxBlocks * savedBytes(stage.Kernel)
	}
	return bytes
}

// gridBarriers says whether one comes before each stage, and last whether one follows them all.
// They are those of the plan, unless a stage can fault. Other blocks learn of that only at a
// barrier, so one must follow in the same pass. And it comes before the scalars move on:
//
//	gather(x, step); step++; barrier     becomes     gather(x, step); barrier; step++
//
// That costs nothing, as every block does such arithmetic for itself.
func (loop *Loop) gridBarriers() []bool {
	stages := loop.Stages
	before := make([]bool, len(stages)+1)
	for i, s := range stages {
		before[i] = s.AfterBarrier
	}
	before[len(stages)] = loop.EndBarrier

	for i, s := range stages {
		if !s.canFault() || s.Replicated { // a replicated stage faults in every block, or in none
			continue
		}
		next := i + 1
		for next < len(stages) && !before[next] {
			next++
		}
		before[next] = false
		for stages[next-1].isBookkeeping() { // this ends at stage i, which can fault
			next--
		}
		before[next] = true
	}
	return before
}

// isBookkeeping reports whether a stage runs once, uses no memory but the loop's scalars, and cannot fault.
func (s Stage) isBookkeeping() bool {
	for i, p := range s.Kernel.Passed() {
		if p.Role != ir.Scalar && !s.Params[i].IsScalar {
			return false
		}
	}
	return s.Kernel.Rank == 0 && !s.canFault()
}

// savedTurn returns where one launch of the loop leaves the next one its turn.
func (l *loopWriter) savedTurn() pointer { return l.scratch().at(savedTurnOffset) }

func (l *loopWriter) scratch() pointer { return global(l.programWord(Scratch)) }

// gridBarrier is for a block's first warp. The last barrier of a pass also asks for a stop when time is up.
func (l *loopWriter) gridBarrier(isLast bool) {
	stops := l.nonZero(l.get(requestsStop))
	if isLast {
		elapsed := l.sub(l.Op(ir.Clock, ir.U32), l.get(startTime))
		stops = l.or(stops, l.atLeast(elapsed, l.u32(l.tuning.Thread.SliceCycles)))
	}
	for _, s := range l.unfinished {
		s.combineWarpTotals(l.builtin(ir.PlaceThread), l.u32(l.spec.Threads))
	}
	if l.spec.MaxBlocks > 1 {
		stops = l.meetBlocks(stops)
	}
	l.If(l.isFirstThread(), func() { l.storeOutcome(stops) })
	l.syncWarp(ResultsStored)
	l.unfinished = nil
}

// storeOutcome has a block's first thread note whether the loop stops, and store the reductions unless the stream has failed.
func (l *loopWriter) storeOutcome(stops *ir.Value) {
	l.Scope(func(end *region.Label) {
		l.If(stops, func() {
			l.set(isStopping, l.u32(1))
			if l.canFault { // so the reason may be a fault, and not the time
				l.breakUnless(l.not(l.learnOfFailure()), end)
			}
		})
		for _, s := range l.unfinished {
			s.writeTargets()
		}
	})
}

// learnOfFailure returns whether the stream has failed, and leaves that in requestsStop.
// A loop's only block knows already. It must not write the field either, since without
// meetBlocks nothing has waited for the other lanes to read that.
func (l *loopWriter) learnOfFailure() *ir.Value {
	if l.spec.MaxBlocks == 1 {
		return l.nonZero(l.get(requestsStop))
	}
	failed := l.hasFailed(l.readFaultState())
	l.set(requestsStop, l.oneIf(ir.U32, failed))
	return failed
}

// An exchange says how the reductions of one grid barrier travel between blocks.
type exchange struct {
	votes []*reduction   // that go in the ticket
	saved []savedResults // the stages whose totals go through scratch memory
}

type savedResults struct {
	stage *stageWriter
	slots pointer // one for each block, in the current turn
}

// planExchange has a stage's reductions vote if all are bools and the ticket has room. It gives the others scratch memory.
func (l *loopWriter) planExchange(turn *ir.Value) (e exchange) {
	for _, s := range l.unfinished {
		hasNumbers := slices.ContainsFunc(s.reductions, func(r *reduction) bool { return !r.isBool() })
		fitsTicket := firstVoteTally+len(e.votes)+len(s.reductions) <= tallies
		if !hasNumbers && fitsTicket {
			e.votes = append(e.votes, s.reductions...)
			continue
		}
		turnBytes := l.spec.MaxBlocks * savedBytes(s.Kernel)
		slots := l.element(l.scratch().at(resultsOffset+l.resultBytes), turn, turnBytes)
		e.saved = append(e.saved, savedResults{s, slots})
		l.resultBytes += turns * turnBytes
	}
	return e
}

// meetBlocks waits for all blocks, and leaves the grid's totals in the first lane. It returns whether any block stops.
func (l *loopWriter) meetBlocks(stops *ir.Value) *ir.Value {
	turn := l.get(nextTurn)
	following := l.choose(l.equal(turn, l.u32(turns-1)), l.u32(0), l.plus(turn, 1))
	counter := l.element(l.scratch(), turn, counterBytes)
	e := l.planExchange(turn)
	ticket := l.ticket(stops, e.votes)

	l.If(l.isFirstThread(), func() {
		for _, results := range e.saved {
			results.stage.save(results.stage.slot(results.slots, l.builtin(ir.PlaceBlock)))
		}
		l.If(l.isFirstBlock(), func() {
			l.write(ir.Relaxed, l.element(l.scratch(), following, counterBytes), l.u64(0))
		})
		l.modify("add", ir.Void, ir.Release, counter, ticket)
	})
	l.syncWarp(TurnRead)
	l.If(l.isFirstThread(), func() { l.set(nextTurn, following) })

	count := l.awaitArrivals(counter)
	for i, r := range e.votes {
		anyDiffers := l.nonZero(l.tally(count, firstVoteTally+i))
		l.Set(r.totals[0], l.unequal(anyDiffers, l.identityOf(r)))
	}
	for _, results := range e.saved {
		results.stage.combineBlockTotals(results.slots, l.spec.MaxBlocks)
	}
	return l.nonZero(l.tally(count, stopTally))
}

// identityOf returns the total of a reduction of bools to which nothing has been added.
func (w *writer) identityOf(r *reduction) *ir.Value { return w.Const(ir.Bool, r.fields[0].Identity) }

// ticket returns what the block adds to the counter.
func (l *loopWriter) ticket(stops *ir.Value, votes []*reduction) *ir.Value {
	one := func(tally int) int { return 1 << (tallyBits * tally) }
	ticket := l.choose(stops, l.u64(one(arrivedTally)+one(stopTally)), l.u64(one(arrivedTally)))
	for i, r := range votes {
		differs := l.unequal(l.Get(r.totals[0]), l.identityOf(r))
		ticket = l.add(ticket, l.choose(differs, l.u64(one(firstVoteTally+i)), l.u64(0)))
	}
	return ticket
}

// tally returns one of those in the value of a counter.
func (l *loopWriter) tally(count *ir.Value, which int) *ir.Value {
	shifted := l.convert(ir.U32, l.shiftRight(count, l.u64(tallyBits*which)))
	return l.and(shifted, l.u32(MaxLoopBlocks))
}

// awaitArrivals returns the value of a counter once every block has added its ticket.
func (l *loopWriter) awaitArrivals(counter pointer) (count *ir.Value) {
	l.Loop(func(poll *region.Label) {
		read := access(ir.Read, ir.U64, ir.Acquire, counter)
		read.Text = string(GridArrived)
		count = l.Emit(read)
		l.breakUnless(l.unequal(l.tally(count, arrivedTally), l.builtin(ir.PlaceGridSize)), poll)
	})
	return count
}

// combineBlockTotals has one warp combine what all blocks have saved, lane n taking blocks
// n, n+32 and so on. It has no branches, so that all its reads are in flight together.
func (s *stageWriter) combineBlockTotals(slots pointer, maxBlocks int) {
	type part struct {
		of     *reduction
		fields []*ir.Value
	}
	var parts []part
	for first := 0; first < maxBlocks; first += ir.WarpSize {
		block := s.plus(s.builtin(ir.PlaceThread), first)
		exists := s.less(block, s.builtin(ir.PlaceGridSize))
		slot := s.slot(slots, s.choose(exists, block, s.u32(0)))
		for _, r := range s.reductions {
			fields := s.readSaved(r, ir.Uncached, slot)
			for i, f := range r.fields {
				fields[i] = s.choose(exists, fields[i], s.Const(f.Type, f.Identity))
			}
			parts = append(parts, part{r, fields})
		}
	}
	s.resetReductions()
	for _, p := range parts {
		s.combine(p.of, p.fields)
	}
	s.combineLanes(ir.WarpSize)
}
