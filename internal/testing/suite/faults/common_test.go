package faults

import (
	"errors"
	"testing"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/kernel"
)

// gather faults where from is out of range.
//
//braid:kernel
func gather(i kernel.Index, y, x, from []int) { y[i] = x[from[i]] }

//braid:kernel
func count(n *int) { *n++ }

// faulting returns an op that writes y, and faults at its last index.
func faulting(t *testing.T, dev *braid.Device, y *braid.Array[int]) braid.Op {
	t.Helper()
	from := make([]int, y.Len())
	from[len(from)-1] = -1
	return gatherOp(y.Range(), y, Zeros[int](t, dev, 1), Array(t, dev, from))
}

func faultOf(t *testing.T, err error) *braid.Fault {
	t.Helper()
	fault, ok := errors.AsType[*braid.Fault](err)
	if !ok {
		t.Fatalf("got error %v, want a fault", err)
	}
	return fault
}

func wantFault(t *testing.T, err error) {
	t.Helper()
	_ = faultOf(t, err)
}

// everywhere runs test on every device and stand-in, with the optimiser on and off.
func everywhere(t *testing.T, test func(*testing.T, *braid.Device)) {
	t.Helper()
	OnAndOff(t, func(t *testing.T) { All(t, test) })
}

// sizes returns lengths that take one block of threads, several, and so many that a reduction's blocks loop.
func sizes(dev *braid.Device) []int {
	if IsGPU(dev) {
		return []int{5, 5000, 1<<22 + 3}
	}
	return []int{5}
}
