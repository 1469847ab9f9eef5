package schedule

// This file holds the state with which a program and each of its stages are written.

import (
	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/region"
	"github.com/braid-gpu/braid/internal/target"
)

// argumentParam is the parameter of a scheduled kernel that holds its words.
const argumentParam = 0

// A writer writes one program.
type writer struct {
	*region.Builder
	tuning *target.Thresholds

	argument, overflow Layout
	wordPlaces         map[Word]wordPlace
	tables             []string // the bytes of each that the program reads

	sites    []Site
	stages   int  // how many have been started
	mayFault bool // some stage invokes the function that reports a fault
	hasPolls bool // some stage looks for a cancellation
	yields   bool // some stage invokes the function that gives other lanes a turn

	// teamSlots is the shared variable through which the warps of teams meet, or 0. Its size is known only at the end.
	teamSlots, teamSlotBytes int
	launchShared             int // 0, or the shared variable whose memory the launch supplies
	residentBlocks           int // for the program's [ir.EntryPoint]

	loop      *loopWriter     // nil unless the program is a persistent loop
	registers *registerWriter // nil unless the stages being written are those of a register loop
	row       *row            // nil unless the stages being written find their words in a row of a nest's table
}

func newWriter(name string, tuning *target.Thresholds) *writer {
	signature := &ir.Kernel{Name: name, Scheduled: true, Params: []ir.Param{{Name: "words", Role: ir.Scalar}}}
	return &writer{Builder: region.NewBuilder(signature), tuning: tuning, wordPlaces: map[Word]wordPlace{}}
}

// finish ends the program, for blocks of at most so many threads.
func (w *writer) finish(threads int, fullRegisterBudget bool) *Program {
	draft := w.FinishGraph()
	draft.Params[argumentParam].Bytes = max(w.argument.Bytes, WordBytes)
	if w.teamSlots != 0 {
		draft.Params[w.teamSlots].Bytes = w.teamSlotBytes
	}
	draft.Entry = ir.EntryPoint{MaxThreads: threads, FullRegisterBudget: fullRegisterBudget, SharedFromLaunch: w.launchShared, ResidentBlocks: w.residentBlocks}
	if w.mayFault {
		draft.Entry.Functions = []*ir.Kernel{reportFunction()}
	}
	if w.hasPolls {
		draft.Entry.Functions = append(draft.Entry.Functions, cancelFunction(), periodFunction()) // each before its callers
	}
	if w.yields {
		draft.Entry.Functions = append(draft.Entry.Functions, yieldFunction())
	}
	return &Program{
		Kernel: CleanUp.Run(draft), Draft: draft, Sites: w.sites, Polls: w.hasPolls,
		Argument: w.argument, Overflow: w.overflow, Tables: w.tables,
	}
}

// A stageWriter writes one stage of a program.
type stageWriter struct {
	*writer
	Stage
	number int

	// variables maps each parameter that lies in shared or local memory to the program's parameter for that memory.
	variables map[int]int

	reductions []*reduction
	warpTotals int // the shared variable through which a block's warps combine the reductions

	private []*privateTotals // of the reductions by key that have them

	index     [ir.MaxRank]*ir.Var // the index that the thread is working on
	warpLanes *ir.Value           // the lanes that the thread's warp has; nil if all warps are whole
	warpFlow  region.WarpFlow     // of a kernel that takes a thread

	done    *region.Label // where a thread goes when it has no more work in the stage
	handler faultHandler

	// outsideIndices is set where a fault belongs to no index, as in the combining of reductions.
	outsideIndices bool

	// isPastFailureCheck is set if a thread that finds its stream failed never comes to the kernel's body.
	isPastFailureCheck bool

	product *productWriter // nil unless the kernel's inner loops are tiled

	// The rest are for a persistent loop, and otherwise nil.

	backwards      *ir.Value  // whether the tiles run from last to first
	fixedPositions *positions // of the thread's first index, if they were found ahead of the loop
	mayStore       *ir.Value  // in a replicated stage, whether this block is the one that stores to arrays

	// These are for a register loop.

	turn       int                     // that is being written
	waiting    []waitingStore          // those that are made after the last turn
	invariants map[*ir.Value]*ir.Value // the copies of the kernel's values that are the same in all turns
}

func (w *writer) newStage(stage Stage) *stageWriter {
	s := &stageWriter{writer: w, Stage: stage, number: w.stages, variables: map[int]int{}}
	w.stages++
	for i, p := range stage.Kernel.Params {
		switch {
		case p.Role == ir.Shared, p.Role == ir.Local:
			s.variables[i] = w.Declare(p)
		case p.Role.IsPassed() && stage.Params[i].IsScalar:
			s.variables[i] = w.loop.scalars[stage.Params[i].Scalar]
		}
	}
	for dim := range stage.Kernel.Rank {
		s.index[dim] = ir.NewVar(ir.I64)
	}
	return s
}

// run writes a whole stage, with its reductions.
func (s *stageWriter) run() {
	s.startReductions()
	s.withPrivateTotals(s.work)
	if len(s.reductions) > 0 {
		s.Scope(s.completeReductions)
	}
}

// work has a thread do all its share of the stage, but for combining reductions with other threads.
func (s *stageWriter) work() {
	switch {
	case s.Kernel.Threaded:
		s.runThread()
	case s.Kernel.Rank == 0 && !s.Shape.Team.Exists():
		s.untilDone(func() { s.body(s.Kernel, nil, s.done) })
	case s.Shape.isTiled():
		s.untilDone(s.tiledLoops)
	default:
		s.untilDone(s.tiles)
	}
}

// hasManyThreads reports whether the stage runs in every thread of a grid, and not in one alone.
func (s *stageWriter) hasManyThreads() bool {
	return s.Kernel.Rank > 0 || s.Kernel.Threaded || s.Shape.Team.Exists()
}
