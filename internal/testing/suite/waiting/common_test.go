package waiting

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/flow"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/kernel"
)

//braid:kernel
func add(i kernel.Index, x []int, by int) { x[i] += by }

//braid:kernel
func addCells(i, j kernel.Index, x kernel.Mat[int], by int) { x.Set(i, j, x.At(i, j)+by) }

//braid:kernel
func sum(i kernel.Index, x []int, total *kernel.Sum[int]) { total.Add(x[i]) }

//braid:kernel
func blur(i kernel.Index, dst, src []int) { dst[i] = src[i-1] + src[i+1] }

//braid:kernel
func poke(x []int, at int) { x[at] = 1 }

//braid:kernel
func pokeNext(x []int, at *int) {
	x[*at] = 1
	*at++
}

//braid:kernel
func isLowered(flag *int64, more *bool) { *more = kernel.AtomicLoad(flag) == 0 }

//braid:kernel
func raise(flag *int64) { kernel.AtomicSwap(flag, 1) }

//braid:kernel
func setAfter(x []int, at, v, steps int) {
	state := uint32(v) | 1
	for range steps {
		state ^= state << 13
		state ^= state >> 17
		state ^= state << 5
	}
	if state != 0 {
		x[at] = v
	}
}

// slowSet returns an op that takes tens of milliseconds and then sets x[at]. It has been compiled already.
func slowSet(t *testing.T, dev *braid.Device, x *braid.Array[int], at, v int) braid.Op {
	t.Helper()
	steps := 20_000_000
	if IsGPU(dev) {
		steps = 5_000_000
	}
	OK(t, Run(t, dev, setAfterOp(Zeros[int](t, dev, x.Len()), 0, v, 1)))
	return setAfterOp(x, at, v, steps)
}

// everywhere runs a test on each device that shows order, with the optimiser on and off.
func everywhere(t *testing.T, test func(*testing.T, *braid.Device)) {
	t.Helper()
	OnAndOff(t, func(t *testing.T) { Ordering(t, test) })
}

func timeout(t *testing.T, d time.Duration) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), d)
	t.Cleanup(cancel)
	return ctx
}

// blocked returns a host op that waits until open is called or its work is cancelled, and a channel that is closed once it runs.
func blocked() (op braid.Op, running <-chan struct{}, open func()) {
	started, opened := make(chan struct{}), make(chan struct{})
	return braid.Host(func(ctx context.Context) error {
		close(started)
		select {
		case <-opened:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}), started, sync.OnceFunc(func() { close(opened) })
}

func faulting(t *testing.T, dev *braid.Device) braid.Op { return pokeOp(Zeros[int](t, dev, 1), 1) }

func wantFault(t *testing.T, err error) braid.Fault {
	t.Helper()
	fault, ok := errors.AsType[*braid.Fault](err)
	if !ok {
		t.Fatalf("got error %v, want a fault", err)
	}
	return *fault
}

func repeated(v, n int) []int { return slices.Repeat([]int{v}, n) }

// inNewFlow returns the elements of an array as a new flow sees them.
func inNewFlow(ctx context.Context, dev *braid.Device, x *braid.Array[int]) ([]int, error) {
	f := flow.New(dev)
	elements, _ := flow.Get(ctx, f, x) // Finish returns any error again
	return elements, f.Finish(ctx)
}
