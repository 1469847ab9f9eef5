package schedule

// This file writes an innermost loop that runs in one block, and keeps its data in registers.
//
// One multiprocessor does all the work of such a loop, so each instruction and each wait counts. Every
// thread therefore has its own copy of the scalars, and repeats their arithmetic, which leaves no serial
// section. It also has the same few indices in every pass, and holds its elements of
// some arrays (registerstage.go). For conjugate gradient, each thread does this:
//
//	load the scalars, and its elements of x, r, p and q
//	do {
//		q = A·p; sum p·q within the warp;  barrier;  pq = the sum of all the warps' totals
//		r -= rr/pq × q; sum r·r likewise;  barrier;  next = the sum of those
//		x += rr/pq × p; p = r + next/rr × p, which also goes to shared memory, as neighbours read it (mirror.go)
//		rr = next; again = rr > goal
//		barrier
//	} while again
//	store its elements of x, r, p and q; in the first thread, store the scalars
//
// A barrier with a vote follows each stage that can fault, so that all threads leave together.
// The barrier that ends a pass has a vote on whether time is up.
//
// The other segments of a nest in one block are written as such loops too, of one pass each.
// Their threads then ask for all their data at once, and do not wait for it turn by turn.

import (
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/region"
)

// A RegisterLoop is the stages of a loop's pass, or of a segment with code of its own, if their data can be in registers.
// The program must have one block, and each stage with indices must have its Turns. No stage may have an inner loop,
// a prefix or additions to a scalar, and each must use a scalar as one number that has all its bytes.
type RegisterLoop struct {
	// First is the number of its first stage.
	First int
	// Arrays lists those whose elements the threads hold.
	Arrays []HeldArray
	// MirrorBytes is the shared memory that their mirrors need.
	MirrorBytes int
}

// A HeldArray is an array of numbers of which each thread holds the elements at its own indices.
// Nothing in the loop writes it but the parameters that use only those.
type HeldArray struct {
	// Stage and Param are one of those parameters. The stage's range lies within the array.
	Stage, Param int
	// IsStoredLater is set if stores wait until the loop ends. Every pass then
	// overwrites all the elements, and nothing reads them from global memory.
	IsStoredLater bool
	// IsMirrored is set if all of the array, which then has no gaps, is in shared memory from MirrorOffset on; see mirror.go.
	IsMirrored   bool
	MirrorOffset int
}

// Holding says how a parameter of a stage uses a [HeldArray].
type Holding uint8

const (
	// NotHeld is for any other parameter.
	NotHeld Holding = iota
	// OwnElement is for one through which each index only loads and stores the element that its thread holds.
	OwnElement
	// LoadsOwnAndOthers is for one through which each index only loads, and its thread holds the element at that index.
	LoadsOwnAndOthers
	// LoadsOthers is for one through which a stage with another range only loads.
	LoadsOthers
)

// registerLoopAt returns the register loop that starts with some stage, or nil.
func (loop *Loop) registerLoopAt(first int) *RegisterLoop {
	i := slices.IndexFunc(loop.RegisterLoops, func(r RegisterLoop) bool { return r.First == first })
	if i < 0 {
		return nil
	}
	return &loop.RegisterLoops[i]
}

// A registerWriter writes a register loop.
type registerWriter struct {
	*loopWriter
	*RegisterLoop
	stageWriters []*stageWriter

	// Each of these variables holds the bits of a number, in the unsigned type of its size.
	scalarVars map[int]*ir.Var // by the scalar's position in the loop's list
	elements   [][]*ir.Var     // by held array, and then by turn

	turns map[int][]turn // of the thread, by the number of the first stage that has some range

	// common holds the invariants of the pass so far, so that a later stage need not compute one again.
	common map[expression]*ir.Value
	// writes counts, for each scalar, the stages of the pass so far that may have written it.
	writes []int

	hasFaulted *ir.Var       // the thread has, or a vote has shown that another has
	end        *region.Label // of the loop

	// These describe what has run since the latest barrier.
	usedMemory     bool // some stage has
	onceUsedMemory bool // a stage that runs once has
	mayHaveFaulted bool // the latest stage
}

// runInRegisters writes a register loop, which goes on while a function of its scalars says so. It must follow a
// block barrier, and ends with one. The scalars are then back in shared memory, and it returns whether a fault or the time has cut it short.
func (l *loopWriter) runInRegisters(spec *RegisterLoop, segment Segment, goesOn func() *ir.Value) (mustStop *ir.Value) {
	r := &registerWriter{loopWriter: l, RegisterLoop: spec, scalarVars: map[int]*ir.Var{}, turns: map[int][]turn{}}
	r.common = map[expression]*ir.Value{}
	r.writes = make([]int, len(l.spec.Scalars))
	l.stages = segment.First
	for _, stage := range l.spec.Stages[segment.First:segment.End] {
		s := l.newStage(stage)
		s.isPastFailureCheck = true
		r.stageWriters = append(r.stageWriters, s)
	}
	r.hasFaulted = l.newVar(l.nonZero(l.get(requestsStop)))
	timeIsUp := l.newVar(l.boolean(false))
	r.loadScalars()
	r.findTurns()
	r.loadElements()
	r.loadMirrors()

	l.registers = r
	l.If(l.not(l.Get(r.hasFaulted)), func() {
		l.rolledLoop(func(end *region.Label) {
			r.end = end
			r.writePass()
			l.Set(timeIsUp, r.endPass())
			l.breakUnless(l.and(goesOn(), l.not(l.Get(timeIsUp))), end)
		})
		r.storeElements()
		l.If(l.isFirstThread(), r.storeScalars)
	})
	l.registers = nil
	l.syncBlock(RegistersStored)
	return l.or(l.Get(r.hasFaulted), l.Get(timeIsUp))
}

// usedScalars returns those that the loop's stages, its test or the report of a fault use.
func (r *registerWriter) usedScalars() []int {
	var used []int
	if !r.spec.isNest() {
		used = append(used, r.spec.Cond)
	}
	if r.passes >= 0 {
		used = append(used, r.passes)
	}
	for _, s := range r.stageWriters {
		for _, p := range s.Params {
			if p.IsScalar {
				used = append(used, p.Scalar)
			}
		}
	}
	slices.Sort(used)
	return slices.Compact(used)
}

func (r *registerWriter) loadScalars() {
	for _, i := range r.usedScalars() {
		r.scalarVars[i] = r.newVar(r.scalar(unsignedOfSize(r.spec.Scalars[i].Bytes), i))
	}
}

func (r *registerWriter) storeScalars() {
	for _, i := range r.usedScalars() {
		if r.spec.Scalars[i].Written {
			r.write(ir.Plain, r.variable(ir.SharedSpace, r.scalars[i]), r.Get(r.scalarVars[i]))
		}
	}
}

// writePass writes the stages, with the barriers between them.
func (r *registerWriter) writePass() {
	if !r.spec.isNest() {
		r.phase = r.scalar(ir.U32, r.spec.Phase)
	}
	for _, s := range r.stageWriters {
		runsOnce := s.Kernel.Rank == 0
		usesMemory := !runsOnce || !s.usesOnlyScalars()
		// The plan counts on a block barrier on either side of a stage that runs once.
		mustOrderOnce := usesMemory && (r.onceUsedMemory || runsOnce && r.usedMemory)
		if s.AfterBarrier || s.AfterBlockBarrier || mustOrderOnce || r.mayHaveFaulted {
			r.waitForBlock()
		}
		if s.AfterBarrier {
			r.completeReductions()
		}

		if runsOnce {
			r.runOnceInRegisters(s)
		} else {
			r.runTurns(s)
		}
		r.usedMemory = r.usedMemory || usesMemory
		r.onceUsedMemory = r.onceUsedMemory || runsOnce && usesMemory
		r.mayHaveFaulted = s.canFault()
	}
}

// waitForBlock writes a barrier, leaves the loop if any thread has faulted, and completes the reductions before it.
func (r *registerWriter) waitForBlock() {
	if r.mayHaveFaulted {
		r.Set(r.hasFaulted, r.syncBlockAny(FaultsKnown, r.Get(r.hasFaulted)))
		r.breakUnless(r.not(r.Get(r.hasFaulted)), r.end)
	} else {
		r.syncBlock(TurnsFinished)
	}
	r.usedMemory = false
	r.onceUsedMemory = false
	r.mayHaveFaulted = false
}

// endPass writes the last barrier of a pass, and returns whether time is up.
func (r *registerWriter) endPass() *ir.Value {
	if r.mayHaveFaulted || len(r.unfinished) > 0 {
		r.waitForBlock()
		r.completeReductions()
	}
	vote := r.newVar(r.boolean(false))
	r.If(r.isFirstThread(), func() { r.Set(vote, r.timeIsUp()) })
	return r.syncBlockAny(PassFinished, r.Get(vote))
}

// runOnceInRegisters runs a stage without indices: in every thread if it is replicated, and otherwise in the first.
func (r *registerWriter) runOnceInRegisters(s *stageWriter) {
	if !s.Replicated {
		r.If(r.isFirstThread(), s.run)
		return
	}
	s.mayStore = r.isFirstThread()
	s.run()
	for _, p := range s.Params {
		if p.IsScalar {
			r.writes[p.Scalar]++
		}
	}
}

// completeReductions has every thread combine the totals that the warps have saved, all in the same order.
func (r *registerWriter) completeReductions() {
	for _, s := range r.unfinished {
		saved := r.variable(ir.SharedSpace, s.warpTotals)
		for _, reduction := range s.reductions {
			var totals []*ir.Value
			for warp := range r.spec.Threads / ir.WarpSize {
				totals = append(totals, r.readSaved(reduction, ir.Plain, saved.at(warp*savedBytes(s.Kernel)))[0])
			}
			r.Set(reduction.totals[0], r.combineInPairs(reduction.op, totals))
			r.writes[s.Params[reduction.param].Scalar]++
		}
		s.writeTargets()
	}
	r.unfinished = nil
}

// combineInPairs combines some values as a balanced tree, so that few steps wait for each other.
func (w *writer) combineInPairs(op ir.Op, values []*ir.Value) *ir.Value {
	if len(values) == 1 {
		return values[0]
	}
	half := len(values) / 2
	return w.Op(op, values[0].Type, w.combineInPairs(op, values[:half]), w.combineInPairs(op, values[half:]))
}

// unsignedOfSize returns the unsigned type of 1, 2, 4 or 8 bytes.
func unsignedOfSize(bytes int) ir.Type { return Scalar{Bytes: bytes, Alignment: bytes}.piece() }

// bitsOf returns a number or a bool as the unsigned type of its size.
func (w *writer) bitsOf(x *ir.Value) *ir.Value {
	t := unsignedOfSize(x.Type.Size())
	switch {
	case x.Type == ir.Bool:
		return w.oneIf(t, x)
	case x.Type.IsFloat():
		return w.Op(ir.Bitcast, t, x)
	}
	return w.convert(t, x)
}

// fromBits undoes bitsOf. An integer may be narrower than the bits, and then has the low ones.
func (w *writer) fromBits(t ir.Type, bits *ir.Value) *ir.Value {
	switch {
	case t == ir.Bool:
		return w.nonZero(bits)
	case t.IsFloat():
		return w.Op(ir.Bitcast, t, bits)
	}
	return w.convert(t, bits)
}
