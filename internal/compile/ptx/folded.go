package ptx

// This file writes an entry point whose last block goes on to do more.

import "github.com/braid-gpu/braid/internal/compile/ir"

// A Stage is a specialised kernel within an entry point that has several.
type Stage struct {
	Kernel *ir.Kernel
	Options
	Params []StageParam // for those that are passed

	// In a persistent loop; see [plan.Persistent].
	AfterBarrier, Mirrored bool
	Reverses               bool // its tiles run in the opposite order to those of the previous such stage
}

// A StageParam is what the other stages mean for a parameter.
type StageParam struct {
	Changes bool // another stage may write its memory
	Rotates bool // its address depends on the phase
	Scalar  int  // 1 more than which of a loop's scalars it is, if any
}

// EmitFolded takes a stage that has indices, one that runs once, or both. If it
// decides, it then sets the condition of its loop as [EntryAgain] does.
func EmitFolded(stages []Stage, decides bool) *Module {
	e := &emitter{}
	end := e.newLabel("End")
	for _, spec := range stages {
		s := e.newStage(spec)
		if s.kernel.Rank == 0 {
			s.run()
			continue
		}
		s.startReductions()
		s.tiles()
		s.completeReductions(end)
	}
	if decides {
		e.functions = decideFunctions()
		args := []string{e.word(ir.U64, Word{Kind: LinkAddress})}
		for dim := range DecisionWords {
			args = append(args, e.word(ir.U64, Word{Kind: Decision, Dim: dim}))
		}
		e.ins("call", "again", "("+join(args)+")")
	}
	e.label(end)
	return e.module(stages[0].Kernel.Name, stages[0].Threads, stages[0].Roomy)
}
