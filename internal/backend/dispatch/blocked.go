package dispatch

// This file dispatches a loop that is blocked in time. The planner has chosen its shape.

import (
	"fmt"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/schedule"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/target"
)

// A blocked is the part of a dispatch that only a Blocked has.
type blocked struct {
	loop  schedule.BlockedLoop
	codes []*plan.Code // by step
}

// ForBlocked returns how to run a Blocked.
func ForBlocked(task *plan.Blocked, t *target.Target) Dispatch {
	tiling := task.Tiling
	blocks := min(task.Blocks, schedule.MaxLoopBlocks)
	b := &blocked{loop: schedule.BlockedLoop{Sweep: task.Sweep, Tiling: tiling, MaxBlocks: 1}}
	if blocks > 1 { // rounded up, so that one program serves many grids
		b.loop.MaxBlocks = ir.RoundUp(blocks, ir.WarpSize)
	}
	for _, stage := range task.Stages {
		b.codes = append(b.codes, stage.Code)
	}
	return Dispatch{
		Key:          Key{compound: b.key()},
		Grid:         [3]uint32{uint32(blocks), 1, 1},
		Block:        [3]uint32{uint32(tiling.Threads.Size()), 1, 1},
		ScratchBytes: b.loop.ScratchBytes(),
		ScratchSums:  b.loop.Votes(),
		Cooperative:  blocks > 1,
		tuning:       &t.Thresholds,
		blocked:      b,
	}
}

// key spells out all that the loop's program depends on.
func (b *blocked) key() string {
	var kernels []plan.CodeID
	for _, code := range b.codes {
		kernels = append(kernels, code.ID)
	}
	return fmt.Sprint(kernels, b.loop)
}

func (b *blocked) schedule(d *Dispatch) (*schedule.Program, *ProgramInfo) {
	program := schedule.Blocked(b.loop, d.tuning)
	return program, describe(program, b.codes)
}

// blockedWord returns a word that only a Blocked has.
func blockedWord(task *plan.Blocked, w schedule.Word) uint64 {
	if w.Kind == schedule.BlockedAddress {
		return task.Views[w.Param].Device()
	}
	return uint64(task.Numbers[w.Param])
}
