package suite

import (
	"context"
	"errors"
	"sync"
	"testing"
	"time"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/kernel"
)

// This file holds the kernels and helpers that several test files use.

//braid:kernel
func bump(x *int, by int) { *x += by }

//braid:kernel
func less(x *int, limit int, result *bool) { *result = *x < limit }

//braid:kernel
func addInto(total, x *int) { *total += *x }

// digit appends a decimal digit, so that the result shows the order of calls.
//
//braid:kernel
func digit(x *int, d int) { *x = *x*10 + d }

//braid:kernel
func scale(i kernel.Index, dst, src []int, by int) { dst[i] = src[i] * by }

//braid:kernel
func sumIndices(i kernel.Index, times int, total *kernel.Sum[int]) { total.Add(i * times) }

//braid:kernel
func poke(x []int, at int) { x[at] = 1 }

// slowSet takes some milliseconds on any device before it writes.
//
//braid:kernel
func slowSet(x *int, v int) {
	state := uint32(v) | 1
	for range 200_000 {
		state ^= state << 13
		state ^= state >> 17
		state ^= state << 5
	}
	if state != 0 {
		*x = v
	}
}

// faulting returns an op that faults.
func faulting(t *testing.T, dev *braid.Device) braid.Op { return pokeOp(Zeros[int](t, dev, 1), 1) }

func wantFault(t *testing.T, err error) braid.Fault {
	t.Helper()
	fault, ok := errors.AsType[*braid.Fault](err)
	if !ok {
		t.Fatalf("got error %v, want a fault", err)
	}
	return *fault
}

// endless returns a loop that never ends by itself, and a function that waits until it is running.
func endless(t *testing.T, dev *braid.Device) (loop braid.Op, running func()) {
	passes := Zeros[int](t, dev)
	yes := Array(t, dev, []bool{true})
	return braid.If(yes, braid.Repeat(2, braid.While(yes, bumpOp(passes, 1))), braid.Op{}), func() {
		t.Helper()
		if !IsGPU(dev) { // looking at the counter would be a data race
			time.Sleep(10 * time.Millisecond)
			return
		}
		Eventually(t, "the loop to start", func() bool { return Get(t, dev, passes)[0] > 0 })
	}
}

// blocked returns a host op that waits until open is called or its work is cancelled.
func blocked() (op braid.Op, open func()) {
	opened := make(chan struct{})
	return braid.Host(func(ctx context.Context) error {
		select {
		case <-opened:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}), sync.OnceFunc(func() { close(opened) })
}

func do(f func()) braid.Op {
	return braid.Host(func(context.Context) error { f(); return nil })
}

func cancelled() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	return ctx
}

// inParallel runs f on n goroutines and returns their errors.
func inParallel(n int, f func(i int) error) error {
	var all sync.WaitGroup
	failures := make([]error, n)
	for i := range n {
		all.Go(func() { failures[i] = f(i) })
	}
	all.Wait()
	return errors.Join(failures...)
}

func liveBytes(t *testing.T, dev *braid.Device) int64 {
	t.Helper()
	stats, err := dev.MemoryStats()
	OK(t, err)
	return stats.Live
}

// quick returns a number of repetitions, or a tenth of it in a short run.
func quick(n int) int {
	if testing.Short() {
		return n / 10
	}
	return n
}
