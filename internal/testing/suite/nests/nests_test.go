package nests

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/target"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/internal/testing/simgpu"
	"github.com/braid-gpu/braid/kernel"
)

// longLoop is enough passes for a counted loop to become one kernel.
const longLoop = 8

// solver returns steps around a While around a DoWhile, over n indices. The innermost loop needs two barriers in a pass.
func solver(t *testing.T, n int) program {
	return func(dev *braid.Device) (braid.Op, []*braid.Array[int]) {
		x, y := counting(t, dev, n), counting(t, dev, n)
		total, outer, inner := Zeros[int](t, dev), Zeros[int](t, dev), Zeros[int](t, dev)
		unsolved, again := Zeros[bool](t, dev), Zeros[bool](t, dev)
		all := x.Range()
		return braid.Repeat(longLoop,
			braid.Fill(outer, 0),
			decideOp(unsolved, total),
			braid.While(unsolved,
				braid.Fill(inner, 0),
				braid.DoWhile(again, mirrorOp(all, y, x), sumOp(all, total, y), accumulateOp(all, x, y, total), tickOp(inner, 2, again)),
				tickOp(outer, 2, unsolved)),
			takeEndsOp(total, x),
			countOp(total),
		), []*braid.Array[int]{x, y, total, outer, inner}
	}
}

func TestANestIsOneKernel(t *testing.T) {
	onGPUs(t, func(t *testing.T, dev *braid.Device) {
		s := sizesOn(dev)
		says(t, matchesCPU(t, dev, solver(t, s.oneBlock)), "persistent: the nest at", "runs in one block", "no one by one")
		says(t, matchesCPU(t, dev, solver(t, s.large)), "persistent: the nest at", "barriers in a pass: 2", "no in one block")
	})
}

func TestASolverStaysInOneBlockForLongerThanSweepsDo(t *testing.T) {
	const n = 120
	dev := simulated(t, func(gpu *target.Target) { gpu.Nests.MaxSolverIndices = n })
	says(t, matchesCPU(t, dev, solver(t, n)), "runs in one block")
	x, y := counting(t, dev, n), counting(t, dev, n)
	sweeps := braid.Repeat(longLoop, mirrorOp(x.Range(), x, y), mirrorOp(x.Range(), y, x))
	says(t, Explain(t, dev, sweeps), "persistent: the loop at", "no in one block")
}

func TestWithoutGridBarriersOnlyASmallNestIsOneKernel(t *testing.T) {
	dev := simulated(t, func(gpu *target.Target) { gpu.GridBarriers = false })
	s := sizesOn(dev)
	says(t, matchesCPU(t, dev, solver(t, s.tiny)), "persistent: the nest at", "runs in one block")
	says(t, matchesCPU(t, dev, solver(t, s.large)), "no persistent:", "cannot make blocks wait")
}

func TestStagesThatMeetAtTheirOwnIndicesNeedNoBarrier(t *testing.T) {
	onGPUs(t, func(t *testing.T, dev *braid.Device) {
		n := sizesOn(dev).large
		// A pass needs one barrier in any case, and another if its last kernel reads what other blocks have written.
		for barriers, ownIndices := range map[int]bool{1: true, 2: false} {
			explanation := matchesCPU(t, dev, func(dev *braid.Device) (braid.Op, []*braid.Array[int]) {
				x, y := counting(t, dev, n), counting(t, dev, n)
				by, isSet := Zeros[int](t, dev), Zeros[bool](t, dev)
				second := mirrorOp(x.Range(), y, x)
				if ownIndices {
					second = accumulateOp(x.Range(), y, x, by)
				}
				return braid.Repeat(longLoop, accumulateOp(x.Range(), x, y, by), countOp(by), decideOp(isSet, by),
					braid.If(isSet, accumulateOp(x.Range(), x, y, by), braid.Seq()), second), []*braid.Array[int]{x, y}
			})
			says(t, explanation, fmt.Sprint("outside its inner loops and branches: ", barriers))
		}
	})
}

// cycle returns the stages of a V-cycle from x down, and all its arrays.
func cycle(t *testing.T, dev *braid.Device, x *braid.Array[int]) (braid.Op, []*braid.Array[int]) {
	n := x.Len()
	next := counting(t, dev, n)
	inner := x.Range().Inner(1)
	smoothing := braid.Repeat(2, smoothOp(inner, next, x), braid.Copy(x.View(inner), next.View(inner)))
	if n < 8 {
		return smoothing, []*braid.Array[int]{x, next}
	}
	coarse := counting(t, dev, n/2)
	rest, arrays := cycle(t, dev, coarse)
	w := weights{of: [3]int16{1, 2, int16(n)}, bias: n}
	return braid.Seq(smoothing, weighOp(coarse.Range(), coarse, x, w), rest, mirrorOp(coarse.Range(), x, coarse), smoothing), append(arrays, x, next)
}

func cycles(t *testing.T, n int) program {
	return func(dev *braid.Device) (braid.Op, []*braid.Array[int]) {
		op, arrays := cycle(t, dev, counting(t, dev, n))
		return braid.Repeat(longLoop, op), arrays
	}
}

func TestACycleOverGridsOfSeveralSizesIsOneKernel(t *testing.T) {
	onGPUs(t, func(t *testing.T, dev *braid.Device) {
		says(t, matchesCPU(t, dev, cycles(t, sizesOn(dev).large)), "persistent: the nest at", "small stages of the nest")
	})
}

// manyLaunches returns a plain loop of so many launches, no two of which can fuse.
func manyLaunches(t *testing.T, launches int) program {
	return func(dev *braid.Device) (braid.Op, []*braid.Array[int]) {
		x, y := counting(t, dev, 5), counting(t, dev, 5)
		var ops []braid.Op
		for i := range launches {
			ops = append(ops, weighOp(x.Range(), x, y, weights{of: [3]int16{1, 2, 3}, bias: i}))
			x, y = y, x
		}
		return braid.Repeat(longLoop, ops...), []*braid.Array[int]{x, y}
	}
}

func TestTheCodeOfALoopDoesNotGrowWithItsLaunches(t *testing.T) {
	t.Setenv("BRAID_OPT", "1")
	var latest *ir.Kernel
	dev := Simulated(t, simgpu.Options{Target: TinyTarget(3), Seed: Seed(t), Rewrite: func(k *ir.Kernel) *ir.Kernel {
		if k.BytesOf(ir.Shared) > 0 {
			latest = k
		}
		return k
	}})
	says(t, matchesCPU(t, dev, manyLaunches(t, 40)), "persistent: the loop at", "no the nest at")
	few := latest
	says(t, matchesCPU(t, dev, manyLaunches(t, 500)), "persistent: the loop at")
	many := latest
	if many == few || many.Values > 2*few.Values {
		t.Errorf("the kernel has %d values for 40 launches, and %d for 500", few.Values, many.Values)
	}
	if many.BytesOf(ir.Shared) > few.BytesOf(ir.Shared) {
		t.Errorf("the rows of 500 launches cannot fit in shared memory, yet that has %d bytes", many.BytesOf(ir.Shared))
	}
}

func TestAFaultInANestNamesThePassOfTheInnermostLoop(t *testing.T) {
	onGPUs(t, func(t *testing.T, dev *braid.Device) {
		s := sizesOn(dev)
		for _, n := range []int{s.tiny, s.small, s.large} {
			for _, others := range []int{1, 40} { // with so many, stages share their code
				faultOn := func(dev *braid.Device) (*braid.Fault, string) {
					x, y, offset := counting(t, dev, s.large), counting(t, dev, s.large), Zeros[int](t, dev)
					roomy, cramped := Zeros[int](t, dev, n+100), Zeros[int](t, dev, n+4)
					var mirrors []braid.Op
					for range others {
						mirrors = append(mirrors, mirrorOp(x.Range(), x, y))
						x, y = y, x
					}
					all := braid.Span(0, n)
					first := braid.Repeat(3, creepOp(all, roomy, offset), mirrorOp(all, cramped, roomy))
					second := braid.Repeat(3, creepOp(all, cramped, offset), mirrorOp(all, roomy, cramped), countOp(offset))
					nest := braid.Repeat(longLoop, braid.Seq(mirrors...), first, second)
					explanation := Explain(t, dev, nest)
					err := Run(t, dev, nest)
					fault, _ := errors.AsType[*braid.Fault](err)
					if fault == nil {
						t.Fatalf("got %v, want a fault", err)
					}
					return fault, explanation
				}
				want, _ := faultOn(plainCPU(t))
				got, explanation := faultOn(dev)
				says(t, explanation, "persistent: the nest at")
				if got.Error() != want.Error() || got.Pass != 3 || !slices.Equal(got.Index, []int{n - 1}) {
					t.Errorf("over %d indices got %v, want %v", n, got, want)
				}
			}
		}
	})
}

func TestAFaultInSharedCodeNamesTheCallOfItsOwnStage(t *testing.T) {
	onGPUs(t, func(t *testing.T, dev *braid.Device) {
		x, offset := Zeros[int](t, dev, 100), Zeros[int](t, dev)
		var ops []braid.Op
		for i := range 40 {
			ops = append(ops, creepOp(braid.Span(0, 10+i), x, offset))
		}
		culprit, line := creepOp(braid.Span(0, 96), x, offset), Here()
		loop := braid.Repeat(longLoop, slices.Concat(ops[:20], []braid.Op{culprit}, ops[20:], []braid.Op{countOp(offset)})...)
		says(t, Explain(t, dev, loop), "persistent: the loop at")
		says(t, fmt.Sprint(Run(t, dev, loop)), line, "creep", "pass 6")
	})
}

func TestAnInnerLoopThatNeverEndsCanBeCancelled(t *testing.T) {
	onGPUs(t, func(t *testing.T, dev *braid.Device) {
		s := sizesOn(dev)
		for _, n := range []int{s.tiny, s.large} {
			x, y := counting(t, dev, n), counting(t, dev, n)
			small, passes := counting(t, dev, s.tiny), Zeros[int](t, dev)
			always := Array(t, dev, []bool{true})
			for _, endless := range []braid.Op{
				braid.While(always, countOp(passes)),
				braid.While(always, braid.Repeat(2, smoothOp(small.Range().Inner(1), counting(t, dev, s.tiny), small), setLastOp(small, passes))),
				braid.Repeat(1<<30, braid.Repeat(1<<30, countOp(passes))),
			} {
				nest := braid.Repeat(longLoop, mirrorOp(x.Range(), x, y), endless)
				says(t, Explain(t, dev, nest), "persistent: the nest at")
				stream := dev.NewStream()
				stream.Do(nest)
				ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
				Fails(t, stream.Sync(ctx), context.DeadlineExceeded)
				cancel()
				stream.Do(braid.Fill(passes, 7)) // which waits for the kernel to end
				OK(t, stream.Sync(Context(t)))
				Holds(t, dev, passes, 7)
			}
		}
	})
}

func TestANestYieldsWithinItsInnerLoop(t *testing.T) {
	t.Setenv("BRAID_OPT", "1")
	const innerPasses = 30
	var launches atomic.Int64
	dev := Simulated(t, simgpu.Options{Target: TinyTarget(3), Seed: Seed(t), Replace: func(task plan.Task) []plan.Task {
		if _, isLoop := task.(*plan.Persistent); isLoop {
			launches.Add(1)
		}
		return []plan.Task{task}
	}})
	for _, n := range []int{sizesOn(dev).tiny, sizesOn(dev).large} {
		launches.Store(0)
		says(t, matchesCPU(t, dev, func(dev *braid.Device) (braid.Op, []*braid.Array[int]) {
			x, y, never := counting(t, dev, n), counting(t, dev, n), Zeros[bool](t, dev)
			inner := braid.Repeat(innerPasses, mirrorOp(x.Range(), x, y), mirrorOp(x.Range(), y, x))
			return braid.DoWhile(never, mirrorOp(x.Range(), y, x), inner, mirrorOp(x.Range(), x, y)), []*braid.Array[int]{x, y}
		}), "persistent: the nest at")
		if got := launches.Load(); got <= 4 || got >= 2*innerPasses {
			t.Errorf("two runs over %d indices took %d launches", n, got)
		}
	}
}

// On a GPU this takes long enough for the kernel to return many times, and for the host to suspend and resume the graph.
func TestALongNestResumesWhereItWas(t *testing.T) {
	t.Setenv("BRAID_OPT", "1")
	GPU(t, func(t *testing.T, dev *braid.Device) {
		const innerPasses = 20_000
		for _, n := range []int{sizesOn(dev).oneBlock, sizesOn(dev).large} {
			x, outer, inner, total := Zeros[int](t, dev, n), Zeros[int](t, dev), Zeros[int](t, dev), Zeros[int](t, dev)
			pass := braid.Seq(creepOp(x.Range(), x, Zeros[int](t, dev)), sumOp(x.Range(), total, x), countOp(inner))
			OK(t, Run(t, dev, braid.Repeat(longLoop, countOp(outer), braid.Repeat(innerPasses, pass))))
			Holds(t, dev, outer, longLoop)
			Holds(t, dev, inner, longLoop*innerPasses)
			Holds(t, dev, total, n*longLoop*innerPasses)
		}
	})
}

// A nest has a copy of the total while it runs, but never comes to the sum. So other work may write the total meanwhile.
func TestANestDoesNotStoreAScalarThatItHasLeftAlone(t *testing.T) {
	t.Setenv("BRAID_OPT", "1")
	dev := Simulated(t, simgpu.Options{Target: TinyTarget(3), Seed: Seed(t)})
	x, total, never := counting(t, dev, 5), Zeros[int](t, dev), Zeros[bool](t, dev)
	stop, again := Zeros[int](t, dev), Zeros[bool](t, dev)
	nest := braid.DoWhile(again, braid.If(never, sumOp(x.Range(), total, x), braid.Seq()), awaitOp(again, stop))
	says(t, Explain(t, dev, nest), "persistent: the nest at")
	const counts = 50
	waiting := dev.NewStream()
	waiting.Do(nest)
	for range counts {
		OK(t, Run(t, dev, countAtomicallyOp(total)))
	}
	OK(t, Run(t, dev, countAtomicallyOp(stop)))
	OK(t, waiting.Sync(Context(t)))
	Holds(t, dev, total, counts)
}

//braid:kernel
func await(again *bool, stop *int) { *again = kernel.AtomicLoad(stop) == 0 }

//braid:kernel
func countAtomically(n *int) { kernel.AtomicAdd(n, 1) }

//braid:kernel
func byThreads(t kernel.Thread, x []int) { x[t.Global().X]++ }

func TestExplainSaysWhyALoopIsNoNest(t *testing.T) {
	const n = 170
	for _, c := range []struct {
		reason string
		change func(*target.Target)
		beside func(x, scalars *braid.Array[int]) braid.Op
	}{
		{reason: "more than 100 indices on average", change: func(gpu *target.Target) { gpu.Nests.MaxMeanIndices = 100 }},
		{reason: "forwards and backwards in turn", change: func(gpu *target.Target) { gpu.Multiprocessors = 2 }},
		{reason: "it holds byThreads", beside: func(x, _ *braid.Array[int]) braid.Op { return byThreadsOp(braid.Blocks(1).Threads(4), x) }},
		{reason: "each block can keep a copy of", beside: func(_, scalars *braid.Array[int]) braid.Op { return braid.Fill(scalars, 1) }},
		{reason: "its many small passes", beside: func(x, _ *braid.Array[int]) braid.Op {
			return braid.Repeat(70, mirrorOp(braid.Span(0, 9), x.View(braid.Span(0, 9)), x.View(braid.Span(9, 18))))
		}},
		{reason: "has more than 32 cases", beside: func(x, scalars *braid.Array[int]) braid.Op {
			return braid.Switch(x.View(braid.Span(0, 1)), slices.Repeat([]braid.Op{braid.Fill(x, 2)}, 33)...)
		}},
	} {
		t.Run(c.reason, func(t *testing.T) {
			if c.change == nil {
				c.change = func(*target.Target) {}
			}
			explanation := matchesCPU(t, simulated(t, c.change), func(dev *braid.Device) (braid.Op, []*braid.Array[int]) {
				x, y, scalars := counting(t, dev, n), counting(t, dev, n), Zeros[int](t, dev, 2)
				passes, again := scalars.View(braid.Span(0, 1)), Zeros[bool](t, dev)
				var beside braid.Op
				if c.beside != nil {
					beside = c.beside(x, scalars)
				}
				inner := braid.DoWhile(again, mirrorOp(x.Range(), x, y), mirrorOp(x.Range(), y, x), tickOp(passes, 2, again))
				return braid.DoWhile(Zeros[bool](t, dev), beside, inner), []*braid.Array[int]{x, y, scalars}
			})
			says(t, explanation, c.reason, "no the nest at", "persistent: the loop at")
		})
	}
}
