package main

import (
	"flag"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/passes"
	"github.com/braid-gpu/braid/internal/compile/region"
	"github.com/braid-gpu/braid/internal/compile/schedule"
)

// These stages of the compiler are in no pipeline, but -after takes their names as it does those of passes.
const (
	frontendStage = "frontend"
	regionsStage  = "regions"
	scheduleStage = "schedule"
)

func printIR(flags *flag.FlagSet) func(args []string, out io.Writer) error {
	after := flags.String("after", frontendStage, "")
	launch := declareLaunch(flags)
	return func(args []string, out io.Writer) error {
		k, err := launch.loadKernel(args)
		if err != nil {
			return err
		}
		all := wholePipeline(k, launch)
		wanted := all.Through(*after)
		if wanted == nil {
			return fmt.Errorf("braid ir: no pass is named %s; in order, there are %s", *after, strings.Join(all.Names(), ", "))
		}
		k = wanted.Run(k)
		if *after == regionsStage {
			_, err = io.WriteString(out, region.Of(k).String())
		} else {
			_, err = io.WriteString(out, k.String())
		}
		return err
	}
}

// wholePipeline returns the passes that take k from the frontend to an emitter.
func wholePipeline(k *ir.Kernel, launch *typicalLaunch) passes.Pipeline {
	unchanged := func(k *ir.Kernel) *ir.Kernel { return k }
	draft := func(k *ir.Kernel) *ir.Kernel { return launch.schedule(k).Draft }
	return slices.Concat(
		passes.Pipeline{{Name: frontendStage, Run: unchanged}},
		passes.Loading(),
		launch.specialisation(passes.Load(k)),
		passes.Pipeline{
			{Name: regionsStage, Run: unchanged}, // the tree is another view of the same kernel
			{Name: scheduleStage, Run: draft},
		},
		schedule.CleanUp,
	)
}
