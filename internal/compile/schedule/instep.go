package schedule

// This file writes the votes and shuffles of a kernel whose lanes keep in step; see [region.WarpFlow].
//
// Such lanes never wait for each other at different instructions, so they need not meet first as they do in
// threads.go. A thread that returns, faults or is cancelled simply exits. A GPU's votes, shuffles and barriers
// wait for no thread that has, and a ballot has no bit for it. Only a shuffle from its lane would give garbage:
//
//	x = shuffle(x, lane & 31)      ▶      x = shuffle x from lane & 31
//
//	y = table[i]                          if i is out of range { report a fault; exit }
//	x = shuffle(y, lane)           ▶      present = ballot(true)
//	                                      x = shuffle y from lane if that is present, and else from the thread's own

import (
	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/region"
)

// findWarpFlow returns how the stage's warps run. They count as out of step if their finished threads cannot exit.
func (s *stageWriter) findWarpFlow() region.WarpFlow {
	if !s.Kernel.UsesWarps() || s.hasTotals() {
		return region.WarpFlow{}
	}
	flow := region.WarpFlowOf(s.Kernel)
	flow.ShufflesAfterLoss = flow.ShufflesAfterLoss || needsPolls(s.Kernel)
	return flow
}

// shuffleInStep writes an [ir.Shuffle] for lanes that are in step.
func (s *stageWriter) shuffleInStep(x, lane *ir.Value) *ir.Value {
	lanes := s.lanesOfWarp()
	var source *ir.Value
	switch {
	case s.warpFlow.ShufflesAfterLoss:
		source = s.laneOrOwn(lane, s.Op(ir.VoteBallot, ir.U32, s.boolean(true), lanes))
	case !s.Shape.WholeWarps:
		source = s.laneOrOwn(lane, lanes)
	default:
		source = s.laneNumber(lane)
		if !isAlwaysLane(lane, maxLaneDepth) {
			source = s.choose(s.less(source, s.u32(ir.WarpSize)), source, s.builtin(ir.PlaceLane))
		}
	}
	return s.Op(ir.ShuffleFrom, x.Type, x, source, lanes)
}

// laneOrOwn returns a lane as a U32 if it is among some lanes, and otherwise the thread's own.
func (s *stageWriter) laneOrOwn(lane, lanes *ir.Value) *ir.Value {
	source := s.laneNumber(lane)
	isAbsent := s.isZero(s.and(s.shiftRight(lanes, source), s.u32(1))) // a count from WarpSize on shifts all bits out
	return s.choose(isAbsent, s.builtin(ir.PlaceLane), source)
}

// laneNumber narrows the I64 that names a lane to a U32. That is at least WarpSize if there is no such lane.
func (s *stageWriter) laneNumber(lane *ir.Value) *ir.Value {
	if isWidenedInt32(lane) || isAlwaysLane(lane, maxLaneDepth) { // a negative number is large when unsigned
		return s.convert(ir.U32, lane)
	}
	return s.convert(ir.U32, s.Op(ir.Min, ir.U64, s.convert(ir.U64, lane), s.u64(ir.WarpSize)))
}

// maxLaneDepth is how far isAlwaysLane looks through operands.
const maxLaneDepth = 8

// isAlwaysLane reports whether the form of an integer shows it to be from 0 to WarpSize−1, as that of x&31 ^ 4 does.
func isAlwaysLane(v *ir.Value, depth int) bool {
	if depth < 0 || !v.Type.IsInt() {
		return false
	}
	isLane := func(arg int) bool { return isAlwaysLane(v.Args[arg], depth-1) }
	switch v.Op {
	case ir.Const:
		return v.Imm < ir.WarpSize
	case ir.Convert, ir.Shr:
		return isLane(0)
	case ir.And:
		return isLane(1) || isLane(0)
	case ir.Or, ir.Xor:
		return isLane(1) && isLane(0)
	case ir.Select:
		return isLane(1) && isLane(2)
	}
	return false
}
