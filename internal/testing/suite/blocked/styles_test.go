package blocked

// This file blocks loops in each of the styles that users write, in tilings of several kinds.

import (
	"strings"
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/internal/target"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
)

// styles holds loops over grids of about so many rows and columns.
var styles = map[string]func(a *Arrays, rows, cols int) braid.Op{
	"there and back": func(a *Arrays, rows, cols int) braid.Op {
		x, y := mixed[int](a, rows, cols), mixed[int](a, rows, cols)
		inner := x.Range().Inner(1)
		return braid.Repeat(8, spreadOp(inner, y, x), spreadOp(inner, x, y))
	},
	"reductions of every sweep": func(a *Arrays, rows, cols int) braid.Op {
		grid, sum, least, top := mixed[int](a, rows, cols), scalar(a, 0), scalar(a, 0), scalar(a, peak{})
		return braid.Repeat(9,
			sweeps(grid, braid.Temp[int](rows, cols)),
			surveyOp(grid.Range(), grid, sum, least, top),
			digestOp(scalar(a, 1), sum, least, top))
	},
	"leapfrog in one dimension": func(a *Arrays, rows, cols int) braid.Op {
		n := rows * cols
		next, now, before := mixed[int32](a, n), mixed[int32](a, n), mixed[int32](a, n)
		cells := braid.Span(2, n-1)
		return braid.Repeat(11,
			leapOp(cells, next, now, before),
			braid.Copy(before.View(cells), now.View(cells)),
			braid.Copy(now.View(cells), next.View(cells)))
	},
	"wrapping": func(a *Arrays, rows, cols int) braid.Op {
		grid, next := mixed[int32](a, rows, cols), mixed[int32](a, rows, cols)
		return braid.Repeat(9, wrapAroundOp(grid.Range(), next, grid), braid.Copy(grid, next))
	},
	"clamping in flat slices": func(a *Arrays, rows, cols int) braid.Op {
		grid, next := mixed[int](a, rows*cols), mixed[int](a, rows*cols)
		cells := braid.Box(braid.Span(0, rows), braid.Span(0, cols))
		return braid.Repeat(9, clampFlatOp(cells, next, grid, rows, cols), braid.Copy(grid, next))
	},
	"ghost cells and a source": func(a *Arrays, rows, cols int) braid.Op {
		grid := mixed[int](a, rows, cols)
		column := func(j int) *braid.Array[int] { return grid.View(braid.Box(braid.Span(0, rows), braid.Span(j, j+1))) }
		return braid.Repeat(10,
			mirrorEdgesOp(braid.Span(0, cols), grid),
			braid.Copy(column(0), column(1)),
			braid.Fill(column(cols-1), 77),
			injectOp(grid, scalar(a, 3)),
			sweeps(grid, mixed[int](a, rows, cols)))
	},
	"red and black": func(a *Arrays, rows, cols int) braid.Op {
		grid, gain := mixed[int](a, rows, cols), mixed[int](a, rows, cols)
		inner := grid.Range().Inner(1)
		return braid.Repeat(8, checkerOp(inner, grid, gain, 0), checkerOp(inner, grid, gain, 1))
	},
	"stores that depend on data": func(a *Arrays, rows, cols int) braid.Op {
		grid, highest, again := mixed[int](a, rows, cols), mixed[int](a, rows, cols), scalar(a, false)
		return braid.DoWhile(again,
			sweeps(grid, mixed[int](a, rows, cols)),
			raiseOp(grid.Range().Inner(1), highest, grid),
			countToOp(scalar(a, 0), again, 10))
	},
	"collide and push": func(a *Arrays, rows, cols int) braid.Op {
		f, collided := mixed[int32](a, len(dx), rows, cols), braid.Temp[int32](len(dx), rows, cols)
		solid := Filled(a, func(i int) bool { return i%11 == 3 }, rows, cols)
		return braid.Repeat(8, collideOp(solid.Range(), collided, f), streamOp(solid.Range(), f, collided, solid))
	},
	"structs and a neighbour chosen by data": func(a *Arrays, rows, cols int) braid.Op {
		element := func(i int) cell { return cell{int32(i * i), i%3 == 0, [3]int8{int8(i), 2, int8(len(a.All))}} }
		grid, next := Filled(a, element, rows*cols), Filled(a, element, rows*cols)
		inner := grid.Range().Inner(1)
		return braid.Repeat(13, upwindOp(inner, next, grid), braid.Copy(grid.View(inner), next.View(inner)))
	},
	"three dimensions": func(a *Arrays, rows, cols int) braid.Op {
		u, next := mixed[int32](a, rows/3, 7, cols/2), mixed[int32](a, rows/3, 7, cols/2)
		inner := u.Range().Inner(1)
		return braid.Repeat(8, diffuseOp(inner, next, u), braid.Copy(u.View(inner), next.View(inner)))
	},
	"within another loop": func(a *Arrays, rows, cols int) braid.Op {
		grid, sum := mixed[int](a, rows, cols), scalar(a, 0)
		return braid.Repeat(2,
			braid.Repeat(8, sweeps(grid, braid.Temp[int](rows, cols))),
			surveyOp(grid.Range(), grid, sum, scalar(a, 0), scalar(a, peak{})),
			normaliseOp(grid.Range(), grid, sum))
	},
}

// A tuning leads a device to tilings of some kind.
type tuning struct {
	name       string
	rows, cols int // on a simulated GPU; a real one gets several times as many
	change     func(*target.Blocking)
}

var tunings = []tuning{
	{"as it is", 23, 27, func(*target.Blocking) {}},
	// Each block then has many tiles, and rows that suit vectors.
	{"on two multiprocessors", 33, 40, func(b *target.Blocking) { b.Multiprocessors = 2 }},
	{"one sweep at a time", 13, 18, func(b *target.Blocking) { b.MaxSweeps = 1 }},
	{"one cell for each thread", 9, 10, func(b *target.Blocking) { b.MaxPatchCells, b.MaxThreads = 1, 256 }},
}

func TestStyles(t *testing.T) {
	for _, tuned := range tunings {
		t.Run(tuned.name, func(t *testing.T) {
			eachGPU(t, func(t *testing.T, dev *braid.Device) {
				tuned.change(BlockingOf(t, dev))
				scale := 1
				if IsGPU(dev) {
					scale = 11
				}
				for name, build := range styles {
					t.Run(name, func(t *testing.T) {
						explanation := agrees(t, dev, func(a *Arrays) braid.Op { return build(a, scale*tuned.rows, scale*tuned.cols) })
						if BlockingOf(t, dev).MaxSweeps == 1 && !strings.Contains(explanation, "tiled:") {
							t.Error(explanation)
						}
					})
				}
			})
		})
	}
}

func TestOnLesserDevices(t *testing.T) {
	if !Optimising() {
		t.Skip("no loop is blocked")
	}
	for name, limit := range map[string]func(*target.Target){
		"without grid barriers":     func(gpu *target.Target) { gpu.GridBarriers = false },
		"with little shared memory": func(gpu *target.Target) { gpu.LaunchSharedBytes = 7 << 10 },
	} {
		t.Run(name, func(t *testing.T) {
			agrees(t, Limited(t, limit), func(a *Arrays) braid.Op { return styles["reductions of every sweep"](a, 30, 35) })
		})
	}
}
