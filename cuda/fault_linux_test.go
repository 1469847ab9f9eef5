//go:build !nocuda

package cuda_test

import (
	"errors"
	"testing"
	"unsafe"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/cuda"
	"github.com/braid-gpu/braid/flow"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
)

// ways has each way to run ops in order.
var ways = map[string]func(t *testing.T, dev *braid.Device, first, second braid.Op) error{
	"stream": func(t *testing.T, dev *braid.Device, first, second braid.Op) error {
		s := dev.NewStream()
		s.Do(first)
		s.Do(second)
		return s.Sync(Context(t))
	},
	"flow": func(t *testing.T, dev *braid.Device, first, second braid.Op) error {
		f := flow.New(dev)
		f.Do(first)
		f.Do(second)
		return f.Finish(Context(t))
	},
	"graph": func(t *testing.T, dev *braid.Device, first, second braid.Op) error {
		return Launch(t, dev, Instantiate(t, GraphOf(dev, first, second)), 1)
	},
	"graph after a stream's op": func(t *testing.T, dev *braid.Device, first, second braid.Op) error {
		e, s := Instantiate(t, GraphOf(dev, second)), dev.NewStream()
		s.Do(first)
		e.Launch(s)
		return s.Sync(Context(t))
	},
	"changed graph": func(t *testing.T, dev *braid.Device, first, second braid.Op) error {
		g, other := braid.NewGraph(dev), Zeros[int32](t, dev, 1)
		node := g.Add(tripleOp(other.Range(), other))
		node.Then(second)
		e := Instantiate(t, g)
		OK(t, e.Set(node, first))
		return Launch(t, dev, e, 1)
	},
	"branch": func(t *testing.T, dev *braid.Device, first, second braid.Op) error {
		return Run(t, dev, braid.If(Array(t, dev, []bool{true}), braid.Seq(first, second), braid.Op{}))
	},
	"loop": func(t *testing.T, dev *braid.Device, first, second braid.Op) error {
		return Run(t, dev, braid.DoWhile(Zeros[bool](t, dev), first, second))
	},
	"after a loop": func(t *testing.T, dev *braid.Device, first, second braid.Op) error {
		return Launch(t, dev, Instantiate(t, GraphOf(dev, braid.Repeat(20, first), second)), 1)
	},
}

func TestForeignWorkDoesNotRunAfterAFault(t *testing.T) {
	// Each leaves x in y, which starts as zeros.
	for kind, foreign := range map[string]func(t *testing.T, dev *braid.Device, x, y vector) braid.Op{
		"call": func(_ *testing.T, _ *braid.Device, x, y vector) braid.Op { return assign(x, y) },
		"kernel": func(t *testing.T, dev *braid.Device, x, y vector) braid.Op {
			return axpy(find(t, load(t, dev, ptx), "axpy"), 1, x, y)
		},
	} {
		for way, run := range ways {
			t.Run(kind+" in a "+way, func(t *testing.T) {
				OnAndOff(t, func(t *testing.T) {
					GPU(t, func(t *testing.T, dev *braid.Device) {
						x, y, at := Array(t, dev, []int32{1, 2}), Zeros[int32](t, dev, 2), Array(t, dev, []int{2})
						first, second := stampOp(braid.Span(0, 1), x, at), foreign(t, dev, x, y)
						err := run(t, dev, first, second)
						if _, ok := errors.AsType[*braid.Fault](err); !ok {
							t.Fatalf("got error %v, want a fault", err)
						}
						Holds(t, dev, y, 0, 0)

						OK(t, Run(t, dev, braid.Fill(at, 1)))
						OK(t, run(t, dev, first, second))
						Holds(t, dev, y, 1, 7)
					})
				})
			})
		}
	}
}

func TestACallInAGraphCanCopyOrdinaryMemoryAfterAKernelThatMayFault(t *testing.T) {
	GPU(t, func(t *testing.T, dev *braid.Device) {
		x, host := Array(t, dev, []int32{1, 2}), new([2]int32)
		fetch := cuda.Call("fetch", func(s cuda.Stream, p []cuda.Pointer) error {
			return library("cuMemcpyDtoHAsync_v2", uintptr(unsafe.Pointer(host)), uintptr(p[0]), 8, uintptr(s))
		}, cuda.Reads(x))
		OK(t, Launch(t, dev, Instantiate(t, GraphOf(dev, stampOp(braid.Span(0, 1), x, Zeros[int](t, dev)), fetch)), 1))
		Equal(t, host[:], []int32{7, 2})
	})
}
