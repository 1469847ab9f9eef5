package warps

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/abi"
	"github.com/braid-gpu/braid/internal/compile/passes"
	"github.com/braid-gpu/braid/internal/compile/region"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/kernel"
)

var (
	first   = flag.Int("first", 0, "the number of the first kernel")
	kernels = flag.Int("kernels", 200, "how many kernels to compare")
)

// Each kernel runs in a block of whole warps, and in one whose last warp is short.
var (
	wholeBlocks  = []kernel.Dim3{{X: 96, Y: 1, Z: 1}, {X: 8, Y: 4, Z: 3}, {X: 48, Y: 2, Z: 1}}
	raggedBlocks = []kernel.Dim3{{X: 70, Y: 1, Z: 1}, {X: 5, Y: 3, Z: 5}, {X: 7, Y: 1, Z: 1}}
)

func TestRandomKernelsMatchGo(t *testing.T) {
	EachThatBlocks(t, func(t *testing.T, dev *braid.Device) {
		if !RunsIR(dev) {
			t.Skip("the kernels have no Go function of their own")
		}
		flows := map[region.WarpFlow]int{}
		for number := *first; number < *first+*kernels; number++ {
			t.Run(fmt.Sprint(number), func(t *testing.T) { flows[checkKernel(t, dev, number)]++ })
		}
		t.Logf("%+v", flows)
		for _, flow := range []region.WarpFlow{{InStep: true}, {InStep: true, ShufflesAfterLoss: true}, {ShufflesAfterLoss: true}} {
			if *kernels >= 100 && flows[flow] < *kernels/20 {
				t.Errorf("only %d of %d kernels have the flow %+v", flows[flow], *kernels, flow)
			}
		}
	})
}

// checkKernel runs the kernel of some number with and without a thread that may fault, and returns its flow.
func checkKernel(t *testing.T, dev *braid.Device, number int) region.WarpFlow {
	g := generator{rand.New(rand.NewPCG(1, uint64(number)))}
	body := g.body()
	k, err := passes.Tidy(kernelOf(body))
	OK(t, err)
	defined := abi.Define(nil, k.String(), nil)
	for _, size := range []kernel.Dim3{pick(g, wholeBlocks...), pick(g, raggedBlocks...)} {
		threads := size.X * size.Y * size.Z
		for _, culprit := range []int{-1, g.IntN(threads)} {
			want, wantFault := runInGo(body, size, culprit)
			out := Zeros[int](t, dev, threads)
			err := Run(t, dev, defined.GridOp(braid.Blocks(1).Threads(size.X, size.Y, size.Z), abi.Array(out), abi.Value(culprit)))
			if wantFault {
				checkFault(t, err, size, culprit)
				continue
			}
			OK(t, err)
			Holds(t, dev, out, want...)
		}
	}
	return region.WarpFlowOf(k)
}

// runInGo returns what one block stores, and whether its culprit faults.
func runInGo(body statement, size kernel.Dim3, culprit int) (out []int, faulted bool) {
	out = make([]int, size.X*size.Y*size.Z)
	kernel.RunBlock(kernel.Dim3{}, kernel.Dim3{X: 1, Y: 1, Z: 1}, size, func(t kernel.Thread) {
		body.run(&thread{Thread: t, out: out, culprit: culprit, faulted: &faulted})
	})
	return out, faulted
}

func checkFault(t *testing.T, err error, size kernel.Dim3, culprit int) {
	t.Helper()
	fault, isFault := errors.AsType[*braid.Fault](err)
	if !isFault {
		t.Fatalf("got %v, want a fault of thread %d", err, culprit)
	}
	Equal(t, fault.Index, []int{culprit % size.X, culprit / size.X % size.Y, culprit / size.X / size.Y})
}
