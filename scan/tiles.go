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

// A run is the values that are added one after another.
type run[T summand] = [runLength]T

// accumulate replaces values with their parts, which are their sums within the run. The last part is the total.
func accumulate[T summand](values *run[T]) {
	var part T
	for j, v := range values {
		part += v
		values[j] = part
	}
}

// A paddedRun has room for one more value, so that threads which walk along their own runs use different banks of shared memory.
type paddedRun[T summand] struct {
	values run[T]
	_      T
}

// A tile is three levels of the tree. The runs of the upper two hold their values, and then the parts of those.
type tile[T summand] struct {
	bottom [tileThreads]paddedRun[T]
	middle [runLength]paddedRun[T]
	top    run[T]
}

// staged returns where the value is that a thread loads and stores as its number j.
func (s *tile[T]) staged(thread uint32, j int) *T {
	return &s.bottom[j*runLength+int(thread/runLength)].values[thread%runLength]
}

//braid:kernel
func totalTiles[T summand](t kernel.Thread, totals, src []T, count []int, shared *kernel.Shared[tile[T]]) {
	s, thread := &shared.Data, uint32(t.Local().X)
	s.load(t, src, library.Length(len(src), count))
	s.sumUp(t)
	if thread == 0 {
		totals[t.Block().X] = s.top[last]
	}
}

//braid:kernel
func scanTiles[T summand](t kernel.Thread, dst, src, ends []T, count []int, inclusive bool, shared *kernel.Shared[tile[T]]) {
	s, thread := &shared.Data, uint32(t.Local().X)
	n := library.Length(min(len(dst), len(src)), count)
	if t.Block().X*tileLength >= n {
		return
	}
	ofTile := boundsOf(ends, t.Block().X, 0) // early, so that these loads are on their way with the others
	s.load(t, src, n)
	s.sumUp(t)
	if len(ends) == 0 {
		ofTile.after = s.top[last]
	}
	ofGroup := ofTile.within(&s.top, thread/runLength)
	ofRun := ofGroup.within(&s.middle[thread/runLength].values, thread%runLength)
	own := s.bottom[thread].values[:]
	scanRun(own, own, totalOf(own), ofRun, inclusive)
	t.Barrier()
	s.store(t, dst, n)
}

// within returns the bounds of the lower run whose total is value j of this one. They are what scanRun would make of the values.
func (b bounds[T]) within(parts *run[T], j uint32) bounds[T] {
	return bounds[T]{
		before: choose(j == 0, b.before, b.sumAt(parts[(j-1)%runLength], parts[last])),
		after:  choose(j == last, b.after, b.sumAt(parts[j], parts[last])),
	}
}

// sumUp finds the parts of the upper two levels.
func (s *tile[T]) sumUp(t kernel.Thread) {
	thread := uint32(t.Local().X)
	t.Barrier()
	s.middle[thread/runLength].values[thread%runLength] = totalOf(s.bottom[thread].values[:])
	t.Barrier()
	if thread < runLength {
		accumulate(&s.middle[thread].values)
		s.top[thread] = s.middle[thread].values[last]
	}
	t.Barrier()
	if thread == 0 {
		accumulate(&s.top)
	}
	t.Barrier()
}

// isWhole reports whether all the values of the block's tile are among the first n of an array.
// The second test always holds if the first does. It lets the compiler leave out its checks.
func isWhole[T summand](first int, array []T, n int) bool {
	return first+tileLength <= n && first <= len(array)-tileLength
}

// load fills the bottom level from the first n of src. The rest of it stays zero.
func (s *tile[T]) load(t kernel.Thread, src []T, n int) {
	thread, first := uint32(t.Local().X), t.Block().X*tileLength
	var loaded run[T] // all the loads are on their way before the first is needed
	if isWhole(first, src, n) {
		for j := range loaded {
			loaded[j] = src[first+int(thread)+j*tileThreads]
		}
	} else {
		for j := range loaded {
			if i := first + int(thread) + j*tileThreads; i < n {
				loaded[j] = src[i]
			}
		}
	}
	for j, v := range &loaded {
		*s.staged(thread, j) = v
	}
}

// store copies the bottom level to the first n of dst.
func (s *tile[T]) store(t kernel.Thread, dst []T, n int) {
	thread, first := uint32(t.Local().X), t.Block().X*tileLength
	if isWhole(first, dst, n) {
		for j := range runLength {
			dst[first+int(thread)+j*tileThreads] = *s.staged(thread, j)
		}
		return
	}
	for j := range runLength {
		if i := first + int(thread) + j*tileThreads; i < n {
			dst[i] = *s.staged(thread, j)
		}
	}
}
