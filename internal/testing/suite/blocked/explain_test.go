package blocked

import (
	"strings"
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/internal/backend/dispatch"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/plan/optimise"
	"github.com/braid-gpu/braid/internal/run/core"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
)

func TestExplainSaysWhyALoopIsNotBlocked(t *testing.T) {
	const side = 30
	eachGPU(t, func(t *testing.T, dev *braid.Device) {
		a := &Arrays{T: t, Device: dev}
		grid, next := mixed[int](a, side, side).Named("grid"), mixed[int](a, side, side).Named("next")
		number, found := scalar(a, 0).Named("number"), scalar(a, false).Named("found")
		inner := grid.Range().Inner(1)
		row := func(i int) *braid.Array[int] { return grid.View(braid.Box(braid.Span(i, i+1), braid.Span(0, side))) }
		for reason, more := range map[string]braid.Op{
			"gather at * may fault at kernels_test.go":                 gatherOp(inner, next, grid),
			"reachFar at * uses grid * at kernels_test.go":             reachFarOp(inner, next, grid),
			"transpose at * uses grid at kernels_test.go":              transposeOp(inner, next, grid),
			"tally at * has an atomic operation":                       tallyOp(inner, grid, number),
			"iterate at * has a loop":                                  iterateOp(inner, grid),
			"flag at * one fixed element of found * kernel.Any":        flagOp(inner, grid, found),
			"probe at * runs once, and reads grid":                     probeOp(grid, number),
			"raiseBlindly at * may or may not write * Temp":            raiseBlindlyOp(inner, mixed[int](a, side, side), grid),
			"Copy at * uses grid 14 cells from its own":                braid.Copy(row(0), row(14)),
			"Copy at * reads grid to set a scalar":                     braid.Copy(number.Reshape(1, 1), grid.View(at(3, 3))),
			"only copies and fills use * views that overlap":           braid.Copy(grid.View(box(1, side, 0, side)), grid.View(box(0, side-1, 0, side))),
			"copyFlat at * does not cover a box of the cells of grid":  copyFlatOp(braid.Span(3, 100), grid.Reshape(-1), next.Reshape(-1)),
			"grid is a grid, and also holds * target of a reduction":   surveyOp(inner, grid, grid.View(at(0, 1)), number, scalar(a, peak{})),
			"complain at * may fault at * after the loop":              complainOp(inner, grid),
			"invert at * may fault at * divisor":                       invertOp(inner, grid),
			"swapRight at * both reads and writes a neighbouring cell": swapRightOp(inner, grid),
			"neighbouring cells of wide are more than 128 bytes apart": bumpFirstOp(inner, Filled(a, func(int) [17]int { return [17]int{} }, side, side).Named("wide")),
			"it holds branch at":                                       braid.If(found, bumpOp(inner, grid), bumpOp(inner, next)),
			"normalise at * reads number, which depends on a red":      braid.Seq(surveyOp(inner, grid, number, scalar(a, 0), scalar(a, peak{})), normaliseOp(inner, grid, number)),
		} {
			explanation := Explain(t, dev, braid.Repeat(10, sweeps(grid, next), more))
			_, rest, _ := strings.Cut(explanation, "is not blocked in time: ")
			rest, _, _ = strings.Cut(rest, "\n")
			for phrase := range strings.SplitSeq(reason, " * ") {
				var isThere bool
				_, rest, isThere = strings.Cut(rest, phrase)
				if !isThere {
					t.Errorf("want %q in:\n%s", reason, explanation)
					break
				}
			}
		}
	})
}

// planned returns the blocked loop in the plan of a sweep over a square grid on a large GPU, or nil, and what Explain says.
func planned(t *testing.T, cache *optimise.Cache, side int, options optimise.Options) (blocked *plan.Blocked, explanation string) {
	t.Helper()
	grid, next := braid.Temp[int](side, side), braid.Temp[int](side, side)
	task, err := core.Op(braid.Seq(braid.Fill(grid, 1), braid.Repeat(100, sweeps(grid, next)), bumpOp(next.Range(), next))).Task()
	OK(t, err)
	p, err := plan.Lower(task, 0)
	OK(t, err)
	options.Report = new(optimise.Report)
	plan.Walk(optimise.Plan(p, &largeGPU, cache, options).Graph, func(task plan.Task) {
		if b, isBlocked := task.(*plan.Blocked); isBlocked {
			blocked = b
		}
	})
	return blocked, options.Report.String()
}

var largeGPU = GPUTarget(132, 2048)

func TestALoopIsNotBlockedWithoutMemoryForIt(t *testing.T) {
	blocked, explanation := planned(t, new(optimise.Cache), 4096, optimise.Options{NoSpareMemory: true})
	if blocked != nil || !strings.Contains(explanation, "is not blocked in time: that would need another array") {
		t.Error(explanation)
	}
}

func TestGridsOfNearlyOneSizeShareAProgram(t *testing.T) {
	cache := new(optimise.Cache)
	keys := map[dispatch.Key]bool{}
	const sizes = 10
	for i := range sizes {
		blocked, explanation := planned(t, cache, 8000+4*i, optimise.Options{})
		if blocked == nil {
			t.Fatal(explanation)
		}
		keys[dispatch.ForBlocked(blocked, &largeGPU).Key] = true
	}
	if len(keys) > 2 {
		t.Errorf("%d sizes have %d programs", sizes, len(keys))
	}
}

func TestExplainSaysThatAnInnerLoopIsTooShort(t *testing.T) {
	eachGPU(t, func(t *testing.T, dev *braid.Device) {
		a := &Arrays{T: t, Device: dev}
		sweep := sweeps(mixed[int](a, 30, 30), mixed[int](a, 30, 30))
		if text := Explain(t, dev, braid.Repeat(10, braid.Repeat(2, sweep))); !strings.Contains(text, "it has fewer than 8 passes") {
			t.Error(text)
		}
		if text := Explain(t, dev, braid.Repeat(10, sweep, sweep)); !strings.HasPrefix(text, "blocked:") {
			t.Error("the advice does not help:", text)
		}
	})
}
