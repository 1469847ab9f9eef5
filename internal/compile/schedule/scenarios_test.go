package schedule_test

// This file lists small programs that between them take every path of the schedule stage.
//
// They run on a simulated GPU with three multiprocessors and blocks of 64 threads. There a launch
// has batches from 384 indices on, and its blocks loop from 9 tiles on, or from 7 if they meet at the end.

import (
	"math"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/internal/target"
)

// passes is enough for the optimiser to make a loop persistent, and for that to yield several times.
const passes = 9

var scenarios = []scenario{
	// Tiles.
	{name: "one ragged tile", task: launch, build: func(a *arrays) braid.Op {
		return blendOp(braid.Span(3, 40), counting[int](a, 41), counting[int](a, 41))
	}},
	{name: "a block for each tile", task: launch, build: func(a *arrays) braid.Op {
		return blendOp(braid.Span(37, 300), counting[int](a, 301), counting[int](a, 301))
	}},
	{name: "vectors of floats", task: launch, has: []string{"read f32 global.readonly.x4", "write global.x4"}, build: func(a *arrays) braid.Op {
		return blendOp(braid.Span(5, 702), counting[float32](a, 703), counting[float32](a, 703))
	}},
	{name: "groups of vectors of bytes", task: launch, has: []string{"read u8 global.x4"}, build: func(a *arrays) braid.Op {
		return blendOp(braid.Span(1, 1301), counting[uint8](a, 1301), counting[uint8](a, 1302))
	}},
	{name: "misaligned batches in looping blocks", task: launch, has: []string{"fence"}, build: func(a *arrays) braid.Op {
		const n = 2500
		return blendOp(braid.Span(0, n), counting[int](a, n+1).View(braid.Span(1, n+1)), counting[int](a, n+1))
	}},
	{name: "aligned elements in misaligned rows", task: launch, has: []string{"global.x2"}, lacks: []string{"x4"}, build: func(a *arrays) braid.Op {
		pairs := braid.Reinterpret[[2]int32](counting[int32](a, 5, 14))
		return swapPartsOp(pairs.Range(), pairs)
	}},
	{name: "misaligned elements", task: launch, lacks: []string{"x2", "x4"}, build: func(a *arrays) braid.Op {
		pairs := braid.Reinterpret[[2]int32](counting[int32](a, 71).View(braid.Span(1, 71)).Reshape(5, 14))
		return swapPartsOp(pairs.Range(), pairs)
	}},
	{name: "two dimensions", task: launch, build: func(a *arrays) braid.Op {
		grid := counting[int32](a, 11, 13)
		return relaxOp(grid.Range().Inner(1), counting[int32](a, 11, 13), grid)
	}},
	{name: "two dimensions in vectors", task: launch, has: []string{"x4"}, build: func(a *arrays) braid.Op {
		grid := counting[int32](a, 4, 1040) // shorter rows get no vectors if they are ragged
		return relaxOp(grid.Range().Inner(1), counting[int32](a, 4, 1040), grid)
	}},
	{name: "two dimensions in groups of rows", task: launch, build: func(a *arrays) braid.Op {
		grid := counting[int32](a, 25, 23)
		return relaxOp(grid.Range().Inner(1), counting[int32](a, 25, 23), grid)
	}},
	{name: "three dimensions", task: launch, build: func(a *arrays) braid.Op {
		return numberOp(braid.Box(braid.Span(1, 4), braid.Span(0, 5), braid.Span(2, 9)), counting[int32](a, 4, 6, 9))
	}},
	{name: "three dimensions in batches", task: launch, build: func(a *arrays) braid.Op {
		return numberOp(braid.Box(braid.Span(1, 6), braid.Span(1, 8), braid.Span(2, 19)), counting[int32](a, 6, 9, 20))
	}},
	{name: "local memory and a struct", task: launch, has: []string{" local", " argument"}, build: func(a *arrays) braid.Op {
		return weighOp(braid.Span(0, 100), counting[int](a, 100), weights{of: [5]int16{3, -1, 4, -1, 5}, bias: 9})
	}},
	{name: "division by powers of two", task: launch, build: func(a *arrays) braid.Op {
		x := holding(a, 0, 1, -1, 3, -3, 4, -4, 63, -64, -65, -127, -128, 255, math.MaxInt, math.MinInt, math.MinInt+1, math.MinInt32)
		return quarterOp(x.Range(), zeros[[12]int](a, x.Len()), x)
	}},
	{name: "atomics", task: launch, has: []string{`"cas"`}, build: func(a *arrays) braid.Op {
		return tallyOp(braid.Span(0, 100), zeros[int32](a, 4), zeros[float32](a), counting[int](a, 100))
	}},

	// Tiled loops.
	{name: "a tiled product", task: launch, has: []string{"slab-staged"}, build: func(a *arrays) braid.Op {
		c := zeros[int32](a, 14, 23)
		return multiplyOp(c.Range(), c, counting[int32](a, 14, 14), counting[int32](a, 14, 23))
	}},
	{name: "a tiled product under a guard", task: launch, has: []string{"marks-cleared"}, build: func(a *arrays) braid.Op {
		c := zeros[int32](a, 23, 23)
		return multiplyLowerOp(c.Range(), c, counting[int32](a, 23, 6), counting[int32](a, 6, 23))
	}},

	// Reductions.
	{name: "a sum in one block", task: launch, build: func(a *arrays) braid.Op {
		return sumOp(braid.Span(0, 50), counting[int](a, 50), counting[int](a))
	}},
	{name: "a sum in looping blocks", task: launch, build: func(a *arrays) braid.Op {
		return sumOp(braid.Span(1, 1700), counting[int](a, 1700), counting[int](a))
	}},
	{name: "three reductions in several blocks", task: launch, build: func(a *arrays) braid.Op {
		return surveyOp(braid.Span(0, 150), counting[int](a, 150), zeros[float32](a), zeros[int8](a), zeros[peak](a))
	}},
	{name: "a reduction whose warps take turns", task: launch, has: []string{"warp-read"}, build: func(a *arrays) braid.Op {
		return countRanksOp(braid.Blocks(2).Threads(70), zeros[counts](a))
	}},
	{name: "reductions of bools", task: launch, has: []string{"voteany", "voteall"}, build: func(a *arrays) braid.Op {
		return voteOp(braid.Span(0, 150), holding(a, 101), zeros[bool](a), holding(a, true))
	}},
	{name: "reductions in short warps", task: launch, build: func(a *arrays) braid.Op {
		return sumByThreadsOp(braid.Blocks(2, 1, 2).Threads(5, 3, 3), counting[int](a, 200), zeros[int](a), zeros[bool](a))
	}},

	// Reductions by key.
	{name: "private totals under a filter", task: launch, has: []string{"cells-filled"}, build: func(a *arrays) braid.Op {
		return groupOp(braid.Span(1, 1700), counting[int](a, 1700), zeros[float32](a, 150), zeros[int](a, 5), zeros[int](a))
	}},

	// Kernels that take a thread.
	{name: "shared memory without barriers", task: launch, build: func(a *arrays) braid.Op {
		return drawTicketsOp(braid.Blocks(5).Threads(40), zeros[int32](a, 5*40))
	}},
	{name: "returns before a barrier", task: launch, build: func(a *arrays) braid.Op {
		return reverseBlockOp(braid.Blocks(4).Threads(70), counting[int](a, 4*70))
	}},
	{name: "returns before a barrier and a reduction", task: launch, build: func(a *arrays) braid.Op {
		return sumReversedOp(braid.Blocks(2).Threads(70), counting[int](a, 2*70), zeros[int](a))
	}},
	{name: "shuffles and votes in branches", task: launch, has: []string{"matchlanes"}, build: func(a *arrays) braid.Op {
		return divergeOp(braid.Blocks(2).Threads(50), counting[int](a, 2*50))
	}},
	{name: "lanes in step", task: launch, lacks: []string{"activelanes", "attend"}, build: func(a *arrays) braid.Op {
		return sumInStepsOp(braid.Blocks(2).Threads(64), zeros[int](a, 2), counting[int](a, 110))
	}},
	{name: "lanes in step in short warps", task: launch, lacks: []string{"activelanes", "attend"}, build: func(a *arrays) braid.Op {
		return sumInStepsOp(braid.Blocks(2).Threads(50), zeros[int](a, 2), counting[int](a, 90))
	}},
	{name: "a shuffle that is one instruction", task: launch, lacks: []string{"activelanes", "voteballot", "select"}, build: func(a *arrays) braid.Op {
		return swapLanesOp(braid.Blocks(2).Threads(64), counting[int32](a, 2*64))
	}},

	// Faults. Each has one cause, so that the CPU finds the same.
	{name: "a fault in a batch", task: launch, faults: true, build: func(a *arrays) braid.Op {
		const n = 2500
		from := make([]int, n)
		from[n/2+1] = -3
		return gatherOp(braid.Span(0, n), unspecified[int](a, n), counting[int](a, 7), holding(a, from...))
	}},
	{name: "a fault in two dimensions", task: launch, faults: true, build: func(a *arrays) braid.Op {
		m := unspecified[int32](a, 23, 21)
		return divideOp(m.Range(), m, 14, 19)
	}},
	{name: "a panic before a barrier", task: launch, faults: true, build: func(a *arrays) braid.Op {
		return panicAtBarrierOp(braid.Blocks(3).Threads(40), 75, unspecified[int](a))
	}},
	{name: "a panic before shuffles in step", task: launch, faults: true, lacks: []string{"activelanes"}, build: func(a *arrays) braid.Op {
		return panicAmongShufflesOp(braid.Blocks(2).Threads(64), unspecified[int](a, 2*64), 75, 0)
	}},
	{name: "a panic between shuffles in step", task: launch, faults: true, build: func(a *arrays) braid.Op {
		return panicAmongShufflesOp(braid.Blocks(2).Threads(40), unspecified[int](a, 2*40), 33, 1)
	}},
	{name: "a panic after shuffles in step", task: launch, faults: true, build: func(a *arrays) braid.Op {
		return panicAmongShufflesOp(braid.Blocks(2).Threads(64), unspecified[int](a, 2*64), 0, 2)
	}},

	// Folded launches.
	{name: "folded after a reduction", task: folded, build: func(a *arrays) braid.Op {
		total := zeros[int](a)
		return braid.Seq(sumOp(braid.Span(0, 200), counting[int](a, 200), total), doubleOp(counting[int](a), total))
	}},
	{name: "folded after stores", task: folded, build: func(a *arrays) braid.Op {
		y := counting[int](a, 200)
		return braid.Seq(blendOp(y.Range(), y, counting[int](a, 201)), addEndsOp(y, counting[int](a)))
	}},

	// Persistent loops.
	{name: "a loop in one block", task: persistent, build: func(a *arrays) braid.Op { return mirrorLoop(a, 60) }},
	{name: "a loop in several blocks", task: persistent, build: func(a *arrays) braid.Op { return mirrorLoop(a, 150) }},
	{name: "a loop whose sweeps reverse", task: persistent, build: func(a *arrays) braid.Op {
		x := counting[int](a, 900)
		return braid.Repeat(passes, blendOp(x.Range(), x, counting[int](a, 901)))
	}},
	{name: "a loop that rotates its buffers", task: persistent, has: []string{"read u64 argument"}, build: func(a *arrays) braid.Op {
		grid := counting[int32](a, 12, 14)
		next := zeros[int32](a, 12, 14)
		inner := grid.Range().Inner(1)
		return braid.Repeat(8*passes+1, spreadOp(inner, next, grid), copyGridOp(inner, grid, next))
	}},
	{name: "a loop with votes", task: persistent, build: func(a *arrays) braid.Op {
		odd := holding(a, 2)
		found := zeros[bool](a)
		missed := zeros[bool](a)
		again := zeros[bool](a)
		return braid.DoWhile(again,
			voteOp(braid.Span(0, 135), odd, found, missed),
			noteVotesOp(zeros[int](a), found, missed, again, odd))
	}},
	{name: "a loop with a stage for one block", task: persistent, build: func(a *arrays) braid.Op {
		x := counting[int](a, 140)
		best := zeros[peak](a)
		return braid.Repeat(passes, surveyOp(x.Range(), x, zeros[float32](a), zeros[int8](a), best), takePeakOp(x, best))
	}},
	{name: "a loop with a replicated stage", task: persistent, build: func(a *arrays) braid.Op { return historyLoop(a, 150, passes) }},
	{name: "a fault in a replicated stage", task: persistent, faults: true, build: func(a *arrays) braid.Op { return historyLoop(a, 150, 5) }},
	{name: "a fault in a replicated stage of one block", task: persistent, faults: true, build: func(a *arrays) braid.Op { return historyLoop(a, 50, 5) }},
	{name: "a fault in one of a loop's blocks", task: persistent, faults: true, build: func(a *arrays) braid.Op { return creepLoop(a, 150) }},
	{name: "a fault in a loop's only block", task: persistent, faults: true, build: func(a *arrays) braid.Op { return creepLoop(a, 50) }},
	{name: "a fault in a stage for one block", task: persistent, faults: true, build: func(a *arrays) braid.Op {
		x := counting[int](a, 140)
		best := zeros[peak](a)
		tooShort := x.View(braid.Span(0, 3))
		return braid.Repeat(passes, surveyOp(x.Range(), x, zeros[float32](a), zeros[int8](a), best), takePeakOp(tooShort, best))
	}},
	{name: "a loop whose only block takes turns", task: persistent, build: func(a *arrays) braid.Op { return mirrorLoop(a, 90) }},
	{name: "a loop in one block whose scalar is a struct", task: persistent, has: []string{"enter-serial"}, build: func(a *arrays) braid.Op {
		x, y, best := counting[int](a, 60), counting[int](a, 60), zeros[peak](a)
		return braid.Repeat(passes, mirrorOp(x.Range(), x, y, holding(a, 1)), mirrorOp(x.Range(), y, x, holding(a, 2)),
			surveyOp(x.Range(), x, zeros[float32](a), zeros[int8](a), best), takePeakOp(x, best))
	}},
	{name: "a fault in such a loop", task: persistent, has: []string{"enter-serial"}, faults: true, build: func(a *arrays) braid.Op {
		x, best := counting[int](a, 50), zeros[peak](a)
		return braid.Repeat(passes, surveyOp(x.Range(), x, zeros[float32](a), zeros[int8](a), best), takePeakOp(x.View(braid.Span(0, 3)), best))
	}},
	{name: "a loop with floats and two dimensions in registers", task: persistent, has: []string{"mirrors-loaded"}, build: func(a *arrays) braid.Op {
		x, total, before := counting[float32](a, 70), zeros[float32](a), counting[float32](a)
		grid, other := counting[int32](a, 9, 13), counting[int32](a, 9, 13)
		inner := grid.Range().Inner(1)
		return braid.Repeat(passes, halveOp(x.Range(), x, before, total), braid.Copy(before, total),
			relaxOp(inner, other, grid), relaxOp(inner, grid, other))
	}},
	{name: "a loop with small stages in its first block", task: persistent, has: []string{"stage-finished"}, build: func(a *arrays) braid.Op {
		x, y, z := counting[int](a, 150), counting[int](a, 90), counting[int](a, 90)
		one := holding(a, 1)
		return braid.Repeat(passes, mirrorOp(y.Range(), y, x, one), mirrorOp(z.Range(), z, y, one), blendOp(braid.Span(0, 89), y, z),
			mirrorOp(x.Range(), x, counting[int](a, 150), y.View(braid.Span(7, 8))))
	}},

	// Nests.
	{name: "a nest in one block", task: persistent, has: []string{"mirrors-loaded"}, build: func(a *arrays) braid.Op { return mirrorNest(a, 90) }},
	{name: "a nest in several blocks", task: persistent, build: func(a *arrays) braid.Op { return mirrorNest(a, 150) }},
	{name: "a nest whose stages share code", task: persistent, has: []string{`"rows"`}, build: func(a *arrays) braid.Op {
		return braid.Repeat(passes, cycle(a, counting[int](a, 300)))
	}},
	{name: "a fault in one of a nest's blocks", task: persistent, faults: true, build: func(a *arrays) braid.Op { return creepNest(a, 150) }},
	{name: "a fault in a nest's only block", task: persistent, faults: true, build: func(a *arrays) braid.Op { return creepNest(a, 50) }},
	{name: "a fault before a branch of a nest's only block", task: persistent, faults: true, build: func(a *arrays) braid.Op {
		pass, isOdd := zeros[int](a), zeros[bool](a)
		return braid.Repeat(passes, creepOp(braid.Span(0, 50), unspecified[int](a, 54), pass),
			alternateOp(pass, isOdd), braid.If(isOdd, doubleOp(zeros[int](a), pass), braid.Seq()))
	}},
	{name: "a fault in a nest's first block", task: persistent, faults: true, build: func(a *arrays) braid.Op {
		x, small, pass := unspecified[int](a, 150), unspecified[int](a, 44), unspecified[int](a)
		return braid.Repeat(passes,
			braid.Repeat(3, creepOp(braid.Span(0, 40), small, pass), blendOp(braid.Span(0, 9), unspecified[int](a, 9), small), countOp(pass)),
			mirrorOp(x.Range(), x, counting[int](a, 150), pass))
	}},

	// Loops that are blocked in time.
	{name: "a blocked loop", task: blocked, has: []string{"acquire"}, build: func(a *arrays) braid.Op {
		return braid.Repeat(passes, sweep(a, 30, 40))
	}},
	{name: "a blocked loop with room for one exchange", task: blocked, has: []string{"rims-fetched"}, limit: littleSharedMemory, build: func(a *arrays) braid.Op {
		return braid.Repeat(passes, sweep(a, 30, 40))
	}},
	{name: "a blocked loop with totals", task: blocked, has: []string{"blocks-met"}, build: func(a *arrays) braid.Op { return summingLoop(a, 30, 40) }},
	{name: "a blocked loop in one block", task: blocked, limit: noGridBarriers, build: func(a *arrays) braid.Op { return summingLoop(a, 30, 40) }},
	{name: "a blocked loop that ends on a vote", task: blocked, has: []string{"acquire"}, build: func(a *arrays) braid.Op {
		grid, isBurning := counting[int32](a, 30, 40), zeros[bool](a)
		next, inner := zeros[int32](a, 30, 40), grid.Range().Inner(1)
		return braid.DoWhile(isBurning, burnOp(inner, next, grid, isBurning), copyGridOp(inner, grid, next))
	}},
}

func noGridBarriers(gpu *target.Target) { gpu.GridBarriers = false }

// littleSharedMemory leaves a block, whose threads have one cell each, room for one area of exchange.
func littleSharedMemory(gpu *target.Target) {
	gpu.Blocking.MinThreads = gpu.Blocking.MaxThreads
	gpu.Blocking.MaxPatchCells = 1
	gpu.LaunchSharedBytes = 3<<10 + 768 // of which the planner sets 3 KiB aside
}

// sweep returns the ops of one sweep of a stencil over a new grid.
func sweep(a *arrays, rows, cols int) braid.Op {
	grid, next := counting[int32](a, rows, cols), zeros[int32](a, rows, cols)
	inner := grid.Range().Inner(1)
	return braid.Seq(spreadOp(inner, next, grid), copyGridOp(inner, grid, next))
}

// summingLoop returns a loop over a stencil whose result depends on the total of every sweep.
func summingLoop(a *arrays, rows, cols int) braid.Op {
	grid, next := counting[int32](a, rows, cols), zeros[int32](a, rows, cols)
	inner, total := grid.Range().Inner(1), zeros[int](a)
	return braid.Repeat(passes,
		spreadOp(inner, next, grid), copyGridOp(inner, grid, next), sumGridOp(inner, grid, total), doubleOp(zeros[int](a), total))
}

// mirrorNest returns a nest over n indices that cannot fault. It needs a barrier before
// its inner loop, at the end of that, in one case of its branch, and at its own end.
func mirrorNest(a *arrays, n int) braid.Op {
	x, y, z := counting[int](a, n), counting[int](a, n), counting[int](a, n)
	pass, isOdd := zeros[int](a), zeros[bool](a)
	all := x.Range()
	return braid.Repeat(passes,
		mirrorOp(all, y, x, pass),
		braid.Repeat(2, mirrorOp(all, x, y, pass), mirrorOp(all, y, x, pass)),
		mirrorOp(all, z, y, pass),
		alternateOp(pass, isOdd),
		braid.If(isOdd, mirrorOp(all, x, z, pass), braid.Seq()))
}

// cycle returns a few stages for x, and for each of some ever shorter arrays, as multigrid has.
func cycle(a *arrays, x *braid.Array[int]) braid.Op {
	n := x.Len()
	y, one := counting[int](a, n), holding(a, 1)
	smooth := braid.Repeat(2, mirrorOp(x.Range(), y, x, one), mirrorOp(x.Range(), x, y, one))
	if n < 40 {
		return smooth
	}
	coarse := counting[int](a, n/2)
	return braid.Seq(smooth, blendOp(coarse.Range(), coarse, x), cycle(a, coarse), blendOp(braid.Span(0, n/2-1), x, coarse))
}

// creepNest returns a nest over n indices, the last of which faults in the third pass of the second run of the inner loop.
func creepNest(a *arrays, n int) braid.Op {
	pass, outerPass := zeros[int](a), zeros[int](a)
	return braid.Repeat(passes,
		braid.Repeat(3, creepOp(braid.Span(0, n), unspecified[int](a, n+4), pass), countOp(pass)),
		doubleOp(outerPass, pass))
}

// mirrorLoop returns a loop over n indices that cannot fault, each of whose stages needs a barrier before it.
func mirrorLoop(a *arrays, n int) braid.Op {
	x := counting[int](a, n)
	y := counting[int](a, n)
	total := zeros[int](a)
	return braid.Repeat(passes, mirrorOp(y.Range(), y, x, total), mirrorOp(x.Range(), x, y, total), sumOp(x.Range(), x, total))
}

// historyLoop returns a loop over n indices that notes a sum in each pass, and faults if it has too little room for those.
func historyLoop(a *arrays, n, room int) braid.Op {
	x := counting[int](a, n)
	total := zeros[int](a)
	pass := zeros[int](a)
	return braid.Repeat(passes,
		sumOp(x.Range(), x, total),
		noteOp(zeros[int](a, room), pass, total),
		mirrorOp(x.Range(), x, counting[int](a, n), pass))
}

// creepLoop returns a loop over n indices, the last of which faults in the sixth pass. That pass is not counted.
func creepLoop(a *arrays, n int) braid.Op {
	pass := zeros[int](a)
	return braid.Repeat(passes, creepOp(braid.Span(0, n), unspecified[int](a, n+4), pass), countOp(pass))
}
