package flow_test

//go:generate go tool braid gen

import (
	"context"
	"errors"
	"sync"
	"testing"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/kernel"
)

//braid:kernel
func add(i kernel.Index, dst, src []int) { dst[i] += src[i] }

//braid:kernel
func double(i kernel.Index, dst, src []int) { dst[i] = 2 * src[i] }

//braid:kernel
func number(i, j kernel.Index, a kernel.Mat[int], from int) {
	if i == j {
		a.Set(i, j, from)
	} else {
		a.Set(i, j, from+i*a.Cols()+j)
	}
}

//braid:kernel
func markDiagonal(i, j kernel.Index, a kernel.Mat[int]) {
	if i == j {
		a.Set(i, j, -1)
	}
}

//braid:kernel
func sum(i, j kernel.Index, a kernel.Mat[int], total *kernel.Sum[int]) { total.Add(a.At(i, j)) }

//braid:kernel
func bump(x *int) { *x++ }

//braid:kernel
func poke(x []int, at int) { x[at] = 1 }

func tile(a *braid.Array[int], top, bottom, left, right int) *braid.Array[int] {
	return a.View(braid.Box(braid.Span(top, bottom), braid.Span(left, right)))
}

func cell(a *braid.Array[int], i int) *braid.Array[int] { return a.View(braid.Span(i, i+1)) }

// A latch holds host functions until it is opened or their work is cancelled.
type latch struct {
	opened chan struct{}
	open   func()
}

func newLatch() latch {
	opened := make(chan struct{})
	return latch{opened, sync.OnceFunc(func() { close(opened) })}
}

func (l latch) wait(ctx context.Context) error {
	select {
	case <-l.opened:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (l latch) hold(ctx context.Context, _ []int) error { return l.wait(ctx) }

// into returns a function for Read that appends the elements to a slice.
func into(all *[]int) func(context.Context, []int) error {
	return func(_ context.Context, elements []int) error {
		*all = append(*all, elements...)
		return nil
	}
}

func increment(_ context.Context, elements []int) error {
	for i := range elements {
		elements[i]++
	}
	return nil
}

func isFault(t *testing.T, err error) {
	t.Helper()
	if _, ok := errors.AsType[*braid.Fault](err); !ok {
		t.Fatalf("got error %v, want a fault", err)
	}
}

func memory(t *testing.T, dev *braid.Device) braid.MemoryStats {
	t.Helper()
	stats, err := dev.MemoryStats()
	OK(t, err)
	return stats
}
