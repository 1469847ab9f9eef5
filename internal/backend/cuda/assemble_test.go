package cuda_test

// These tests give PTX to NVIDIA's assembler.

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/internal/backend/cuda"
	"github.com/braid-gpu/braid/internal/backend/cuda/control"
	"github.com/braid-gpu/braid/internal/compile/frontend"
	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/passes"
	"github.com/braid-gpu/braid/internal/compile/template"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/plan/optimise"
	"github.com/braid-gpu/braid/internal/run/core"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/internal/testing/ptxas"
	"github.com/braid-gpu/braid/internal/testing/randkernel"
	"github.com/braid-gpu/braid/internal/testing/randprog"
)

// assembler returns a function that assembles each text that it has not seen, in a subtest.
func assembler(t *testing.T) func(name string, texts ...string) {
	ptxas.SkipIfMissing(t)
	seen := map[string]bool{}
	t.Cleanup(func() {
		if len(seen) == 0 {
			t.Error("there was nothing to assemble")
		}
	})
	return func(name string, texts ...string) {
		for _, text := range texts {
			if seen[text] {
				continue
			}
			seen[text] = true
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				ptxas.Assemble(t, text)
			})
		}
	}
}

// assemblePackages assembles the least and the most specialised form of each kernel of some packages.
func assemblePackages(t *testing.T, dir, pattern string) {
	assemble := assembler(t)
	units, err := frontend.Compile(dir, pattern)
	OK(t, err)
	for _, unit := range units {
		for _, k := range unit.Kernels {
			for _, inst := range k.Instances {
				for _, filled := range kernelsOf(t, inst) {
					assemble(filled.Name, cuda.Extremes(passes.Load(filled))...)
				}
			}
		}
	}
}

// kernelsOf returns the IR of an instance. If that is a template, it fills it with an element of each shape.
func kernelsOf(t *testing.T, inst frontend.Instance) (kernels []*ir.Kernel) {
	if !inst.IsTemplate() {
		return []*ir.Kernel{inst.IR}
	}
	for _, e := range []template.Element{
		{Kind: "bool", Size: 1, Align: 1},
		{Kind: "array", Size: 3, Align: 1},
		{Kind: "struct", Size: 16, Align: 8},
		{Kind: "array", Size: 132, Align: 2},
	} {
		k, err := template.Fill(inst.IR, slices.Repeat([]template.Element{e}, len(ir.AnyTypes)))
		if _, isTooLarge := errors.AsType[*ir.LimitError](err); isTooLarge && len(kernels) > 0 {
			continue // the kernel is meant for smaller elements
		}
		OK(t, err)
		kernels = append(kernels, k)
	}
	return kernels
}

func TestAssembleEveryKernelOfTheModule(t *testing.T) { assemblePackages(t, "../../..", "./...") }

func TestAssembleExtremeKernels(t *testing.T) { assemblePackages(t, "testdata/extreme", ".") }

var randomKernels = flag.Int("kernels", 30, "how many random kernels to assemble")

func TestAssembleRandomKernels(t *testing.T) {
	ptxas.SkipIfMissing(t)
	dir, err := os.MkdirTemp(".", "_random") // it must be in the module, and ./... passes over such a name
	OK(t, err)
	t.Cleanup(func() { OK(t, os.RemoveAll(dir)) })
	const seed = 1
	OK(t, randkernel.Write(dir, seed, *randomKernels))
	assemblePackages(t, dir, ".")
}

func TestAssembleBuiltInKernels(t *testing.T) {
	assemble := assembler(t)
	for _, m := range control.Modules() {
		assemble(m.Entries[0], m.Text())
	}
	for _, elem := range []int{1, 2, 4, 8, 33, 264} {
		for rank := range ir.MaxRank + 1 {
			whole, err := plan.NewView(0, elem, []int{5, 5, 5, 5}[:rank])
			OK(t, err)
			v, err := whole.Sub(plan.Box{Rank: rank, Hi: [ir.MaxRank]int{3, 3, 3, 3}})
			OK(t, err)
			value := Sequence(elem, func(i int) byte { return byte(i) })
			for _, task := range []plan.Task{&plan.Copy{Dst: v, Src: v}, &plan.Fill{Dst: v, Value: value}, plan.Exchange(v, v)} {
				for _, l := range plan.Kernels(nil, task) {
					assemble(l.Code.IR.Name, cuda.Extremes(l.Code.IR)...)
				}
			}
		}
	}
}

func TestAssembleOptimisedPrograms(t *testing.T) {
	assemble := assembler(t)
	dev, err := braid.Open("cpu")
	OK(t, err)
	defer func() { OK(t, dev.Close()) }()
	for seed := range uint64(100) {
		OK(t, randprog.Generate(seed).AsOp(dev, func(op braid.Op) error {
			task, _ := core.Op(op).Task()
			p, err := plan.Lower(task, 0)
			OK(t, err)
			name := fmt.Sprint("seed", seed)
			small := GPUTarget(2, 256)
			small.Rotation.BranchBytes = 0
			plan.Walk(optimise.Plan(p, &small, new(optimise.Cache), optimise.Options{}).Graph, func(task plan.Task) {
				switch task := task.(type) {
				case *plan.Folded, *plan.Persistent:
					assemble(name, cuda.Compound(task, seed%2 == 0))
				case *plan.Launch:
					if task.Parts != nil {
						assemble(name, cuda.Extremes(task.Code.IR)...)
					}
				}
			})
			return nil
		}))
	}
}
