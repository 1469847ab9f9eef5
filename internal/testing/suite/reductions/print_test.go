package reductions

import (
	"fmt"
	"testing"

	"github.com/braid-gpu/braid"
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
