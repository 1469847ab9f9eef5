// Package simt runs the threads of a block on one goroutine's worth of CPU.
//
// Threads that never wait for each other are plain calls. Otherwise each is a
// coroutine, and they take turns in a fixed order, so results are repeatable.
package simt

import "iter"

// WarpSize is the number of threads that can shuffle and vote together.
const WarpSize = 32

// MaxThreads is the most that a block can have.
const MaxThreads = 1024

// A Handle is the inside of kernel.Thread.
type Handle struct{ thread *Thread }

// Thread returns the thread, or for the zero Handle the only one of its grid.
func (h Handle) Thread() *Thread {
	if h.thread == nil {
		return &NewBlock([3]int{1, 1, 1}, [3]int{1, 1, 1}, false).threads[0]
	}
	return h.thread
}

// A Block is the threads of one block at a time. Positions are x, y and z.
type Block struct {
	Index, Size, Grid [3]int
	Current           *Thread // the last that ran

	// Explain, if set, replaces a thread's panic while its coroutine's stack can still be seen.
	Explain func(panicked any) error

	threads      []Thread
	synchronises bool
	watched      bool
	body         func(Handle)
}

// A Thread is one of a block's.
type Thread struct {
	Block *Block
	Index [3]int

	waits      wait
	bits       uint64 // offered to the warp
	lane       int    // to take bits from
	result     uint64
	next       func() (wait, bool)
	yield      func(wait) bool
	stop       func()
	observe    func() // if the block is watched; see [watchedPull]
	abandoning bool
}

// A wait is why a thread has stopped. Those that wait alike in a warp take part in one exchange.
type wait uint8

const (
	runnable wait = iota
	ballot
	shuffle32
	shuffle64
	barrier
	returned
)

// NewBlock returns a block that must be closed.
func NewBlock(grid, size [3]int, synchronises bool) *Block {
	b := &Block{Size: size, Grid: grid, threads: make([]Thread, size[0]*size[1]*size[2]), synchronises: synchronises && size != [3]int{1, 1, 1}}
	for i := range b.threads {
		b.threads[i] = Thread{Block: b, Index: [3]int{i % size[0], i / size[0] % size[1], i / size[0] / size[1]}}
	}
	return b
}

// Run calls body for each thread of the block at index.
func (b *Block) Run(index [3]int, body func(Handle)) {
	b.Index, b.body = index, body
	if !b.synchronises {
		for i := range b.threads {
			b.Current = &b.threads[i]
			body(Handle{b.Current})
		}
		return
	}
	for released := returned; ; released = barrier {
		waiting := false
		for first := 0; first < len(b.threads); first += WarpSize {
			waiting = b.runWarp(b.threads[first:min(first+WarpSize, len(b.threads))], released) || waiting
		}
		b.observe(b.threads)
		if !waiting {
			return
		}
	}
}

// runWarp resumes the threads that wait for released, until each is at a barrier
// or has returned. It reports whether any is at a barrier.
func (b *Block) runWarp(warp []Thread, released wait) (waiting bool) {
	for exchanging := true; exchanging; released = runnable {
		var takingPart [returned + 1]uint32
		for lane := range warp {
			t := &warp[lane]
			if t.waits < barrier || t.waits == released {
				t.resume()
			}
			takingPart[t.waits] |= 1 << lane
		}
		exchanging, waiting = takingPart[ballot]|takingPart[shuffle32]|takingPart[shuffle64] != 0, takingPart[barrier] != 0
		if exchanging {
			b.observe(warp)
			exchangeIn(warp, &takingPart)
		}
	}
	return waiting
}

// exchangeIn gives each lane the result of its vote or shuffle. For each kind
// of wait, takingPart has a bit for every lane that is at one.
func exchangeIn(warp []Thread, takingPart *[returned + 1]uint32) {
	var votes uint64
	for lane := range warp {
		if warp[lane].waits == ballot {
			votes |= warp[lane].bits << lane
		}
	}
	for lane := range warp {
		switch t := &warp[lane]; {
		case t.waits == ballot:
			t.result = votes
		case t.lane >= 0 && takingPart[t.waits]>>t.lane&1 != 0:
			t.result = warp[t.lane].bits
		default:
			t.result = t.bits
		}
	}
}

// abandoned unwinds a thread whose block is closed while it waits.
type abandoned struct{}

func (t *Thread) resume() {
	switch {
	case t.next != nil:
	case t.Block.watched:
		t.next, t.stop, t.observe = watchedPull(t.run)
	default:
		t.next, t.stop = iter.Pull(t.run)
	}
	t.Block.Current = t
	t.waits, _ = t.next()
}

// run is the thread's coroutine, which serves one block after another.
func (t *Thread) run(yield func(wait) bool) {
	defer func() {
		if t.abandoning {
			_ = recover()
		} else if t.Block.Explain != nil {
			panic(t.Block.Explain(recover()))
		}
	}()
	for t.yield = yield; ; t.pause(returned) {
		t.Block.body(Handle{t})
	}
}

func (t *Thread) pause(w wait) {
	t.abandoning = !t.yield(w)
	if t.abandoning {
		panic(abandoned{})
	}
}

// Close ends the block's coroutines.
func (b *Block) Close() {
	for i := range b.threads {
		if stop := b.threads[i].stop; stop != nil {
			stop()
		}
	}
}

// Global returns the thread's position in the whole grid.
func (t *Thread) Global() (position [3]int) {
	for axis := range position {
		position[axis] = t.Block.Index[axis]*t.Block.Size[axis] + t.Index[axis]
	}
	return position
}

// Barrier waits for the block's threads that have not returned.
func (t *Thread) Barrier() {
	if t.Block.synchronises {
		t.pause(barrier)
	}
}

// Shuffle offers a value of some size to the warp, and returns that of a lane.
func (t *Thread) Shuffle(bits uint64, size, lane int) uint64 {
	if size > 4 {
		return t.exchange(shuffle64, bits, lane)
	}
	return t.exchange(shuffle32, bits, lane)
}

// Ballot returns a bit for each lane that votes true.
func (t *Thread) Ballot(vote bool) uint32 {
	if vote {
		return uint32(t.exchange(ballot, 1, 0))
	}
	return uint32(t.exchange(ballot, 0, 0))
}

func (t *Thread) exchange(w wait, bits uint64, lane int) uint64 {
	if !t.Block.synchronises {
		return bits
	}
	t.bits, t.lane = bits, lane
	t.pause(w)
	return t.result
}
