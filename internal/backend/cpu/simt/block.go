// Package simt runs the threads of a block on one goroutine's worth of CPU.
//
// Threads that never wait for each other are plain calls. Otherwise each is a
// coroutine, and they take turns in a fixed order, so results are repeatable:
//
//  1. Each lane of the first warp runs until it votes, shuffles, reaches a barrier or returns.
//  2. The lanes that vote or shuffle get their results, and run on in the same way.
//  3. Once all its lanes are at a barrier or have returned, the next warp does the same.
//  4. After the last warp, the threads at a barrier are released, and it all starts again.
package simt

// WarpSize is the number of threads that can shuffle and vote together.
const WarpSize = 32

// MaxThreads is the most that a block can have.
const MaxThreads = 1024

// A Block runs the blocks of one grid, one at a time. Positions are x, y and z.
type Block struct {
	Index   [3]int  // of the block that is running
	Size    [3]int  // in threads
	Grid    [3]int  // in blocks
	Current *Thread // the thread that is running, or that ran last

	// Explain, if set, replaces a thread's panic while its coroutine's stack can still be seen.
	Explain func(panicked any) error

	threads      []Thread
	body         func(Handle) // what each thread runs
	synchronises bool         // threads may wait for each other, so they are coroutines
	watched      bool         // the race detector is shown the threads; see [Block.Watch]
}

// NewBlock returns a block that must be closed. Unless it synchronises, its
// threads must not use barriers, votes or shuffles.
func NewBlock(grid, size [3]int, synchronises bool) *Block {
	count := size[0] * size[1] * size[2]
	b := &Block{
		Size:         size,
		Grid:         grid,
		threads:      make([]Thread, count),
		synchronises: synchronises && count > 1,
	}
	for rank := range b.threads {
		row := rank / size[0]
		b.threads[rank] = Thread{Block: b, Index: [3]int{rank % size[0], row % size[1], row / size[1]}}
	}
	return b
}

// Run calls body for each thread of the block at index.
func (b *Block) Run(index [3]int, body func(Handle)) {
	b.Index = index
	b.body = body
	if !b.synchronises {
		for i := range b.threads {
			b.Current = &b.threads[i]
			body(Handle{b.Current})
		}
		return
	}
	anyAtBarrier := b.runWarps(idle)
	for anyAtBarrier {
		anyAtBarrier = b.runWarps(atBarrier)
	}
}

// runWarps resumes the threads that are in a state, and runs each until it is
// at a barrier or has returned. It reports whether any is at a barrier.
func (b *Block) runWarps(released state) (anyAtBarrier bool) {
	for first := 0; first < len(b.threads); first += WarpSize {
		w := warp(b.threads[first:min(first+WarpSize, len(b.threads))])
		lanes := w.resume(released)
		for lanes.exchanging() != 0 {
			b.observe(w)
			w.exchange(&lanes)
			lanes = w.resume(answered)
		}
		if lanes[atBarrier] != 0 {
			anyAtBarrier = true
		}
	}
	b.observe(b.threads)
	return anyAtBarrier
}

// Close ends the block's coroutines.
func (b *Block) Close() {
	for i := range b.threads {
		if stop := b.threads[i].stop; stop != nil {
			stop()
		}
	}
}
