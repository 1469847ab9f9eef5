package atomics

// These tests show that nothing between a kernel's source and a GPU undoes the order that sync/atomic gives.

import (
	"strings"
	"sync/atomic"
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/internal/compile/interp/grid"
	"github.com/braid-gpu/braid/internal/target"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/kernel"
)

//braid:kernel
func depositRelaxed(i kernel.Index, a *account) {
	for !kernel.AtomicCompareAndSwap(&a.lock, 0, 1) {
	}
	a.count++
	kernel.AtomicSwap(&a.lock, 0)
}

func TestTheSimulatedGPUFindsThatARelaxedLockOrdersNothing(t *testing.T) {
	dev := Limited(t, func(*target.Target) {})
	Fails(t, Run(t, dev, depositRelaxedOp(braid.Span(0, 2), Zeros[account](t, dev))), grid.ErrRace)
}

// The two sides of an exchange. The second only reads the message, both before it is written and afterwards.

//braid:kernel
func answer(step *atomic.Int32, message *[4]int32) {
	for step.Load() != 1 {
	}
	*message = [4]int32{1, 2, 3, 4}
	step.Store(2)
}

//braid:kernel
func ask(step *atomic.Int32, message *[4]int32, pick int, out []int32) {
	before := *message
	step.Store(1)
	for step.Load() != 2 {
	}
	out[0] = before[pick]
	out[1] = before[1]
	out[2] = message[pick]
	out[3] = message[1]
}

func TestALaunchSeesWhatAnotherPublishesWhileItRuns(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		if IsGPU(dev) {
			t.Skip("a GPU does not promise to run two launches at once")
		}
		step, message, out := Zeros[atomic.Int32](t, dev), Zeros[[4]int32](t, dev), Zeros[int32](t, dev, 4)
		asking, answering := dev.NewStream(), dev.NewStream()
		asking.Do(askOp(step, message, 2, out))
		answering.Do(answerOp(step, message))
		OK(t, asking.Sync(Context(t)))
		OK(t, answering.Sync(Context(t)))
		Holds(t, dev, out, 0, 0, 3, 2)
	})
}

//braid:kernel
func mirror(i kernel.Index, done *atomic.Int64, dst, src []int) {
	dst[i] = src[len(src)-1-i]
	done.Add(1)
}

func TestTheOptimiserLeavesKernelsWithSyncAtomicAlone(t *testing.T) {
	t.Setenv("BRAID_OPT", "1")
	dev := Limited(t, func(*target.Target) {})
	a, b := Zeros[int](t, dev, 200), Zeros[int](t, dev, 200)
	done := Zeros[atomic.Int64](t, dev)
	text := Explain(t, dev, braid.Repeat(1000, mirrorOp(a.Range(), done, b, a), doubleOp(b.Range(), b), braid.Copy(a, b)))
	for _, want := range []string{"never fused, as it uses sync/atomic", "a kernel uses sync/atomic, through which", "launches its kernels one by one"} {
		if !strings.Contains(text, want) {
			t.Errorf("Explain does not say %q:\n%s", want, text)
		}
	}
}
