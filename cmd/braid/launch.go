package main

// This file holds what the commands ir and ptx have in common: they
// pick one kernel, and compile it for a typical launch.

import (
	"flag"
	"fmt"

	"github.com/braid-gpu/braid/internal/backend/dispatch"
	"github.com/braid-gpu/braid/internal/compile/analysis"
	"github.com/braid-gpu/braid/internal/compile/frontend"
	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/passes"
	"github.com/braid-gpu/braid/internal/compile/schedule"
	"github.com/braid-gpu/braid/internal/target"
)

// A typicalLaunch is a large launch on whole arrays that do not overlap, as a command's flags describe it.
type typicalLaunch struct {
	command   string // the name of the command, for its errors
	unchecked bool   // every check counts as proved; otherwise none does
	threads   int    // the size of a block, for a kernel that takes a kernel.Thread
}

// declareLaunch declares the flags that describe a launch. The result is filled in when they are parsed.
func declareLaunch(flags *flag.FlagSet) *typicalLaunch {
	l := &typicalLaunch{command: flags.Name()}
	flags.BoolVar(&l.unchecked, "unchecked", false, "")
	flags.IntVar(&l.threads, "threads", ir.MaxThreads, "")
	return l
}

// loadKernel returns the frontend's output for the kernel that the arguments "[package] kernel" name.
func (l *typicalLaunch) loadKernel(args []string) (*ir.Kernel, error) {
	if len(args) == 1 {
		args = []string{".", args[0]}
	}
	if len(args) != 2 {
		return nil, errUsage
	}
	if l.threads < 1 || l.threads > ir.MaxThreads {
		return nil, fmt.Errorf("braid %s: a block has 1 to %d threads, not %d", l.command, ir.MaxThreads, l.threads)
	}
	pattern, name := args[0], args[1]
	units, err := frontend.Compile("", pattern)
	if err != nil {
		return nil, err
	}
	k, err := frontend.Find(units, name)
	if err != nil {
		return nil, fmt.Errorf("braid %s: %w", l.command, err)
	}
	if !k.Threaded && l.threads != ir.MaxThreads {
		return nil, fmt.Errorf("braid %s: -threads is for a kernel that takes a kernel.Thread; Braid chooses the blocks of %s", l.command, k.Name)
	}
	return k, nil
}

// specialisation returns the passes that fit k to the launch.
func (l *typicalLaunch) specialisation(k *ir.Kernel) passes.Pipeline {
	var proof analysis.Proof
	if l.unchecked {
		proof = analysis.AssumePassing(k)
	}
	const disjoint = true
	return passes.Specialisation(proof, disjoint)
}

// schedule returns the program of one thread of the launch, for a specialised kernel.
func (l *typicalLaunch) schedule(k *ir.Kernel) *schedule.Program {
	// The thresholds that scheduling reads are the same for a GPU of any size.
	tuning := target.GPU(target.Properties{}, target.Capabilities{}).Thresholds
	shape := schedule.Shape{
		Threads: tuning.Shapes.BlockThreads,
		Loops:   k.Count(ir.Reduce) > 0,
		Small:   true,
		Aligned: true,
	}
	shape.Batch = schedule.WideBatch(k, shape.Aligned, &tuning)
	if k.Threaded {
		shape.Threads = dispatch.ThreadLimit(l.threads, &tuning)
		shape.WholeWarps = schedule.HasWholeWarps(k, l.threads)
	}
	return schedule.Kernel(k, shape, &tuning)
}
