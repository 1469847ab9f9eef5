package blocked

// This file blocks loops whose views, ranges and guards are out of the ordinary.

import (
	"math"
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/flow"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
)

// The size of most grids here.
const height, width = 14, 20

// onTwoGrids returns a loop that runs some ops on two grids, and then copies the second to the first.
func onTwoGrids(body func(grid, next *braid.Array[int]) braid.Op) func(*Arrays) braid.Op {
	return func(a *Arrays) braid.Op {
		grid, next := mixed[int](a, height, width), mixed[int](a, height, width)
		return braid.Repeat(9, body(grid, next), braid.Copy(grid, next))
	}
}

// window returns a grid that starts at some row and column of a larger array.
func window[T int | int32](a *Arrays, top, left int) *braid.Array[T] {
	return mixed[T](a, top+height+1, left+width+4).View(box(top, top+height, left, left+width))
}

var shapes = map[string]func(*Arrays) braid.Op{
	"a guard on the flat position": onTwoGrids(func(grid, next *braid.Array[int]) braid.Op {
		return guardRowsOp(grid.Range(), next.Reshape(-1), grid.Reshape(-1), width)
	}),
	"a guard on both indices": onTwoGrids(func(grid, next *braid.Array[int]) braid.Op {
		return triangleOp(grid.Range(), next, grid)
	}),
	"a neighbour at the end of the row before": onTwoGrids(func(grid, next *braid.Array[int]) braid.Op {
		return runOverOp(box(1, height, 0, width), next.Reshape(-1), grid.Reshape(-1), width)
	}),
	"diagonals that are clamped one way and wrap the other": onTwoGrids(func(grid, next *braid.Array[int]) braid.Op {
		return braid.Seq(channelOp(grid.Range(), next, grid), driftOp(grid.Range(), grid, next), channelOp(grid.Range(), next, grid))
	}),
	"the column's index first": onTwoGrids(func(grid, next *braid.Array[int]) braid.Op {
		return columnFirstOp(box(1, width-1, 1, height-1), next, grid)
	}),
	"neighbours as shifted views": onTwoGrids(func(grid, next *braid.Array[int]) braid.Op {
		sum := next.View(box(1, height, 1, width))
		return addViewsOp(sum.Range(), sum, grid.View(box(0, height-1, 1, width)), grid.View(box(1, height, 0, width-1)))
	}),
	"one index for some rows": onTwoGrids(func(grid, next *braid.Array[int]) braid.Op {
		return spreadFlatOp(braid.Span(2*width, height*width), next.Reshape(-1), grid.Reshape(-1), width)
	}),
	"one index for a matrix that wraps": onTwoGrids(func(grid, next *braid.Array[int]) braid.Op {
		return wrapFlatOp(braid.Span(0, height*width), next, grid)
	}),
	"one index for a volume": func(a *Arrays) braid.Op {
		v := volume{nx: 10, ny: 5, nz: 6}
		u, next := mixed[int32](a, v.nx*v.ny*v.nz), mixed[int32](a, v.nx*v.ny*v.nz)
		return braid.Repeat(9, diffuseFlatOp(u.Range(), next, u, v), braid.Copy(u, next))
	},
	"a flat kernel that reduces, and an edge that is as long as two rows": func(a *Arrays) braid.Op {
		grid, next := mixed[int](a, 2*width, width), mixed[int](a, 2*width, width)
		return braid.Repeat(9,
			spreadOp(grid.Range().Inner(1), next, grid),
			blendFlatOp(braid.Span(0, grid.Len()), grid.Reshape(-1), next.Reshape(-1), scalar(a, 0)),
			mirrorSideOp(braid.Span(0, 2*width), grid))
	},
	"a window and a small Temp": func(a *Arrays) braid.Op {
		return braid.Repeat(9, sweeps(window[int](a, 20, 13), braid.Temp[int](height, width)))
	},
	"two windows that wrap": func(a *Arrays) braid.Op {
		grid, next := window[int32](a, 0, 24), window[int32](a, 11, 8)
		return braid.Repeat(9, wrapAroundOp(grid.Range(), next, grid), braid.Copy(grid, next))
	},
	"a view of a patch before the whole grid": func(a *Arrays) braid.Op {
		grid := mixed[int](a, height, width)
		patch := grid.View(box(10, 13, 12, 17))
		return braid.Repeat(9, bumpOp(patch.Range(), patch), sweeps(grid, mixed[int](a, height, width)))
	},
	"a flat kernel that copies some rows": func(a *Arrays) braid.Op {
		grid, next := mixed[int](a, height, width), mixed[int](a, height, width)
		return braid.Repeat(9,
			spreadOp(grid.Range().Inner(1), next, grid),
			copyFlatOp(braid.Span(width, (height-1)*width), grid.Reshape(-1), next.Reshape(-1)))
	},
	"a flat kernel that makes two copies": func(a *Arrays) braid.Op {
		before, now, next := mixed[int](a, height, width), mixed[int](a, height, width), mixed[int](a, height, width)
		inner := now.Range().Inner(1)
		return braid.Repeat(9,
			spreadOp(inner, next, now),
			addViewsOp(inner, next, next, before),
			shiftFlatOp(braid.Span(0, height*width), before.Reshape(-1), now.Reshape(-1), next.Reshape(-1)))
	},
	"NaNs, negative zeros and bytes": func(a *Arrays) braid.Op {
		element := func(i int) complex64 {
			return complex(math.Float32frombits(0x7fc00001+uint32(i)), math.Float32frombits(uint32(i%2)<<31))
		}
		grid, next := Filled(a, element, 101), Filled(a, element, 101)
		age := Filled(a, func(i int) uint8 { return uint8(3 * i) }, 101)
		return braid.Repeat(9, mirrorFloatsOp(grid.Range().Inner(1), next, grid, age), braid.Copy(grid, next))
	},
	"Temps that last from one outer pass to the next": func(a *Arrays) braid.Op {
		total, grid := mixed[int](a, height, width), braid.Temp[int](height, width)
		return braid.Repeat(3, braid.Repeat(9, sweeps(grid, braid.Temp[int](height, width)), addViewsOp(total.Range(), total, total, grid)))
	},
	"a Temp that is read after the loop": func(a *Arrays) braid.Op {
		next := braid.Temp[int](height, width)
		return braid.Seq(braid.Repeat(9, sweeps(mixed[int](a, height, width), next)), braid.Copy(mixed[int](a, height, width), next))
	},
	"a wrapping grid that is smaller than its halo": func(a *Arrays) braid.Op { return styles["wrapping"](a, 2, 3) },
	"pushes in a grid of two by two":                func(a *Arrays) braid.Op { return styles["collide and push"](a, 2, 2) },
}

func TestShapes(t *testing.T) {
	eachGPU(t, func(t *testing.T, dev *braid.Device) {
		for name, build := range shapes {
			t.Run(name, func(t *testing.T) { agrees(t, dev, build) })
		}
	})
}

// The neighbour to the left does not exist for the first index, but it does for all the others.
func TestANeighbourThatOnlyTheFirstIndexLacks(t *testing.T) {
	eachGPU(t, func(t *testing.T, dev *braid.Device) {
		matchesCPU(t, dev, onTwoGrids(func(grid, next *braid.Array[int]) braid.Op {
			return lookBackOp(box(0, height-1, 0, width), next.Reshape(-1), grid.Reshape(-1), width)
		}))
	})
}

func TestALoopInAFlow(t *testing.T) {
	eachGPU(t, func(t *testing.T, dev *braid.Device) {
		run := func(loop func(sweep braid.Op) []braid.Op) []int {
			f := flow.New(dev)
			data := Sequence(height*width, func(i int) int { return i * i })
			grid := flow.Bind(f, data, height, width)
			f.Do(loop(sweeps(grid, flow.Make[int](f, height, width)))...)
			OK(t, f.Finish(Context(t)))
			OK(t, f.Close())
			return data
		}
		got := run(func(sweep braid.Op) []braid.Op { return []braid.Op{braid.Repeat(9, sweep)} })
		want := run(func(sweep braid.Op) []braid.Op { return Sequence(9, func(int) braid.Op { return sweep }) })
		Equal(t, got, want)
	})
}
