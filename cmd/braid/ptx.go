package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"strings"

	"github.com/braid-gpu/braid/internal/backend/dispatch"
	"github.com/braid-gpu/braid/internal/compile/analysis"
	"github.com/braid-gpu/braid/internal/compile/frontend"
	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/passes"
	"github.com/braid-gpu/braid/internal/compile/ptx"
	"github.com/braid-gpu/braid/internal/compile/schedule"
	"github.com/braid-gpu/braid/internal/target"
)

func printPTX(flags *flag.FlagSet) func(args []string, out io.Writer) error {
	unchecked := flags.Bool("unchecked", false, "")
	threads := flags.Int("threads", ir.MaxThreads, "")
	return func(args []string, out io.Writer) error {
		if len(args) == 1 {
			args = []string{".", args[0]}
		}
		if len(args) != 2 {
			return errUsage
		}
		if *threads < 1 || *threads > ir.MaxThreads {
			return fmt.Errorf("braid ptx: a block has 1 to %d threads, not %d", ir.MaxThreads, *threads)
		}
		units, err := frontend.Compile("", args[0])
		if err != nil {
			return err
		}
		k, err := findKernel(units, args[1])
		if err != nil {
			return err
		}
		if !k.Threaded && *threads != ir.MaxThreads {
			return fmt.Errorf("braid ptx: -threads is for a kernel that takes a kernel.Thread; Braid chooses the blocks of %s", k.Name)
		}
		_, err = io.WriteString(out, typicalPTX(k, *unchecked, *threads))
		return err
	}
}

// findKernel takes a name such as relax or axpy[float32].
func findKernel(units []*frontend.Unit, name string) (*ir.Kernel, error) {
	var names []string
	for _, unit := range units {
		for _, k := range unit.Kernels {
			for _, inst := range k.Instances {
				full := k.Func.Name()
				if inst.TypeArgs != nil {
					full += strings.ReplaceAll(fmt.Sprint(inst.TypeArgs), " ", ",")
				}
				if names = append(names, full); full == name {
					return inst.IR, nil
				}
			}
		}
	}
	if names == nil {
		return nil, errors.New("braid ptx: the package has no kernels")
	}
	return nil, fmt.Errorf("braid ptx: no kernel is named %s; there are %s", name, strings.Join(names, ", "))
}

// typicalPTX is for a large launch on whole arrays that do not overlap. If the kernel takes a thread, its blocks have so many.
func typicalPTX(k *ir.Kernel, unchecked bool, threads int) string {
	var proof analysis.Proof
	if unchecked {
		proof = analysis.AssumePassing(k)
	}
	k = passes.Specialise(k, proof, true)

	// The thresholds that scheduling reads are the same for a GPU of any size.
	tuning := target.GPU(target.Properties{}, target.Capabilities{}).Thresholds
	shape := schedule.Shape{
		Batch:   schedule.WideBatch(k, true, &tuning),
		Threads: tuning.Shapes.BlockThreads,
		Loops:   k.Count(ir.Reduce) > 0,
		Small:   true,
		Aligned: true,
	}
	if k.Threaded {
		shape.Threads = dispatch.ThreadLimit(threads, &tuning)
	}
	text, _ := ptx.Print(schedule.Kernel(k, shape, &tuning).Kernel, "")
	return text
}
