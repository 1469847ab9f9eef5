package warps

// These tests shuffle from a lane that has left the kernel by way of some work of its own.

//go:generate go tool braid gen

import (
	"errors"
	"testing"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/kernel"
)

const (
	leavingLane = 3
	loopLength  = 40 // too long to unroll
)

//braid:kernel
func loopAndReturn(t kernel.Thread, out, log []int) {
	if t.Rank() == leavingLane {
		for i := range loopLength {
			log[i] = i
		}
		return
	}
	for pass := range loopLength {
		out[t.Rank()] = kernel.Shuffle(t, t.Rank()+pass, leavingLane) - pass
	}
}

//braid:kernel
func markAndPanic(t kernel.Thread, out []int) {
	if t.Rank() == leavingLane {
		out[t.Rank()] = -1
		panic("leaving")
	}
	out[t.Rank()] = kernel.Shuffle(t, t.Rank(), leavingLane)
}

func TestShuffleFromALaneThatReturnsAfterALoop(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		out := Zeros[int](t, dev, kernel.WarpSize)
		OK(t, Run(t, dev, loopAndReturnOp(braid.Blocks(1).Threads(kernel.WarpSize), out, Zeros[int](t, dev, loopLength))))
		want := Sequence(kernel.WarpSize, func(lane int) int { return lane })
		want[leavingLane] = 0
		Holds(t, dev, out, want...)
	})
}

func TestShuffleFromALaneThatPanicsAfterAStore(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		out := Zeros[int](t, dev, kernel.WarpSize)
		err := Run(t, dev, markAndPanicOp(braid.Blocks(1).Threads(kernel.WarpSize), out))
		if _, isFault := errors.AsType[*braid.Fault](err); !isFault {
			t.Errorf("got %v, want a fault", err)
		}
	})
}
