package optimise

// Blocking in time runs several sweeps of a stencil for each pass over memory.
//
// A sweep over a large grid is bound by memory, and one over a small grid by the barrier that ends it.
// A blocked loop pays for both once in several sweeps, which it runs on one tile after another:
//
//	repeat { next = smooth(a)       becomes      repeat { for each tile, with its halo:
//	         a = next }                                       load a
//	                                                          6 times: next = smooth(a); a = next
//	                                                          store a, in another buffer }
//
// With one sweep in a pass it still fuses kernels that read each other's results at neighbouring cells.
// Package stencil describes such a loop, and package blocking says when it is legal and when it pays.

import (
	"errors"
	"strconv"
	"strings"

	"github.com/braid-gpu/braid/internal/compile/stencil"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/plan/blocking"
)

// blockInTime is the pass that blocks a loop, unless that is better left to the other passes.
func (o *optimiser) blockInTime(loop *loopDraft) {
	if !o.target.PersistentLoops || o.target.Blocking.MaxSweeps == 0 {
		return
	}
	if !loop.long {
		o.explainShortLoop(loop)
		return
	}
	err := o.tryBlocking(loop)
	if err != nil && !errors.Is(err, blocking.ErrNoStencil) {
		o.report.note(Declined, "the loop at %v is not blocked in time: %v", loop.site, err)
	}
}

// explainShortLoop says so if a loop within another has too few passes to be blocked, and nothing else is in the way.
func (o *optimiser) explainShortLoop(loop *loopDraft) {
	if o.report == nil || !loop.isInner {
		return
	}
	if _, err := o.analyseForBlocking(loop); err == nil {
		o.report.note(Declined, "the loop at %v is not blocked in time: it has fewer than %d passes; give it more, or write them out in the loop around it",
			loop.site, o.target.Optimiser.ManyPasses)
	}
}

func (o *optimiser) analyseForBlocking(loop *loopDraft) (*blocking.Loop, error) {
	facts := &loopFacts{original: loop.original, tempUses: o.tempUses}
	return blocking.Analyse(loop.original, blocking.Environment{
		Target: o.target, Name: o.report.name, IsPrivate: facts.isPrivate, Code: o.cache.get,
	})
}

// tryBlocking sets the loop's result, or returns why not.
func (o *optimiser) tryBlocking(loop *loopDraft) error {
	analysed, err := o.analyseForBlocking(loop)
	if err != nil {
		return err
	}
	verdict := o.cache.verdicts.get(analysed.Key(), analysed.Judge)
	tiling, err := verdict.Tiling(&o.target.Blocking, loop.isInner)
	if err != nil {
		return err
	}
	standIns := analysed.StandIns()
	for _, s := range standIns {
		if s.Borrowed == nil && o.options.NoSpareMemory {
			return errors.New("that would need another array, which does not fit")
		}
	}
	if !o.reserveKernel(kernelKey("blocked", stagesOf(loop.original.Body))) {
		return errors.New("the plan has too many new kernels")
	}

	explainTiling(o.report, loop, &tiling, analysed.Rank())
	for _, log := range analysed.Logs() {
		o.report.note(Blocked, "%s is a log of the loop at %v, and each sweep stores straight to it", o.report.name(log), loop.site)
	}
	var buffers []*plan.Buffer
	for _, s := range standIns {
		buffers = append(buffers, o.bufferFor(s, loop))
	}
	progress := o.newTemp(loop.site, "progress", stencil.ProgressBytes)
	more := &plan.View{Buffer: progress.Buffer, Offset: stencil.MoreOffset, Elem: 1}
	blocked := &plan.Loop{Cond: more, Body: graphOfOne(analysed.Task(tiling, buffers, progress), loop.site)}
	loop.result = plan.Infer(plan.Seq{plan.Zero(progress.Buffer), blocked}, loop.site)
	return nil
}

func explainTiling(report *Report, loop *loopDraft, t *stencil.Tiling, rank int) {
	extents := make([]string, rank)
	for dim := range extents {
		extents[dim] = strconv.Itoa(t.Extent(dim))
	}
	tile := strings.Join(extents, "×")
	if t.Sweeps == 1 {
		report.note(Tiled, "the kernels of the loop at %v are fused through tiles of %s", loop.site, tile)
	} else {
		report.note(Blocked, "the loop at %v runs %d sweeps for each pass over memory, on tiles of %s", loop.site, t.Sweeps, tile)
	}
}

// bufferFor returns the buffer of a stand-in.
func (o *optimiser) bufferFor(s blocking.StandIn, loop *loopDraft) *plan.Buffer {
	name := o.report.name(s.For)
	if s.Borrowed != nil {
		o.report.note(Dropped, "%s lives in registers, and its memory holds %s between the passes of the loop at %v", o.report.name(s.Borrowed), name, loop.site)
		return s.Borrowed
	}
	temporaries := "a temporary of %d bytes holds"
	if s.IsOneOfTwo {
		temporaries = "two temporaries of %d bytes hold"
	}
	o.report.note(Added, temporaries+" %s between the passes of the loop at %v; if that does not fit, the loop is not blocked", s.Bytes, name, loop.site)
	buffer := o.newTemp(loop.site, "stand-in", 1, s.Bytes).Buffer
	buffer.NeedsNoZeros = true
	o.report.nameLike(buffer, s.For)
	return buffer
}
