package ptx

// This file writes a loop as one entry point, all of whose blocks are resident.
//
// A block is either parallel, when its threads work on a stage's indices, or serial,
// when its first warp alone runs what runs once and takes part in grid barriers
// (barrier.go). It goes from one to the other through a block barrier, which also
// orders the accesses to its copies of the loop's scalars.
//
// A block that knows that the stream has failed, before the loop or within it, runs no
// more stages. It still goes to the barriers of the pass, since other blocks may not know
// yet. They learn at the first of those, and all end the loop together.

import (
	"math/bits"
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// A Loop describes the code for a [plan.Persistent].
type Loop struct {
	Stages     []Stage
	EndBarrier bool
	Phases     int

	Scalars             []Scalar
	Cond, Passes, Phase int

	Threads   int // in each block: a power of two, and at least a warp
	MaxBlocks int
}

// A Scalar is memory that each block keeps a copy of.
type Scalar struct {
	Bytes, Alignment int
	Written          bool
}

// sliceCycles is how long the loop holds the device, give or take a pass: about 2 ms.
const sliceCycles = 4 << 20

// The words of a block's state in shared memory.
const (
	stateWish     = 4 * iota // whether the block wants the loop to stop, as it has faulted or knows that the stream has
	stateStopping            // whether any block did, or had run out of time, at a barrier
	stateAgain               // whether there is another pass
	stateBegan               // the clock
	stateTurn                // which counter the next barrier uses
	stateBytes
)

type looper struct {
	*emitter
	Loop
	state     string
	canFault  bool     // some stage has a check or a panic
	endSerial func()   // nil while the block is parallel
	pending   []*stage // whose reductions the next barrier completes
	fields    int      // of the reductions that have been given scratch memory
}

// EmitLoop translates a loop. Its entry point must be launched cooperatively.
func EmitLoop(loop Loop) *Module {
	l := &looper{emitter: &emitter{}, Loop: loop}
	l.state, l.phases = l.variable("shared", stateBytes), loop.Phases
	l.wish = at(l.state, stateWish)
	for _, s := range loop.Scalars {
		l.scalars = append(l.scalars, l.variable("shared", s.Bytes))
	}
	l.canFault = slices.ContainsFunc(loop.Stages, Stage.canFault)
	l.onlyIf(l.isFirst("tid.x"), l.start)
	l.ins("barrier.sync", "0")
	end := l.newLabel("End")
	if !l.canFault {
		l.onlyIf(l.wishesToStop(), func() {
			l.idlePass()
			l.jump(end)
		})
	}

	for _, spec := range loop.Stages {
		l.newStage(spec).settle()
	}
	head := l.newLabel("Pass")
	l.label(head)
	l.ins(".pragma", `"nounroll"`)
	l.pass()
	l.serial()
	l.onlyIf(l.isFirst("tid.x"), func() {
		goesOn := l.test("eq", ir.U32, l.get(stateStopping), "0")
		l.store(ir.Bool, "shared", at(l.state, stateAgain), l.op(ir.Bool, "and", goesOn, l.load(ir.Bool, "shared", at(l.scalars[l.Cond], 0))))
	})
	l.parallel()
	l.jumpIf(l.load(ir.Bool, "shared", at(l.state, stateAgain)), head)

	l.label(end)
	l.onlyIf(l.isLeader(), l.finish)
	return l.module("loop_"+loop.Stages[0].Kernel.Name, loop.Threads, true)
}

func (e *emitter) isFirst(special string) string {
	return e.test("eq", ir.U32, e.special(special), "0")
}

// isLeader is true in one thread of the grid.
func (e *emitter) isLeader() string {
	return e.op(ir.Bool, "and", e.isFirst("tid.x"), e.isFirst("ctaid.x"))
}

func (l *looper) get(word int) string    { return l.load(ir.U32, "shared", at(l.state, word)) }
func (l *looper) set(word int, x string) { l.store(ir.U32, "shared", at(l.state, word), x) }

func (l *looper) start() {
	state := l.loadFaultState()
	l.set(stateStopping, "0")
	l.set(stateBegan, l.special("clock"))
	l.set(stateTurn, l.load(ir.U32, "global", at(l.word(ir.U64, Word{Kind: Scratch}), scratchTurn)))
	for i := range l.Scalars {
		l.moveScalar(i, "shared", "global")
	}
	l.set(stateWish, l.storable(ir.Bool, l.hasFailed(state)))
}

func (l *looper) wishesToStop() string { return l.test("ne", ir.U32, l.get(stateWish), "0") }

// idlePass attends the barriers of a pass and does nothing else. It spares a loop that
// cannot fault from looking before each stage.
func (l *looper) idlePass() {
	barriers := 0
	for _, present := range l.barriers() {
		if present {
			barriers++
		}
	}
	l.serial()
	head, left := l.newLabel("Idle"), l.copy(ir.U32, number(barriers))
	l.label(head)
	l.ins(".pragma", `"nounroll"`)
	l.barrier(false)
	l.ins("sub.u32", left, left, "1")
	l.jumpIf(l.test("ne", ir.U32, left, "0"), head)
	l.parallel()
}

// finish comes after a barrier, so every block has started.
func (l *looper) finish() {
	l.store(ir.U32, "global", at(l.word(ir.U64, Word{Kind: Scratch}), scratchTurn), l.get(stateTurn))
	for i, s := range l.Scalars {
		if s.Written {
			l.moveScalar(i, "global", "shared")
		}
	}
}

func (l *looper) moveScalar(i int, to, from string) {
	s, bases := l.Scalars[i], map[string]string{"shared": l.scalars[i], "global": l.word(ir.U64, Word{Kind: ScalarAddress, Param: i})}
	t := [...]ir.Type{ir.U8, ir.U16, ir.U32, ir.U64}[bits.TrailingZeros(uint(s.Bytes|s.Alignment|8))]
	for offset := 0; offset < s.Bytes; offset += t.Size() {
		l.store(t, to, at(bases[to], offset), l.load(t, from, at(bases[from], offset)))
	}
}

func (l *looper) serial() {
	if l.endSerial == nil {
		l.ins("barrier.sync", "0")
		l.endSerial = l.skipIf(l.test("ge", ir.U32, l.special("tid.x"), number(warpSize)))
	}
}

func (l *looper) parallel() {
	if l.endSerial != nil {
		l.endSerial()
		l.ins("barrier.sync", "0")
		l.endSerial = nil
	}
}

func (l *looper) pass() {
	// A stage advances these in mid-pass.
	l.phase = l.load(ir.U32, "shared", at(l.scalars[l.Phase], 0))
	sweeps := 0
	for _, s := range l.Stages {
		if s.Reverses {
			sweeps++
		}
	}
	sweep := l.op(ir.U32, "mul.lo", l.load(ir.U32, "shared", at(l.scalars[l.Passes], 0)), number(sweeps%2))
	barriers := l.barriers()
	barrierBefore := func(stage int) {
		if barriers[stage] {
			l.barrier(!slices.Contains(barriers[stage+1:], true))
		}
	}
	for i, s := range l.stages {
		barrierBefore(i)
		s.hasLooked = true
		s.pass = func() string { return l.passAt(i) }
		if s.kernel.Rank == 0 {
			l.once(s)
			continue
		}
		l.parallel()
		if s.spec.Reverses {
			s.backwards = l.test("ne", ir.U32, l.def(ir.U32, "and.b32", sweep, "1"), "0")
			sweep = l.op(ir.U32, "add", sweep, "1")
		}
		s.startReductions()
		if l.canFault {
			s.jumpIf(l.wishesToStop(), s.done)
		}
		s.tiles()
		if len(s.reductions) > 0 {
			s.combineWarps(l.special("tid.x"))
			l.pending = append(l.pending, s)
		}
	}
	barrierBefore(len(l.Stages))
}

// passAt returns the number of the current pass, counted from 1, within a stage.
func (l *looper) passAt(stage int) string {
	counts := func(s Stage) bool {
		return slices.ContainsFunc(s.Params, func(p StageParam) bool { return p.Scalar == 1+l.Passes })
	}
	counted := l.load(ir.U64, "shared", at(l.scalars[l.Passes], 0))
	if slices.ContainsFunc(l.Stages[:stage], counts) {
		return counted
	}
	return l.op(ir.U64, "add", counted, "1")
}

func (l *looper) once(s *stage) {
	l.serial()
	runs := l.isLeader()
	if s.spec.Mirrored {
		runs, s.stores = l.isFirst("tid.x"), l.isFirst("ctaid.x")
	}
	if l.canFault {
		runs = l.op(ir.Bool, "and", runs, l.apply(ir.Not, ir.Bool, l.wishesToStop()))
	}
	l.onlyIf(runs, s.run)
	l.ins("bar.warp.sync", "-1")
}
