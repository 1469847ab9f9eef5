package plan

// This file holds the task of a loop that is blocked in time. Package stencil says what that is.

import (
	"errors"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/stencil"
)

// A Blocked is the body of a loop whose condition lies in its progress. It runs many sweeps of the
// user's loop, several at a time on one tile after another, and goes on for as long as it likes.
type Blocked struct {
	// Stages holds the launch of each of the sweep's steps. They say what the loop uses of the user's arrays.
	Stages []Stage
	Sweep  *stencil.Sweep
	Tiling stencil.Tiling
	// Blocks is how many share the tiles. All can be resident at once.
	Blocks int
	// Numbers holds the value of each [stencil.Number].
	Numbers []int

	// Views holds the buffers of each field in turn, then each scalar, and last the progress.
	Views []*View
	// Temps holds those views that are the loop's alone: the stand-ins and the progress.
	Temps []*View
	// Cond is the condition of the user's loop, or nil.
	Cond *View
}

func (*Blocked) isTask() {}

// uses tells of the views that the task accesses apart from its stages.
func (b *Blocked) uses(use func(*View, ir.Access)) {
	use(b.Cond, ir.Reads)
	for _, v := range b.Temps {
		use(v, ir.Reads|ir.Writes)
	}
}

func (b *Blocked) verify() error {
	sweep := b.Sweep
	if len(b.Stages) != len(sweep.Steps) {
		return errors.New("it does not have a stage for each step")
	}
	if len(b.Views) != len(sweep.Fields)*int(stencil.BuffersOfField)+len(sweep.Scalars)+1 {
		return errors.New("it does not have a view for each buffer and scalar")
	}
	return verifyStages(b.Stages)
}
