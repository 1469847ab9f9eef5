package ptx

// This file writes the grid barriers of a persistent loop, which also complete its
// reductions. Each block leaves its results in scratch memory, adds to a counter,
// and waits until all have. It then combines everyone's results for itself, in the
// same order as all the others. Bools skip the scratch: they are votes in the counter.
//
// Three counters, each with room for results, take turns. The leader clears the next
// before it arrives, when every block is known to have finished with that one.

import (
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// The layout of scratch memory. Each counter has a cache line to itself.
const (
	turns          = 3
	counterBytes   = 128
	scratchTurn    = turns * counterBytes
	scratchResults = scratchTurn + counterBytes
)

// A counter is tallies of the blocks that have arrived, that want to stop, and that have cast each vote.
const (
	tallyBits  = 12
	tallies    = 64 / tallyBits
	firstVote  = 2
	tallyLimit = 1<<tallyBits - 1
)

// MaxLoopBlocks is the most blocks that a barrier can count.
const MaxLoopBlocks = tallyLimit

// A loop needs BarrierBytes of scratch memory, and LoopScratchBytes for each stage. It must start zeroed.
const BarrierBytes = scratchResults

// LoopScratchBytes returns the memory through which a loop's blocks combine a kernel's reductions.
func LoopScratchBytes(k *ir.Kernel, maxBlocks int) int {
	return turns * 8 * reductionFields(k) * maxBlocks
}

// barriers says whether one comes before each stage, and last whether one follows them all.
// They are those of the plan, unless a stage can fault. Other blocks learn of that only at a
// barrier, so one must follow in the same pass. And it comes before the scalars move on:
//
//	gather(x, step); step++; barrier     becomes     gather(x, step); barrier; step++
//
// That costs nothing, as every block does such arithmetic for itself.
func (l *looper) barriers() []bool {
	before := make([]bool, len(l.Stages)+1)
	for i, s := range l.Stages {
		before[i] = s.AfterBarrier
	}
	before[len(l.Stages)] = l.EndBarrier
	for i, s := range l.Stages {
		if !s.canFault() || s.Mirrored { // which faults in every block, or in none
			continue
		}
		next := i + 1
		for next < len(l.Stages) && !before[next] {
			next++
		}
		before[next] = false
		for l.Stages[next-1].isBookkeeping() { // which stage i is not
			next--
		}
		before[next] = true
	}
	return before
}

func (s Stage) canFault() bool { return s.Kernel.CanFault() }

// isBookkeeping reports whether a stage runs once, uses no memory but the loop's scalars, and cannot fault.
func (s Stage) isBookkeeping() bool {
	for i, p := range s.Kernel.Passed() {
		if p.Role != ir.Scalar && s.Params[i].Scalar == 0 {
			return false
		}
	}
	return s.Kernel.Rank == 0 && !s.canFault()
}

// barrier leaves the block serial. The last of a pass also asks for a stop when time is up.
func (l *looper) barrier(last bool) {
	l.serial()
	lane := l.special("tid.x")
	stops := l.wishesToStop()
	if last {
		stops = l.op(ir.Bool, "or", stops, l.test("ge", ir.U32, l.op(ir.U32, "sub", l.special("clock"), l.get(stateBegan)), number(sliceCycles)))
	}
	for _, s := range l.pending {
		s.combineFirstWarp(lane, number(l.Threads))
	}
	if l.MaxBlocks > 1 {
		stops = l.meetBlocks(lane, stops)
	}
	l.onlyIf(l.isFirst("tid.x"), func() {
		end := l.newLabel("Stored")
		l.onlyIf(stops, func() {
			l.set(stateStopping, "1")
			if l.canFault { // so the reason may be a fault, and not the time
				failed := l.hasFailed(l.loadFaultState())
				l.set(stateWish, l.storable(ir.Bool, failed))
				l.jumpIf(failed, end)
			}
		})
		for _, s := range l.pending {
			s.storeResults()
		}
		l.label(end)
	})
	l.ins("bar.warp.sync", "-1")
	l.pending = nil
}

// meetBlocks leaves the grid's results in the first lane, and returns whether any block stops.
func (l *looper) meetBlocks(lane, stops string) string {
	scratch, turn := l.word(ir.U64, Word{Kind: Scratch}), l.get(stateTurn)
	next := l.choose(ir.U32, l.test("eq", ir.U32, turn, number(turns-1)), "0", l.op(ir.U32, "add", turn, "1"))
	counter := func(turn string) string {
		return at(l.def(ir.U64, "mad.wide.u32", turn, number(counterBytes), scratch), 0)
	}
	ticket := l.choose(ir.U64, stops, number(1|1<<tallyBits), "1")

	var votes []*reduction
	results := map[*stage]string{} // where the first block's are
	for _, s := range l.pending {
		if firstVote+len(votes)+len(s.reductions) <= tallies && !slices.ContainsFunc(s.reductions, func(r *reduction) bool { return r.Type != ir.Bool }) {
			votes = append(votes, s.reductions...)
			continue
		}
		first := l.op(ir.U64, "add", scratch, number(scratchResults+turns*8*l.fields*l.MaxBlocks))
		results[s] = l.def(ir.U64, "mad.wide.u32", turn, number(8*s.fields()*l.MaxBlocks), first)
		l.fields += s.fields()
	}
	// A vote is against the identity.
	for i, r := range votes {
		yes, no := literal(ir.U64, 1<<(tallyBits*(firstVote+i))), "0"
		if r.Combine == ir.And {
			yes, no = no, yes
		}
		ticket = l.op(ir.U64, "add", ticket, l.choose(ir.U64, r.values[0], yes, no))
	}
	mine := counter(turn)
	l.onlyIf(l.isFirst("tid.x"), func() {
		for _, s := range l.pending {
			if results[s] != "" {
				s.save("global", l.def(ir.U64, "mad.wide.u32", l.special("ctaid.x"), number(8*s.fields()), results[s]))
			}
		}
		l.onlyIf(l.isFirst("ctaid.x"), func() { l.store(ir.U64, "relaxed.gpu.global", counter(next), "0") })
		l.ins("red.release.gpu.global.add.u64", mine, ticket)
	})
	l.ins("bar.warp.sync", "-1")
	l.onlyIf(l.isFirst("tid.x"), func() { l.set(stateTurn, next) })

	poll := l.newLabel("Poll")
	l.label(poll)
	count := l.load(ir.U64, "acquire.gpu.global", mine)
	tally := func(i int) string {
		return l.def(ir.U32, "and.b32", l.convert(ir.U32, ir.U64, l.op(ir.U64, "shr", count, number(tallyBits*i))), number(tallyLimit))
	}
	l.jumpIf(l.test("ne", ir.U32, tally(0), l.special("nctaid.x")), poll)

	for i, r := range votes {
		comparison := "ne"
		if r.Combine == ir.And {
			comparison = "eq"
		}
		l.move(ir.Bool, r.values[0], l.test(comparison, ir.U32, tally(firstVote+i), "0"))
	}
	for _, s := range l.pending {
		if results[s] != "" {
			s.gather(results[s], lane, l.MaxBlocks)
		}
	}
	return l.test("ne", ir.U32, tally(1), "0")
}

// gather has one warp combine the results of all blocks. It has no branches, so
// that all its loads are in flight together.
func (s *stage) gather(results, lane string, maxBlocks int) {
	blocks := s.special("nctaid.x")
	var loaded [][]string
	for first := 0; first < maxBlocks; first += warpSize {
		block := s.op(ir.U32, "add", lane, number(first))
		exists := s.test("lt", ir.U32, block, blocks)
		address := s.def(ir.U64, "mad.wide.u32", s.choose(ir.U32, exists, block, "0"), number(8*s.fields()), results)
		for _, r := range s.reductions {
			x := s.saved(r, "global.cg", address)
			for i, f := range r.Parts() {
				x[i] = s.choose(f.Type, exists, x[i], literal(f.Type, f.Identity))
			}
			loaded = append(loaded, x)
		}
	}
	s.resetReductions()
	for i, x := range loaded {
		s.combine(s.reductions[i%len(s.reductions)], x)
	}
	s.combineLanes(warpSize)
}
