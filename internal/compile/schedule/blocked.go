package schedule

// This file writes a loop that is blocked in time, as one program all of whose blocks are resident.
// Package stencil says what that is. Each block does this:
//
//	copy the scalars and the loop's progress to shared memory
//	while there is another pass {
//		for each of the block's tiles: load it, run the pass's sweeps, store it      blockedtile.go
//		grid barrier, which completes the reductions of each sweep                   blockedmeet.go
//		replay the steps on scalars, sweep by sweep, and so test the condition
//	}
//	in the first block, copy the scalars and the progress back
//
// A pass whose replay finds that the loop should have ended counts for nothing. Its source is untouched,
// and the number of sweeps that are left is now known, so the loop goes on as a counted one.
//
// The last pass goes from the first stand-ins to the user's own buffers, and is the only one to store
// planes that no sweep needs. With at most 4 sweeps in a pass, a loop that ends after 10 sweeps runs
//
//	own → first      sweeps 1 to 4
//	first → second   sweeps 5 to 8
//	second → first   sweeps 9 to 12, which show that 2 were left
//	second → first   sweep 9
//	first → own      sweep 10
//
// Like a persistent loop, the program also ends when it has held the device for some time, and is then launched again.

import (
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/passes"
	"github.com/braid-gpu/braid/internal/compile/region"
	"github.com/braid-gpu/braid/internal/compile/stencil"
	"github.com/braid-gpu/braid/internal/target"
)

// A BlockedLoop describes a loop that is blocked in time.
//
// The views that its [BlockedAddress] words name are the buffers of each field in turn, then each scalar, and last the progress.
type BlockedLoop struct {
	Sweep  *stencil.Sweep
	Tiling stencil.Tiling
	// MaxBlocks is 1, or a multiple of the warp size that is at least the number of blocks.
	MaxBlocks int
}

// The offsets of what a block keeps about its loop in shared memory. The progress is the part up to
// stencil.ProgressBytes, which lies in global memory from one launch to the next.
const (
	sweepsLeftOffset = 0                  // a U64, which is 0 while that is not known
	sourceOffset     = 8                  // a U32: the stencil.Buffer that the next pass reads
	moreOffset       = stencil.MoreOffset // a Bool: the loop has not ended

	hasPassOffset   = stencil.ProgressBytes // a Bool: this launch runs another pass
	hasFailedOffset = hasPassOffset + 1     // a Bool: the block knows that the stream has failed
	timeIsUpOffset  = hasPassOffset + 2     // a Bool: the blocks have agreed that the launch has run long enough
	beganOffset     = hasPassOffset + 4     // a U32: the clock when the launch began
	turnOffset      = hasPassOffset + 8     // a U32: the counter that the next grid barrier uses
	scalarsOffset   = hasPassOffset + 16    // a word for each scalar, and then the votes
)

// A blockedWriter writes a blocked loop.
type blockedWriter struct {
	*writer
	BlockedLoop
	steps []*stepWriter
	votes []*vote

	state  int // the shared variable with the offsets above
	memory int // the shared variable for the totals of reductions, and then the areas of exchanges

	area      stencil.Area
	areaStart *ir.Var // how many bytes the area of the next exchange is from the first
}

// A pass is what all threads know of one as it starts.
type pass struct {
	sweeps              *ir.Value // a U32, which may be 0
	source, destination *ir.Value // each a stencil.Buffer, as a U32
}

// Blocked schedules a loop. If it has several blocks, it must be launched so that all are resident.
func Blocked(loop BlockedLoop, tuning *target.Thresholds) *Program {
	sweep := loop.Sweep
	b := &blockedWriter{writer: newWriter("blocked_"+sweep.Steps[0].Kernel.Name, tuning), BlockedLoop: loop}
	b.area = stencil.AreaFor(sweep.Exchanges(sweep.Rounds(), loop.Tiling.Patch), loop.Tiling.Threads)
	b.areaStart = b.newVar(b.u32(0))
	b.state = b.declareShared("loop state", scalarOffset(len(sweep.Scalars))+voteBytes*loop.Votes())
	b.memory = b.declareShared("tile", max(b.totalsBytes()+loop.Tiling.Areas*b.area.Bytes, ir.VectorBytes))
	b.startSteps()

	b.If(b.isFirstThread(), b.start)
	b.rolledLoop(func(loop *region.Label) {
		b.syncBlock(PassPlanned)
		b.breakUnless(b.get(ir.Bool, hasPassOffset), loop)
		p := b.nextPass()
		for _, v := range b.votes {
			b.Set(v.sweeps, b.u32(0))
		}
		b.If(b.not(b.get(ir.Bool, hasFailedOffset)), func() { b.tiles(p) })
		b.meet(p)
		b.If(b.isFirstThread(), func() { b.conclude(p) })
	})

	program := b.finish(loop.Tiling.Threads.Size(), true)
	program.Kernel = passes.Straightening(tuning.Blocking.MaxSpeculated).Run(program.Kernel)
	program.Kernel.Entry.SharedFromLaunch = b.memory
	program.Kernel.Entry.ResidentBlocks = loop.Tiling.Resident
	program.Kernel.Entry.UniformBarriers = true
	return program
}

func (b *blockedWriter) get(t ir.Type, offset int) *ir.Value {
	return b.read(t, ir.Plain, b.variable(ir.SharedSpace, b.state).at(offset))
}

func (b *blockedWriter) set(offset int, x *ir.Value) {
	b.write(ir.Plain, b.variable(ir.SharedSpace, b.state).at(offset), x)
}

// number reads an integer that the launch supplies.
func (b *blockedWriter) number(t ir.Type, n stencil.Number) *ir.Value {
	return b.word(t, Word{Kind: BlockedNumber, Param: int(n)})
}

func (b *blockedWriter) addressOfView(view int) *ir.Value {
	return b.word(ir.U64, Word{Kind: BlockedAddress, Param: view})
}

// bufferAddress returns the address of one of a field's buffers.
func (b *blockedWriter) bufferAddress(field int, buffer stencil.Buffer) *ir.Value {
	return b.addressOfView(field*int(stencil.BuffersOfField) + int(buffer))
}

// originalScalar returns the global memory of a scalar.
func (b *blockedWriter) originalScalar(scalar int) pointer {
	return global(b.addressOfView(len(b.Sweep.Fields)*int(stencil.BuffersOfField) + scalar))
}

// progress returns the global memory of the loop's progress.
func (b *blockedWriter) progress() pointer { return b.originalScalar(len(b.Sweep.Scalars)) }

func scalarOffset(scalar int) int { return scalarsOffset + WordBytes*scalar }

// isBuffer reports whether a U32 stands for some buffer.
func (b *blockedWriter) isBuffer(x *ir.Value, buffer stencil.Buffer) *ir.Value {
	return b.equal(x, b.u32(int(buffer)))
}

// start has one thread set up its block's state.
func (b *blockedWriter) start() {
	sweep := b.Sweep
	b.set(hasFailedOffset, b.hasFailed(b.readFaultState()))
	b.set(beganOffset, b.Op(ir.Clock, ir.U32))
	b.set(turnOffset, b.read(ir.U32, ir.Plain, b.scratch().at(savedTurnOffset)))
	for i, scalar := range sweep.Scalars {
		b.set(scalarOffset(i), b.read(scalar.Type, ir.Plain, b.originalScalar(i)))
	}
	for _, v := range b.votes {
		b.write(ir.Plain, b.blockVote(v), b.u32(0))
	}

	left := b.read(ir.U64, ir.Plain, b.progress().at(sweepsLeftOffset))
	if sweep.Cond == stencil.NoCond {
		left = b.choose(b.isZero(left), b.number(ir.U64, sweep.Count), left)
	}
	b.set(sweepsLeftOffset, left)
	b.set(sourceOffset, b.read(ir.U32, ir.Plain, b.progress().at(sourceOffset)))
	b.set(moreOffset, b.boolean(true))

	// The condition is true whenever the loop is launched again, so only the first launch can end here.
	hasPass := b.boolean(true)
	if sweep.TestsFirst {
		hasPass = b.get(ir.Bool, scalarOffset(sweep.Cond))
	}
	b.set(hasPassOffset, hasPass)
}

// nextPass works out what the next pass does. If the end is within reach but the
// fields are not in their first stand-ins, it takes them there, and leaves one sweep for the last pass.
func (b *blockedWriter) nextPass() pass {
	left := b.get(ir.U64, sweepsLeftOffset)
	source := b.get(ir.U32, sourceOffset)
	isNearEnd := b.less(b.plus(left, -1), b.u64(b.Tiling.Sweeps)) // an unknown number wraps, and is far
	few := b.convert(ir.U32, left)
	isInFirst := b.isBuffer(source, stencil.First)
	afterFirst := b.choose(isNearEnd, b.u32(int(stencil.Own)), b.u32(int(stencil.Second)))
	return pass{
		sweeps:      b.choose(isNearEnd, b.choose(isInFirst, few, b.plus(few, -1)), b.u32(b.Tiling.Sweeps)),
		source:      source,
		destination: b.choose(isInFirst, afterFirst, b.u32(int(stencil.First))),
	}
}

// conclude has a block's first thread act on the results of a pass, and decide on another.
func (b *blockedWriter) conclude(p pass) {
	b.IfElse(b.get(ir.Bool, hasFailedOffset), func() { b.set(moreOffset, b.boolean(false)) }, func() { b.replay(p) })
	hasPass := b.and(b.get(ir.Bool, moreOffset), b.not(b.get(ir.Bool, timeIsUpOffset)))
	b.set(hasPassOffset, hasPass)
	b.If(b.and(b.not(hasPass), b.isFirstBlock()), b.stop)
}

// replay runs the steps on scalars for each sweep of a pass. It keeps their results, unless the loop should have ended sooner.
func (b *blockedWriter) replay(p pass) {
	left := b.get(ir.U64, sweepsLeftOffset)
	scalars := b.loadScalars()
	b.Scope(func(discarded *region.Label) {
		hasStepOnScalars := slices.ContainsFunc(b.steps, func(step *stepWriter) bool { return step.OnScalars })
		if len(scalars) > 0 || hasStepOnScalars {
			b.countTo(p.sweeps, func(sweep *ir.Value) {
				b.replaySweep(sweep, scalars)
				if b.Sweep.Cond == stencil.NoCond {
					return
				}
				b.unless(b.or(b.Get(scalars[b.Sweep.Cond]), b.nonZero(left)), func() {
					b.set(sweepsLeftOffset, b.convert(ir.U64, b.plus(sweep, 1)))
					b.Break(discarded)
				})
			})
		}
		for i, scalar := range scalars {
			b.set(scalarOffset(i), b.Get(scalar))
		}
		b.set(sweepsLeftOffset, b.choose(b.isZero(left), left, b.sub(left, b.convert(ir.U64, p.sweeps))))
		b.set(sourceOffset, p.destination)
		b.set(moreOffset, b.not(b.isBuffer(p.destination, stencil.Own)))
	})
}

func (b *blockedWriter) replaySweep(sweep *ir.Value, scalars []*ir.Var) {
	for _, step := range b.steps {
		if step.OnScalars {
			step.replayOnScalars(scalars)
		}
		if step.hasTotals() {
			step.assignResults(b.totalsOf(step, sweep, b.gridRow()), scalars)
		}
		for _, v := range step.votes {
			b.Set(scalars[v.target], b.totalOf(v, sweep))
		}
	}
}

// loadScalars returns variables that start as the block's copies of the scalars.
func (b *blockedWriter) loadScalars() []*ir.Var {
	scalars := make([]*ir.Var, len(b.Sweep.Scalars))
	for i, scalar := range b.Sweep.Scalars {
		scalars[i] = b.newVar(b.get(scalar.Type, scalarOffset(i)))
	}
	return scalars
}

// countTo writes a loop over the U32s from 0 up to a limit, which the assembler will not unroll.
func (w *writer) countTo(limit *ir.Value, body func(i *ir.Value)) {
	w.stepTo(w.u32(0), limit, w.u32(1), body)
}

// stepTo is countTo with any start and step.
func (w *writer) stepTo(start, limit, step *ir.Value, body func(i *ir.Value)) {
	counter := w.newVar(start)
	w.rolledLoop(func(loop *region.Label) {
		i := w.Get(counter)
		w.breakUnless(w.less(i, limit), loop)
		body(i)
		w.Set(counter, w.add(i, step))
	})
}

// stop has one thread of the grid leave the progress and the scalars for whatever
// follows. It comes after a grid barrier, so every block has read the old ones.
func (b *blockedWriter) stop() {
	b.write(ir.Plain, b.scratch().at(savedTurnOffset), b.get(ir.U32, turnOffset))
	b.write(ir.Plain, b.progress().at(sweepsLeftOffset), b.get(ir.U64, sweepsLeftOffset))
	b.write(ir.Plain, b.progress().at(sourceOffset), b.get(ir.U32, sourceOffset))
	b.write(ir.Plain, b.progress().at(moreOffset), b.get(ir.Bool, moreOffset))
	b.If(b.not(b.get(ir.Bool, hasFailedOffset)), func() {
		for i, scalar := range b.Sweep.Scalars {
			if scalar.Written {
				b.write(ir.Plain, b.originalScalar(i), b.get(scalar.Type, scalarOffset(i)))
			}
		}
	})
}
