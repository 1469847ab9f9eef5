package rows

// This file tests kernels that take a thread.

import (
	"math"
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/kernel"
)

const isSplit = "loop between each two barriers"

//braid:kernel
func treeSum(t kernel.Thread, sums, x []float64, partial *kernel.Shared[[128]float64]) {
	size, rank := t.BlockSize(), t.Rank()
	threads := size.X * size.Y * size.Z
	partial.Data[rank] += x[t.Block().X*threads+rank]
	t.Barrier()
	for half := threads / 2; half > 0; half /= 2 {
		if rank < half {
			partial.Data[rank] += partial.Data[rank+half]
		}
		t.Barrier()
	}
	if rank == 0 {
		sums[t.Block().X] = partial.Data[0]
	}
}

func TestATreeOfSumsIsSplitAtItsBarriers(t *testing.T) {
	for _, threads := range [][]int{{1}, {128}, {16, 4}, {4, 2, 8}} {
		runsAs(t, func(s *scene) braid.Op {
			return treeSumOp(braid.Blocks(5).Threads(threads...), noise[float64](s, 5), noise[float64](s, 5*128))
		}, isSplit)
	}
}

func TestAFaultNamesItsThread(t *testing.T) {
	faultsWith(t, "index out of range [128]", func(s *scene) braid.Op {
		return treeSumOp(braid.Blocks(1).Threads(16, 4, 4), noise[float64](s, 1), noise[float64](s, 256))
	}, isSplit)
}

//braid:kernel
func dropOut(t kernel.Thread, out, rounds []int, last *kernel.Shared[[64]int]) {
	var history [4]int
	for round := range math.MaxInt {
		if round == rounds[t.Global().X] {
			out[t.Global().X] = history[0] + 10*history[1] + 100*history[2] + 1000*history[3]
			return
		}
		last.Data[t.Rank()] = round
		t.Barrier()
		history[round&3] += last.Data[t.Rank()^1]
		t.Barrier()
	}
}

// The loop must end with its last thread, and each keeps an array across its barriers.
func TestThreadsReturnOneAfterAnother(t *testing.T) {
	runsAs(t, func(s *scene) braid.Op {
		return dropOutOp(braid.Blocks(3).Threads(64), noise[int](s, 192), noise[int](s, 192))
	}, isSplit)
}

//braid:kernel
func countDown(t kernel.Thread, x []int, busy *kernel.Shared[int32]) {
	for {
		if x[t.Global().X] > 0 {
			x[t.Global().X] -= 3
			kernel.AtomicAdd(&busy.Data, 1)
		}
		t.Barrier()
		if busy.Data == 0 {
			break
		}
		t.Barrier()
		if t.Rank() == 0 {
			busy.Data = 0
		}
		t.Barrier()
	}
}

func TestSharedMemorySteersALoop(t *testing.T) {
	runsAs(t, func(s *scene) braid.Op { return countDownOp(braid.Blocks(3).Threads(40), noise[int](s, 120)) }, isSplit)
}

//braid:kernel
func unevenBarriers(t kernel.Thread, x []int) {
	for range t.Rank() % 3 {
		x[t.Global().X]++
		t.Barrier()
	}
	x[t.Global().X] *= 2
}

func TestThreadsThatMeetAtDifferentBarriersTakeTurns(t *testing.T) {
	runsAs(t, func(s *scene) braid.Op { return unevenBarriersOp(braid.Blocks(2).Threads(10), noise[int](s, 20)) }, "function: unevenBarriers")
}

//braid:kernel
func refuse(t kernel.Thread, x []int) {
	x[t.Global().X]++
	t.Barrier()
	if x[t.Global().X] == 19 {
		panic("nineteen")
	}
}

func TestAThreadPanics(t *testing.T) {
	faultsWith(t, "nineteen", func(s *scene) braid.Op { return refuseOp(braid.Blocks(1).Threads(30), noise[int](s, 30)) }, isSplit)
}

//braid:kernel
func loadUnderLock(t kernel.Thread, lock, total, rounds []int32) {
	for !kernel.AtomicCompareAndSwap(&lock[0], 0, 1) {
	}
	n := rounds[0] // which the whole block needs for its loop
	kernel.AtomicSwap(&total[0], kernel.AtomicLoad(&total[0])+n)
	kernel.AtomicSwap(&lock[0], 0)
	for range n {
		t.Barrier()
	}
}

func TestNoThreadIsStoppedWhileItHoldsALock(t *testing.T) {
	runsAs(t, func(s *scene) braid.Op {
		return loadUnderLockOp(braid.Blocks(2).Threads(16), unlocked(s), noise[int32](s, 1), noise[int32](s, 1))
	}, "function: loadUnderLock")
}
