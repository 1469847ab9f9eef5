package schedule

// This file writes a nest of loops and branches as one program, all of whose blocks are resident.
//
// The stages are cut into segments, which are written as the pass of a plain loop is (persistent.go).
// Every thread keeps the position, which is the number of the next segment:
//
//	copy the scalars to shared memory, the position among them
//	while the position is not the end {
//		switch position {
//		case 0: stages and barriers; position = 1
//		case 1: stages and barriers, and one that steers; position = what that has stored
//		        if the block is stopping { break }
//		…
//		}
//	}
//	a last barrier
//	in the first block, copy back the position and the scalars that have changed
//
// So a launch can stop in any loop, however deep, and the next goes on from there.
//
// All blocks steer alike, and so attend the same barriers, until the stream fails. A block that knows of that
// can no longer steer, and goes straight to the last barrier, with a request to stop. Barriers are known only by their
// turn, so the others meet it at whichever comes next for them. They then all leave, without another.

import (
	"math"
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/region"
	"github.com/braid-gpu/braid/internal/target"
)

// A Segment is some stages of a nest that follow each other. A barrier within it completes each of their reductions and additions.
type Segment struct {
	// First and End bound the numbers of its stages.
	First, End int
	// EndBarrier is set if a grid barrier follows the last stage.
	EndBarrier bool
	// Next is the segment that follows, or Steered. The number after the last ends the nest.
	Next int
	// MayRepeat is set if it may steer to itself.
	MayRepeat bool
	// EndsLongPass is set if it ends a pass of a loop that may take long. There must be a grid barrier in each such pass.
	EndsLongPass bool
	// Passes says which scalar counts the ended passes of the innermost loop around it, or is −1.
	Passes int
	// Routine is the first segment that has the same code, which may be this one; see rows.go.
	Routine int
}

// Steered is the Next of a segment whose last stage stores the position.
const Steered = -1

// A nestWriter writes a persistent nest.
type nestWriter struct {
	*loopWriter

	routines []int // the segments that have code of their own
	table    *rowTable

	position *ir.Var
	leave    *region.Label // where a block goes when it runs no more segments

	// loaded has the shared variable that keeps the first value of each scalar that may be written.
	loaded map[int]int
}

// PersistentNest schedules a loop that has segments. If it has several blocks, it must be launched so that all are resident.
func PersistentNest(loop Loop, tuning *target.Thresholds) *Program {
	n := newNestWriter(loop, tuning)
	if len(n.routines) < len(loop.Segments) {
		// Only writing a routine shows which words it reads. So a first draft finds the rows.
		draft := newNestWriter(loop, tuning)
		draft.table = newRowTable()
		draft.writeNest()
		n.adopt(draft)
	}
	n.writeNest()
	return n.finish(loop.Threads, true)
}

func newNestWriter(loop Loop, tuning *target.Thresholds) *nestWriter {
	n := &nestWriter{loopWriter: newLoopWriter(loop, tuning), loaded: map[int]int{}}
	for i, segment := range loop.Segments {
		if segment.Routine == i {
			n.routines = append(n.routines, i)
		}
	}
	for i, scalar := range loop.Scalars {
		if scalar.Written {
			n.loaded[i] = n.declareShared("scalar as loaded", scalar.Bytes)
		}
	}
	return n
}

func (n *nestWriter) writeNest() {
	n.If(n.isFirstThread(), n.startNest)
	n.copyRows()
	n.syncBlock(LoopStarted)
	n.position = n.newVar(n.scalar(ir.U32, n.spec.Position))
	n.Scope(func(leave *region.Label) {
		n.leave = leave
		n.breakUnless(n.inAllLanes(n.isZero(n.get(isStopping))), leave)
		n.rolledLoop(func(*region.Label) {
			n.runSegment()
			n.breakUnless(n.inAllLanes(n.isUnfinished()), leave)
		})
	})
	if !n.spec.hasOneBlock() {
		n.serially(n.attendLastBarrier)
	}
	n.If(n.isLeader(), n.stopNest)
}

func (n *nestWriter) isUnfinished() *ir.Value {
	return n.less(n.Get(n.position), n.u32(len(n.spec.Segments)))
}

// startNest has one thread set up its block's state and scalars.
func (n *nestWriter) startNest() {
	n.start()
	n.set(isStopping, n.get(requestsStop))
	n.set(allKnowOfStop, n.u32(0))
	for i, scalar := range n.spec.Scalars {
		if scalar.Written {
			n.copyScalar(scalar, n.variable(ir.SharedSpace, n.loaded[i]), n.variable(ir.SharedSpace, n.scalars[i]))
		}
	}
}

// attendLastBarrier is for a block's first warp. The block requests a stop even if the nest has ended as it should. If
// a race on a condition has sent other blocks another way, they then leave too, and do not wait for this one for ever.
func (n *nestWriter) attendLastBarrier() {
	n.breakUnless(n.isZero(n.get(allKnowOfStop)), n.serialEnd)
	n.meetBlocks(n.get(nextTurn), stopReasons{failed: n.boolean(true), timeIsUp: n.boolean(false)})
}

// stopNest has one thread of the grid leave the state and the scalars for the next launch. A scalar that
// has not changed is not stored: the stages that use it may not have run, and other work may then be writing it.
func (n *nestWriter) stopNest() {
	n.write(ir.Plain, n.savedTurn(), n.get(nextTurn))
	for i, scalar := range n.spec.Scalars {
		if !scalar.Written || i == n.spec.Position {
			continue
		}
		piece := scalar.piece()
		for offset := 0; offset < scalar.Bytes; offset += piece.Size() {
			now := n.read(piece, ir.Plain, n.variable(ir.SharedSpace, n.scalars[i]).at(offset))
			before := n.read(piece, ir.Plain, n.variable(ir.SharedSpace, n.loaded[i]).at(offset))
			n.If(n.unequal(now, before), func() { n.write(ir.Plain, n.original(i).at(offset), now) })
		}
	}
	n.write(ir.Plain, n.original(n.spec.Position), n.Get(n.position))
	n.write(ir.Plain, n.original(n.spec.Cond), n.isUnfinished())
}

// runSegment runs the segment at the position, and moves that on.
func (n *nestWriter) runSegment() {
	entry := entry{routine: n.Get(n.position)}
	if n.table != nil {
		entry = n.readEntry(n.Get(n.position))
	}
	entry.routine = n.fromFirstLane(entry.routine)
	n.chooseAmong(n.routines, entry)
}

// chooseAmong finds an entry's routine among some by halving, and runs it.
func (n *nestWriter) chooseAmong(routines []int, e entry) {
	if len(routines) == 1 {
		n.runRoutine(routines[0], e)
		return
	}
	half := len(routines) / 2
	n.IfElse(n.less(e.routine, n.u32(routines[half])),
		func() { n.chooseAmong(routines[:half], e) },
		func() { n.chooseAmong(routines[half:], e) })
}

// runRoutine writes the code of a segment, and of those that share it.
func (n *nestWriter) runRoutine(number int, e entry) {
	segment := n.spec.Segments[number]
	n.passes = segment.Passes
	n.row = n.rowOf(number, e)
	defer func() { n.row = nil }()

	if inRegisters := n.spec.registerLoopAt(segment.First); inRegisters != nil && segment.End > segment.First {
		n.runSegmentInRegisters(number, inRegisters)
		return
	}
	sections := n.sections(segment)
	if segment.Next != Steered {
		n.writeSections(sections, true)
		if endsInParallel(sections) {
			n.syncBlock(SegmentFinished)
		}
		if n.row != nil {
			n.Set(n.position, e.next)
		} else {
			n.Set(n.position, n.u32(segment.Next))
		}
		return
	}

	sections = append(sections, section{isSerial: true, write: func() { n.decideOnStopping(segment) }})
	runAndSteer := func() {
		n.writeSections(sections, false)
		n.Set(n.position, n.scalar(ir.U32, n.spec.Position))
		n.breakUnless(n.inAllLanes(n.isZero(n.get(isStopping))), n.leave)
	}
	if !segment.MayRepeat {
		runAndSteer()
		return
	}
	n.rolledLoop(func(loop *region.Label) { // an innermost loop then need not be found again in each pass
		runAndSteer()
		n.breakUnless(n.inAllLanes(n.equal(n.Get(n.position), n.u32(number))), loop)
	})
}

func (n *nestWriter) runSegmentInRegisters(number int, spec *RegisterLoop) {
	segment := n.spec.Segments[number]
	next := func() *ir.Value {
		if segment.Next == Steered {
			return n.scalar(ir.U32, n.spec.Position)
		}
		return n.u32(segment.Next)
	}
	mustStop := n.runInRegisters(spec, segment, func() *ir.Value {
		if !segment.MayRepeat {
			return n.boolean(false)
		}
		return n.equal(next(), n.u32(number))
	})
	n.Set(n.position, next())
	n.breakUnless(n.inAllLanes(n.not(mustStop)), n.leave)
}

// writeSections has the block leave after any barrier that has shown a request to stop.
// It leaves that to the caller for the last serial sections, unless told to check at the end.
func (n *nestWriter) writeSections(sections []section, checksAtEnd bool) {
	for len(sections) > 0 {
		rest := n.writeRun(sections)
		written := sections[:len(sections)-len(rest)]
		hasMet := slices.ContainsFunc(written, func(s section) bool { return s.meets })
		if hasMet && (len(rest) > 0 || checksAtEnd) {
			n.breakUnless(n.inAllLanes(n.isZero(n.get(allKnowOfStop))), n.leave)
		}
		sections = rest
	}
}

// decideOnStopping follows the stage that steers. A block that has faulted has skipped that, and must stop.
// A nest's only block also looks at the time here, as it needs no barrier for that.
func (n *nestWriter) decideOnStopping(segment Segment) {
	stop := func() { n.set(isStopping, n.u32(1)) }
	n.If(n.isFirstThread(), func() {
		if n.canFault {
			n.unless(n.isZero(n.get(requestsStop)), stop)
		}
		if n.spec.hasOneBlock() && segment.EndsLongPass {
			n.If(n.timeIsUp(), stop)
		}
	})
}

// inAllLanes returns a condition that is the same in all threads. The assembler cannot see that of one that comes from
// shared memory, and would prepare every later barrier for a warp that has split. It can see it of a vote.
func (w *writer) inAllLanes(cond *ir.Value) *ir.Value {
	return w.Op(ir.VoteAll, ir.Bool, cond, w.Const(ir.U32, math.MaxUint32))
}

// fromFirstLane is inAllLanes for a number.
func (w *writer) fromFirstLane(x *ir.Value) *ir.Value {
	return w.Op(ir.ShuffleFrom, x.Type, x, w.u32(0), w.Const(ir.U32, math.MaxUint32))
}
