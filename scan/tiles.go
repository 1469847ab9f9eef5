package scan

// This file has the kernels for a GPU, in which a block takes three levels of the tree at once.
// They make the same additions as those of runs.go, but read each value twice and write it once,
// and neighbouring threads access neighbouring elements.
//
// No block waits for another. That would save one of the reads, but not every GPU promises that the other runs.

import (
	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/internal/library"
	"github.com/braid-gpu/braid/kernel"
)

const (
	tileThreads = runLength * runLength   // each has a run of the tile
	tileLength  = tileThreads * runLength // the values of a block
)

// byTiles is byRuns for a GPU.
func byTiles[T summand](dst, src *braid.Array[T], count library.Count, inclusive bool) braid.Op {
	tiles := library.CeilDiv(src.Len(), tileLength)
	grid := braid.Blocks(tiles).Threads(tileThreads)
	if tiles <= 1 {
		return scanTilesOp(grid, dst, src, library.Scratch[T](0), count.Array, inclusive)
	}
	ends := library.Scratch[T](tiles)
	return braid.Seq(
		totalTilesOp(grid, ends, src, count.Array),
		byTiles(ends, ends, library.All(), true),
		scanTilesOp(grid, dst, src, ends, count.Array, inclusive),
	)
}

// A paddedRun has room for one more value, so that threads which walk along their own runs use different banks of shared memory.
type paddedRun[T summand] struct {
	values run[T]
	_      T
}

// A tile is three levels of the tree. The upper two hold totals on the way up, and ends on the way down.
type tile[T summand] struct {
	bottom [tileThreads]paddedRun[T]
	middle [runLength]paddedRun[T]
	top    run[T]
}

// at returns value i of some runs.
func at[T summand](runs []paddedRun[T], i int) *T { return &runs[i/runLength].values[i%runLength] }

//braid:kernel
func totalTiles[T summand](t kernel.Thread, totals, src []T, count []int, shared *kernel.Shared[tile[T]]) {
	s := &shared.Data
	s.sumUp(t, src, library.Length(len(src), count))
	if t.Local().X == 0 {
		totals[t.Block().X] = totalOf(&s.top)
	}
}

//braid:kernel
func scanTiles[T summand](t kernel.Thread, dst, src, ends []T, count []int, inclusive bool, shared *kernel.Shared[tile[T]]) {
	s, thread := &shared.Data, t.Local().X
	first, n := t.Block().X*tileLength, library.Length(min(len(dst), len(src)), count)
	if first >= n {
		return
	}
	s.sumUp(t, src, n)
	s.sumDown(t, ends, inclusive)
	for j := range runLength {
		if i := j*tileThreads + thread; first+i < n {
			dst[first+i] = *at(s.bottom[:], i)
		}
	}
}

// sumUp loads the block's values, where only the first n of src count, and totals its runs.
func (s *tile[T]) sumUp(t kernel.Thread, src []T, n int) {
	thread, first := t.Local().X, t.Block().X*tileLength
	var loaded run[T] // all the loads are on their way before the first is needed
	for j := range loaded {
		if i := first + j*tileThreads + thread; i < n {
			loaded[j] = src[i]
		}
	}
	for j, v := range &loaded {
		*at(s.bottom[:], j*tileThreads+thread) = v
	}
	t.Barrier()
	*at(s.middle[:], thread) = totalOf(&s.bottom[thread].values)
	t.Barrier()
	if thread < runLength {
		s.top[thread] = totalOf(&s.middle[thread].values)
	}
	t.Barrier()
}

// sumDown scans each level from the ends that the one above has found.
func (s *tile[T]) sumDown(t kernel.Thread, ends []T, inclusive bool) {
	thread := t.Local().X
	var start T // the sum before the tile, which only the first thread needs
	if thread == 0 {
		before, after := sumsAround(ends, t.Block().X, &s.top)
		scanRun(&s.top, before, after, true)
		start = before
	}
	t.Barrier()
	if thread < runLength {
		before := start
		if thread > 0 {
			before = s.top[thread-1]
		}
		scanRun(&s.middle[thread].values, before, s.top[thread], true)
	}
	t.Barrier()
	before := start
	if thread > 0 {
		before = *at(s.middle[:], thread-1)
	}
	scanRun(&s.bottom[thread].values, before, *at(s.middle[:], thread), inclusive)
	t.Barrier()
}
