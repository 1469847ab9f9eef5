package schedule

// This file lets the indices of a stage add atomically to a scalar of a persistent loop, such as the tail of a queue.
//
// The blocks' copies of the scalar stay as they are during the stage. The additions go to a
// sum in scratch memory, which starts at zero, and the next grid barrier adds that to every copy:
//
//	slot := AtomicAdd(tail, 1)      ▶      slot := copy of tail + AtomicAdd(sum, 1)
//	                                       grid barrier
//	                                       copy of tail += sum
//
// Every block can then work with the result, and reset it, without waiting for the others again.
// Each scalar has three sums, which take turns and are cleared as the counters of gridbarrier.go are.

import (
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// sumsBytes is the scratch memory of one scalar's sums. Each has a cache line to itself.
const sumsBytes = turns * counterBytes

// AddedScalars returns the positions in Scalars of those that some stage adds to.
func (loop *Loop) AddedScalars() []int {
	var added []int
	for _, stage := range loop.Stages {
		added = append(added, stage.addedScalars()...)
	}
	slices.Sort(added)
	return slices.Compact(added)
}

func (s Stage) addedScalars() (added []int) {
	for _, p := range s.Params {
		if p.Adds {
			added = append(added, p.Scalar)
		}
	}
	return added
}

// sum returns where the additions to a scalar go in some turn.
func (l *loopWriter) sum(scalar int, turn *ir.Value) pointer {
	sums := l.scratch().at(sumsOffset + sumsBytes*slices.Index(l.added, scalar))
	return l.element(sums, turn, counterBytes)
}

// sumType returns the unsigned type that has the size of a scalar.
func (l *loopWriter) sumType(scalar int) ir.Type {
	if l.spec.Scalars[scalar].Bytes == ir.U32.Size() {
		return ir.U32
	}
	return ir.U64
}

// withCopy takes what an atomic operation has found in a parameter's memory, which has no type if it goes unused.
// If that is only the sum of the additions to a scalar, it returns what the scalar itself would have held.
func (s *stageWriter) withCopy(param int, found *ir.Value) *ir.Value {
	if found.Type == ir.Void || param >= len(s.Params) || !s.Params[param].Adds {
		return found
	}
	return s.add(found, s.loop.scalar(found.Type, s.Params[param].Scalar))
}

// clearSums has one thread make the sums of a turn ready for it.
func (l *loopWriter) clearSums(turn *ir.Value) {
	for _, scalar := range l.added {
		l.write(ir.Relaxed, l.sum(scalar, turn), l.constant(l.sumType(scalar), 0))
	}
}

// collectSums has a block's first thread bring its copies up to date, once all blocks have come to the barrier of a turn.
func (l *loopWriter) collectSums(turn *ir.Value) {
	slices.Sort(l.uncollected)
	for _, scalar := range slices.Compact(l.uncollected) {
		t := l.sumType(scalar)
		total := l.add(l.scalar(t, scalar), l.read(t, ir.Relaxed, l.sum(scalar, turn)))
		l.write(ir.Plain, l.variable(ir.SharedSpace, l.scalars[scalar]), total)
	}
	if l.spec.hasOneBlock() && len(l.uncollected) > 0 { // a loop's only block never takes another turn
		l.clearSums(turn)
	}
	l.uncollected = nil
}
