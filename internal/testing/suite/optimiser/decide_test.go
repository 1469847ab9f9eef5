package optimiser

// This file runs loops that are not persistent, and whose last kernel decides on the next pass.

import (
	"context"
	"errors"
	"testing"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
)

// A decidingBody is three kernels in a row. Each pass adds 2 to the four elements at the head of an
// array, and sums all of it. The first two kernels choose their own blocks, so no loop of it is persistent.
type decidingBody struct {
	op          braid.Op
	head, total *braid.Array[int]
}

// newDecidingBody returns a body whose array counts from 0 up to n-1.
func newDecidingBody(t *testing.T, dev *braid.Device, n int) decidingBody {
	x, total := counting(t, dev, n), Zeros[int](t, dev)
	head := x.View(braid.Span(0, 4))
	bump := bumpAllOp(braid.Blocks(1).Threads(4), head)
	return decidingBody{braid.Seq(bump, bump, sumOp(x.Range(), x, total)), head, total}
}

// compileDeciding compiles a loop, and checks that its last kernel decides if the device has such loops.
func compileDeciding(t *testing.T, dev *braid.Device, loop braid.Op) *braid.Exec {
	t.Helper()
	e := compile(t, dev, loop)
	if RunsIR(dev) && Features(t, dev).Conditionals {
		says(t, dev, e, "decides on the next pass")
	}
	return e
}

func TestALastKernelTestsTheConditionThatItWrote(t *testing.T) {
	always(t, func(t *testing.T, dev *braid.Device) {
		for _, size := range sizes(dev) {
			n := 2 * size // at the largest, each block of the sum has several tiles
			body, again := newDecidingBody(t, dev, n), Zeros[bool](t, dev)
			afterTenPasses := n*(n-1)/2 + 80
			e := compileDeciding(t, dev, braid.DoWhile(again, body.op, tickOp(body.total, afterTenPasses, again)))
			OK(t, Launch(t, dev, e, 1))
			Holds(t, dev, body.head, 20, 21, 22, 23)
			Holds(t, dev, body.total, afterTenPasses+1)
		}
	})
}

func TestALastKernelCountsThePassesOfAnInnerLoop(t *testing.T) {
	always(t, func(t *testing.T, dev *braid.Device) {
		body, rounds := newDecidingBody(t, dev, 4), Zeros[int](t, dev)
		e := compileDeciding(t, dev, braid.Repeat(3, braid.Repeat(50, body.op), countOp(rounds)))
		OK(t, Launch(t, dev, e, 2))
		Holds(t, dev, body.head, 600, 601, 602, 603)
		Holds(t, dev, body.total, 2406)
		Holds(t, dev, rounds, 6)
	})
}

func TestALastKernelEndsACancelledLoop(t *testing.T) {
	always(t, func(t *testing.T, dev *braid.Device) {
		body, yes := newDecidingBody(t, dev, 4), Array(t, dev, []bool{true})
		s := dev.NewStream()
		compileDeciding(t, dev, braid.While(yes, body.op)).Launch(s)
		if IsGPU(dev) { // elsewhere, looking at the total would be a data race
			Eventually(t, "the loop to start", func() bool { return Get(t, dev, body.total)[0] > 0 })
		}

		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		if err := s.Sync(ctx); !errors.Is(err, context.Canceled) {
			t.Fatalf("cancelling gives %v", err)
		}
		s.Do(braid.Fill(body.head, 7))
		OK(t, s.Sync(Context(t)))
		Holds(t, dev, body.head, 7, 7, 7, 7)
	})
}
