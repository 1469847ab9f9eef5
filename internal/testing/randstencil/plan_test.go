package randstencil

// This file plans large programs for a large GPU, and runs none. The optimiser checks the output of each of its passes.

import (
	"flag"
	"fmt"
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/plan/optimise"
	"github.com/braid-gpu/braid/internal/run/core"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
)

var plans = flag.Uint64("plans", 10, "how many random programs to plan for a large GPU")

// coarseFootprints are the seeds of programs with a fused kernel whose footprint is larger than those of its parts.
var coarseFootprints = []uint64{101795, 201378}

func TestPlansForALargeGPUAreSound(t *testing.T) {
	gpu := GPUTarget(132, 2048)
	gpu.CacheBytes = 60 << 20
	gpu.LaunchSharedBytes = 227 << 10
	if *multiprocessors > 0 {
		gpu.Blocking.Multiprocessors = *multiprocessors
	}
	cpu, cache := openOracle(t), new(optimise.Cache)
	chosen := Sequence(int(*plans), func(i int) uint64 { return *first + uint64(i) })
	for _, seed := range append(chosen, coarseFootprints...) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			p := Build(cpu, seed, Large)
			defer func() {
				if fault := recover(); fault != nil {
					t.Errorf("%v\n%v", fault, p)
				}
				OK(t, p.closeBuffers())
			}()
			task, err := core.Op(braid.Seq(p.ops()...)).Task()
			OK(t, err)
			lowered, err := plan.Lower(task, 0)
			OK(t, err)
			OK(t, optimise.Plan(lowered, &gpu, cache, optimise.Options{}).Verify())
		})
	}
}
