package atomics

import (
	"errors"
	"math"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/kernel"
)

// faultsAt checks that err is a fault of the index, or the thread, whose first number is given.
func faultsAt(t *testing.T, err error, index int) {
	t.Helper()
	fault, ok := errors.AsType[*braid.Fault](err)
	if !ok || fault.Index[0] != index {
		t.Fatalf("got error %v, want a fault at index %d", err, index)
	}
}

//braid:kernel
func divideUnderLock(i kernel.Index, totals []guarded, divisors []int) {
	total := &totals[i%len(totals)]
	total.lock()
	total.sum += 6 / divisors[i]
	total.unlock()
}

func TestAFaultUnderALockEndsTheLaunch(t *testing.T) {
	const n, culprit = 6000, 70
	Each(t, func(t *testing.T, dev *braid.Device) {
		totals := Zeros[guarded](t, dev, 2)
		divisors := Array(t, dev, Sequence(n, func(i int) int { return int(oneIf(i != culprit)) }))
		faultsAt(t, Run(t, dev, divideUnderLockOp(divisors.Range(), totals, divisors)), culprit)

		// Nothing of that launch is left to take the lock once it is free again.
		OK(t, Run(t, dev, braid.Upload(totals, make([]guarded, 2)), braid.Fill(divisors, 3), divideUnderLockOp(braid.Span(0, 100), totals, divisors)))
		got := Get(t, dev, totals)
		Equal(t, []int{got[0].sum, got[1].sum}, []int{100, 100})
	})
}

//braid:kernel
func shiftUnderLock(i kernel.Index, total *guarded, dst, src []int) {
	total.lock()
	dst[i] = src[i-1]
	total.unlock()
}

func TestAFaultUnderALockNamesItsArgument(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		dst, src := Zeros[int](t, dev, 4), Zeros[int](t, dev, 4)
		err := Run(t, dev, shiftUnderLockOp(dst.Range(), Zeros[guarded](t, dev), dst, src))
		if fault, ok := errors.AsType[*braid.Fault](err); !ok || fault.Argument != "src" {
			t.Fatalf("got error %v, want a fault in argument src", err)
		}
	})
}

//braid:kernel
func panicInBlock(t kernel.Thread, count *kernel.Sum[int], block *kernel.Shared[guarded]) {
	block.Data.lock()
	if t.Global().X == 45 {
		panic("under the lock")
	}
	block.Data.unlock()
	t.Barrier()
	count.Add(1)
}

func TestAFaultUnderALockInSharedMemoryEndsTheLaunch(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		faultsAt(t, Run(t, dev, panicInBlockOp(braid.Blocks(2).Threads(40), Zeros[int](t, dev))), 45)
	})
}

//braid:kernel
func raiseFlag(flag *atomic.Bool, x []int) {
	x[1] = 1
	flag.Store(true)
}

//braid:kernel
func awaitFlag(i kernel.Index, flag *atomic.Bool) {
	for !flag.Load() {
	}
}

func TestNothingWaitsForAKernelThatHasFailed(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		flag := Zeros[atomic.Bool](t, dev)
		err := Run(t, dev, raiseFlagOp(flag, Zeros[int](t, dev, 1)), awaitFlagOp(braid.Span(0, 100), flag))
		if _, isFault := errors.AsType[*braid.Fault](err); !isFault {
			t.Fatalf("got error %v, want a fault", err)
		}
	})
}

// countInTurn has the indices take turns by relaxed atomics, with which a loop can be persistent.
//
//braid:kernel
func countInTurn(i kernel.Index, next, serving *int32, limit int32) {
	ticket := kernel.AtomicAdd(next, 1)
	for kernel.AtomicLoad(serving) != ticket {
	}
	if ticket == limit {
		panic("too many")
	}
	kernel.AtomicAdd(serving, 1)
}

func TestARelaxedSpinOnAGPUEndsAfterAFault(t *testing.T) {
	const n, faultingPass = 100, 3
	OnAndOff(t, func(t *testing.T) {
		Each(t, func(t *testing.T, dev *braid.Device) {
			if !RunsIR(dev) {
				t.Skip("the CPU looks after only those kernels that wait with sync/atomic")
			}
			next, serving := Zeros[int32](t, dev), Zeros[int32](t, dev)
			loop := braid.Repeat(1000, countInTurnOp(braid.Span(0, n), next, serving, (faultingPass-1)*n+10))
			err := Launch(t, dev, Instantiate(t, GraphOf(dev, loop)), 1)
			if fault, ok := errors.AsType[*braid.Fault](err); !ok || fault.Pass != faultingPass {
				t.Fatalf("got error %v, want a fault in pass %d", err, faultingPass)
			}
			OK(t, Run(t, dev, braid.Fill(next, 0), braid.Fill(serving, 0), countInTurnOp(braid.Span(0, n), next, serving, -1)))
			Equal(t, slices.Concat(Get(t, dev, next), Get(t, dev, serving)), []int32{n, n})
		})
	})
}

//braid:kernel
func addThroughNil(count *atomic.Int32, isNil bool) {
	if isNil {
		count = nil
	}
	count.Add(1)
}

func TestAFaultWithinSyncAtomicHasTheLineOfTheCall(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		err := Run(t, dev, addThroughNilOp(Zeros[atomic.Int32](t, dev), true))
		if fault, ok := errors.AsType[*braid.Fault](err); !ok || fault.File != "fault_test.go" {
			t.Fatalf("got error %v, want a fault in this file", err)
		}
	})
}

//braid:kernel
func replace(x *float32, old, v float32) { kernel.AtomicCompareAndSwap(x, old, v) }

func TestTheCheckForNaNIgnoresASwapThatFails(t *testing.T) {
	t.Setenv("BRAID_CHECK", "nan")
	nan := float32(math.NaN())
	Each(t, func(t *testing.T, dev *braid.Device) {
		x := Zeros[float32](t, dev)
		OK(t, Run(t, dev, replaceOp(x, 1, nan)))
		err := Run(t, dev, replaceOp(x, 0, nan))
		if _, isFault := errors.AsType[*braid.Fault](err); !isFault {
			t.Fatalf("got error %v, want a fault", err)
		}
	})
}
