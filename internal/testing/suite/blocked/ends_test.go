package blocked

// This file ends loops on every sweep of a pass, and in every way.

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
)

// mostSweeps is a bound on a pass that lets short loops take several.
const mostSweeps = 3

func TestALoopEndsOnAnySweep(t *testing.T) {
	const rows, cols = 21, 30
	eachGPU(t, func(t *testing.T, dev *braid.Device) {
		BlockingOf(t, dev).MaxSweeps = mostSweeps
		for last := 1; last <= 3*mostSweeps+1; last++ {
			t.Run(fmt.Sprint("by a counter, after ", last), func(t *testing.T) {
				agrees(t, dev, func(a *Arrays) braid.Op {
					again := scalar(a, true) // so the second launch runs no sweep
					return braid.While(again, sweeps(mixed[int](a, rows, cols), mixed[int](a, rows, cols)), countToOp(scalar(a, 0), again, last))
				})
			})
			t.Run(fmt.Sprint("by a reduction, after ", last), func(t *testing.T) {
				agrees(t, dev, func(a *Arrays) braid.Op {
					front := 17*cols + cols - last
					grid := Filled(a, func(i int) int { return 1 - min(max(i-front, front-i), 1) }, rows, cols)
					next, moved := mixed[int](a, rows, cols), scalar(a, false)
					cells := braid.Box(braid.Span(0, rows), braid.Span(1, cols))
					return braid.DoWhile(moved,
						creepOp(cells, next, grid, moved, scalar(a, false)),
						braid.Copy(grid.View(cells), next.View(cells)),
						countToOp(scalar(a, 0), scalar(a, false), 5))
				})
			})
		}
		for count := 8; count <= 8+2*mostSweeps; count++ {
			t.Run(fmt.Sprint("by its count of ", count), func(t *testing.T) {
				agrees(t, dev, func(a *Arrays) braid.Op {
					return braid.Repeat(count, sweeps(mixed[int](a, rows, cols), mixed[int](a, rows, cols)))
				})
			})
		}
	})
}

func TestAnEndlessLoopCanBeCancelled(t *testing.T) {
	eachGPU(t, func(t *testing.T, dev *braid.Device) {
		a := &Arrays{T: t, Device: dev}
		grid, again := mixed[int](a, 20, 20), scalar(a, true)
		before := Get(t, dev, grid)
		endless := braid.While(again, sweeps(grid, mixed[int](a, 20, 20)), countToOp(scalar(a, 0), again, 1<<62))
		if explanation := Explain(t, dev, endless); !isBlocked(explanation) {
			t.Fatal(explanation)
		}

		ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
		defer cancel()
		s := dev.NewStream()
		s.Do(endless)
		Fails(t, s.Sync(ctx), context.DeadlineExceeded)
		topRow := braid.Box(braid.Span(0, 1), braid.Span(0, 20))
		Equal(t, Get(t, dev, grid.View(topRow)), before[:20])
	})
}

func TestALoopAfterAFaultChangesNothing(t *testing.T) {
	eachGPU(t, func(t *testing.T, dev *braid.Device) {
		a := &Arrays{T: t, Device: dev}
		grid, next, done, again := mixed[int](a, 40, 40), mixed[int](a, 40, 40), scalar(a, 0), scalar(a, false)
		before := Get(t, dev, grid)
		g := braid.NewGraph(dev)
		faults := g.Add(gatherOp(grid.Range().Inner(1), mixed[int](a, 40, 40), grid))
		g.Add(braid.DoWhile(again, sweeps(grid, next), countToOp(done, again, 20)), faults)
		if err := Launch(t, dev, Instantiate(t, g), 1); !errors.As(err, new(*braid.Fault)) {
			t.Errorf("got %v, want a fault", err)
		}
		Equal(t, Get(t, dev, grid), before)
		Holds(t, dev, done, 0)
	})
}

func TestSetChangesTheCountAndTheArrays(t *testing.T) {
	eachGPU(t, func(t *testing.T, dev *braid.Device) {
		a := &Arrays{T: t, Device: dev}
		loop := func(count, side int) (op braid.Op, check func()) {
			grid, next := mixed[int](a, side, side), mixed[int](a, side, side)
			want, wantNext := Array(t, dev, Get(t, dev, grid), side, side), Array(t, dev, Get(t, dev, next), side, side)
			for range count {
				OK(t, Run(t, dev, sweeps(want, wantNext)))
			}
			return braid.Repeat(count, sweeps(grid, next)), func() {
				Equal(t, Get(t, dev, grid), Get(t, dev, want))
				Equal(t, Get(t, dev, next), Get(t, dev, wantNext))
			}
		}
		first, checkFirst := loop(9, 30)
		g := braid.NewGraph(dev)
		node := g.Add(first)
		exec := Instantiate(t, g)
		OK(t, Launch(t, dev, exec, 1))
		for _, side := range []int{30, 31, 12} {
			other, checkOther := loop(side/3+5, side)
			OK(t, exec.Set(node, other))
			OK(t, Launch(t, dev, exec, 1))
			checkOther()
		}
		checkFirst()
	})
}
