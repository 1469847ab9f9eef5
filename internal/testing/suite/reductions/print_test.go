package reductions

import (
	"fmt"
	"strings"
	"testing"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/kernel"
)

//braid:kernel
func enqueue(i kernel.Index, queue []int, tail *int) { queue[kernel.AtomicAdd(tail, 1)] = i }

func TestAKernelPrintsWithoutTheTasksAroundIt(t *testing.T) {
	x, queue, tail := braid.Temp[float32](4), braid.Temp[int](8), braid.Temp[int]()
	for _, c := range []struct {
		op   braid.Op
		want string
	}{
		{lowestOp(x.Range(), x, x), "kernel lowest over [0:4]"},
		{enqueueOp(braid.Prefix(queue.Range(), tail), queue, tail).Named("grow"), `op "grow": kernel enqueue over [Prefix(0:8)]`},
	} {
		if got := fmt.Sprint(c.op); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func TestMessagesNameTheTasksAroundAKeyedKernel(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		x := Zeros[float32](t, dev, 4)
		mins := Zeros[float32](t, dev, 2)
		op := lowestOp(x.Range(), x, mins)
		text := Explain(t, dev, op, invertOp(braid.Span(0, 1), mins, mins))
		if Optimising() && (!strings.Contains(text, "to store its results by key") || strings.Contains(text, "one range")) {
			t.Errorf("the explanation is:\n%s", text)
		}

		g := braid.NewGraph(dev)
		g.Add(op)
		g.Add(op)
		Fails(t, g.Check(), braid.ErrInvalid, `the array "totals of mins"`)
	})
}
