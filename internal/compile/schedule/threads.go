package schedule

// This file writes what is particular to kernels that take a kernel.Thread.
//
// Go lets such a thread return, or come to a barrier, while its neighbours shuffle. A GPU
// deadlocks if some lanes of a warp wait at a shuffle and the others at a barrier. So in a
// kernel that shuffles or votes, the lanes first meet and tell each other what they have come for:
//
//	if t.Lane() < 8 { x = shuffle(x) }        lanes 0 to 7: meet to shuffle; shuffle among themselves
//	t.Barrier()                               lanes 8 to 31: meet to wait
//	                                          all: meet to wait; barrier
//
// Those at a barrier, or at the end, keep meeting until the rest have got to one too. Likewise, if threads
// that have finished are still needed, they cannot simply return. They attend barriers until all have finished (attend.go).
//
// Most kernels need none of this, because their lanes keep in step (instep.go).

import (
	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/region"
)

// A purpose is what lanes meet for.
type purpose int

const (
	toWait purpose = iota
	toVote
	toShuffle32
	toShuffle64
)

// place returns what an [ir.Place] reads.
func (w *writer) place(place uint64) *ir.Value {
	return w.convert(ir.I64, w.convert(ir.I32, w.builtin(place)))
}

// threadInBlock returns the thread's number, counting through all three dimensions, and how many its block has.
func (s *stageWriter) threadInBlock() (thread, threads *ir.Value) {
	return s.flatten(ir.PlaceThread, ir.PlaceBlockSize)
}

// blockInGrid is threadInBlock for the thread's block.
func (s *stageWriter) blockInGrid() (block, blocks *ir.Value) {
	return s.flatten(ir.PlaceBlock, ir.PlaceGridSize)
}

// flatten takes the quantities of a position and of the size that it lies in, and numbers the position with x varying fastest.
func (s *stageWriter) flatten(position, size uint64) (number, count *ir.Value) {
	along := func(quantity uint64, axis int) *ir.Value { return s.builtin(ir.PlaceAlong(quantity, axis)) }
	if !s.Kernel.Threaded { // so it is launched in x alone
		return along(position, ir.AxisX), along(size, ir.AxisX)
	}
	number = along(position, ir.AxisZ)
	count = along(size, ir.AxisZ)
	for _, axis := range []int{ir.AxisY, ir.AxisX} {
		extent := along(size, axis)
		number = s.add(s.mul(number, extent), along(position, axis))
		count = s.mul(count, extent)
	}
	return number, count
}

// lanesOfWarp returns a bit for each lane that the thread's warp has.
func (s *stageWriter) lanesOfWarp() *ir.Value {
	if s.warpLanes == nil {
		return s.u32(1<<ir.WarpSize - 1)
	}
	return s.warpLanes
}

// runThread writes all that a thread does, but for combining reductions.
func (s *stageWriter) runThread() {
	thread, threads := s.threadInBlock()
	s.warpFlow = s.findWarpFlow()
	if !s.warpFlow.InStep || !s.Shape.WholeWarps {
		firstOfWarp := s.and(thread, s.u32(-ir.WarpSize))
		s.warpLanes = s.plus(s.shiftLeft(s.u32(1), s.sub(threads, firstOfWarp)), -1) // the shift gives 0 from 32 on
	}

	s.untilDone(func() {
		s.startBlock(thread, threads)
		s.body(s.Kernel, nil, s.done)
	})

	if s.Kernel.Count(ir.Barrier) == 0 || !s.finishedThreadsStay() {
		s.awaitWarp()
		return
	}
	s.Loop(func(attend *region.Label) {
		s.awaitWarp()
		s.attendOnce(FinishedAttend, attend)
	})
}

// startBlock zeroes the block's shared memory. Threads that synchronise rely on
// each other, so after a failure of the stream either all of them run or none.
func (s *stageWriter) startBlock(thread, threads *ir.Value) {
	if !s.Kernel.Synchronises() {
		if shares := s.zeroShared(thread, threads); shares {
			s.syncBlock(SharedZeroed)
		}
		return
	}
	state := s.readFaultState()
	s.zeroShared(thread, threads)
	anySawFailure := s.syncBlockAny(FailureAgreed, s.hasFailed(state))
	s.breakUnless(s.not(anySawFailure), s.done)
	s.isPastFailureCheck = true
}

// zeroShared has the thread zero its part of the kernel's shared memory, and reports whether there is any.
func (s *stageWriter) zeroShared(thread, threads *ir.Value) (shares bool) {
	for i, p := range s.Kernel.Params {
		if p.Role == ir.Shared {
			s.zero(s.startOf(i), p.Bytes, thread, threads)
			shares = true
		}
	}
	return shares
}

// finishedThreadsStay reports whether threads are still needed when they have finished.
func (s *stageWriter) finishedThreadsStay() bool { return s.hasTotals() || s.lanesMeet() }

// hasTotals reports whether the block's threads end by combining reductions or flushing private totals.
func (s *stageWriter) hasTotals() bool { return len(s.reductions) > 0 || len(s.private) > 0 }

// lanesMeet reports whether lanes must tell each other what they have come for.
func (s *stageWriter) lanesMeet() bool { return s.Kernel.UsesWarps() && !s.warpFlow.InStep }

// userBarrier writes an [ir.Barrier].
func (s *stageWriter) userBarrier() {
	s.awaitWarp()
	if !s.finishedThreadsStay() {
		s.syncBlock(UserBarrier)
		return
	}
	s.syncWorking(UserBarrierAttended)
}

// awaitWarp waits until no lane of the warp wants to shuffle or vote.
func (s *stageWriter) awaitWarp() {
	if !s.lanesMeet() {
		return
	}
	s.Loop(func(await *region.Label) {
		s.breakUnless(s.unequal(s.meet(toWait), s.warpLanes), await)
	})
}

// meet returns the lanes that have come for the same purpose. Nearly always they are together already.
func (s *stageWriter) meet(why purpose) *ir.Value {
	active := s.Op(ir.ActiveLanes, ir.U32)
	lanes := s.newVar(active)
	s.If(s.unequal(active, s.warpLanes), func() {
		s.Set(lanes, s.Op(ir.MatchLanes, ir.U32, s.u32(int(why)), s.warpLanes))
	})
	return s.Get(lanes)
}

// ballot writes an [ir.Ballot].
func (s *stageWriter) ballot(vote *ir.Value) *ir.Value {
	if s.warpFlow.InStep {
		return s.Op(ir.VoteBallot, ir.U32, vote, s.lanesOfWarp())
	}
	return s.Op(ir.VoteBallot, ir.U32, vote, s.meet(toVote))
}

// shuffle writes an [ir.Shuffle], which gives a thread its own x if the lane that it names takes no part.
func (s *stageWriter) shuffle(x, lane *ir.Value) *ir.Value {
	if s.warpFlow.InStep {
		return s.shuffleInStep(x, lane)
	}
	why := toShuffle32
	if x.Type.Size() == 8 {
		why = toShuffle64
	}
	lanes := s.meet(why)
	return s.Op(ir.ShuffleFrom, x.Type, x, s.laneOrOwn(lane, lanes), lanes)
}
