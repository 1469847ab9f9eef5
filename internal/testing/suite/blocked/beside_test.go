package blocked

// This file runs blocked loops beside other work that shares their arrays, but races on no element.

import (
	"strings"
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/internal/backend/cpu/simt"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
)

// sideBySide returns ops as nodes of a graph that no edge orders.
func sideBySide(a *Arrays, ops ...braid.Op) braid.Op {
	g := braid.NewGraph(a.Device)
	for _, op := range ops {
		g.Add(op)
	}
	return braid.Child(g)
}

func TestOtherWorkWritesWhatALoopLeavesAlone(t *testing.T) {
	if simt.DetectsRaces {
		t.Skip("a tile loads cells that it has no use for, and the detector would see the simulated GPU do that")
	}
	const side, passes = 24, 30
	eachGPU(t, func(t *testing.T, dev *braid.Device) {
		t.Run("a corner, and the border of the second grid", func(t *testing.T) {
			agrees(t, dev, func(a *Arrays) braid.Op {
				grid, next := mixed[int](a, side, side), mixed[int](a, side, side)
				return sideBySide(a,
					braid.Repeat(passes, sweeps(grid, next)),
					braid.Repeat(passes, bumpOp(at(0, 0), grid), bumpOp(at(5, 0), next)))
			})
		})
		t.Run("a cell that a mask closes", func(t *testing.T) {
			agrees(t, dev, func(a *Arrays) braid.Op {
				grid, shown := mixed[int](a, side, side), mixed[int](a, side, side)
				isOpen := Filled(a, func(i int) bool { return i != 7*side+9 }, side, side)
				return sideBySide(a,
					braid.Repeat(passes, sweeps(grid, braid.Temp[int](side, side)), maskedOp(grid.Range().Inner(1), shown, grid, isOpen)),
					braid.Repeat(passes, bumpOp(at(7, 9), shown)))
			})
		})
	})
}

// A sweep that is discarded may write a cell that the loop as written never does, and that other work may therefore be reading.
func TestDiscardedSweepsStayOutOfTheUsersArray(t *testing.T) {
	eachGPU(t, func(t *testing.T, dev *braid.Device) {
		explanation := Explain(t, dev, styles["stores that depend on data"](&Arrays{T: t, Device: dev}, 20, 20))
		if got := strings.Count(explanation, "two temporaries"); got != 1 {
			t.Errorf("%d arrays have two stand-ins in:\n%s", got, explanation)
		}

		explanation = agrees(t, dev, func(a *Arrays) braid.Op {
			grid, next, again := mixed[int](a, 20, 20), braid.Temp[int](20, 20), scalar(a, false)
			return braid.DoWhile(again,
				addViewsOp(grid.Range(), next, grid, grid),
				raiseOp(grid.Range().Inner(1), grid, next),
				countToOp(scalar(a, 0), again, 10))
		})
		if strings.Contains(explanation, "two temporaries") || !strings.Contains(explanation, "lives in registers") {
			t.Errorf("the Temp should serve as one of the two stand-ins in:\n%s", explanation)
		}
	})
}
