package compare

// This file checks that each kernel's IR means the same after its conversion to regions and back.

import (
	"fmt"
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/region"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/run/core"
	"github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/internal/testing/randkernel/roundtrip"
)

// checkRegions interprets both forms of each kernel over its smaller range, and prints a tally.
func checkRegions(t *testing.T, seed uint64, kernels []Kernel, in *inputs) {
	var checked, withGoto, irreducible int
	for _, k := range kernels {
		t.Run(k.Name, func(t *testing.T) {
			code, launch := in.launchOfIR(t, k)
			if err := roundtrip.Check(code, launch); err != nil {
				t.Errorf("%s: %v", k.describe(seed), err)
			}
			checked++
			if k.HasGoto {
				withGoto++
			}
			if region.Reducible(code) != code {
				irreducible++
			}
		})
	}
	fmt.Printf("%s: seed %d: converted %d kernels; %d have goto, and %d are irreducible\n", t.Name(), seed, checked, withGoto, irreducible)
}

// launchOfIR returns a kernel's IR, and the indices, scalars and extents that it was written for.
func (in *inputs) launchOfIR(t *testing.T, k Kernel) (*ir.Kernel, roundtrip.Launch) {
	out := newOutputs(t, in.dev, k, k.Launch.Hi-k.Launch.Base)
	task, err := core.Op(in.op(k, braid.Span(k.Launch.Lo, k.Launch.Hi), out)).Task()
	devicetest.OK(t, err)
	planned := task.(*plan.Launch)

	var launch roundtrip.Launch
	for _, arg := range planned.Args {
		facts := ir.ArgFacts{Bits: arg.Bits}
		if arg.View != nil {
			facts.Extents = arg.View.Extents
		}
		launch.Args = append(launch.Args, facts)
	}
	for i := k.Launch.Lo; i < k.Launch.Hi; i++ {
		launch.Indices = append(launch.Indices, [ir.MaxRank]int{i})
	}
	return planned.Code.IR, launch
}
