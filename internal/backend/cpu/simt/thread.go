package simt

// This file is what a thread does: it runs as a coroutine, and pauses to wait for others.

import "iter"

// A Handle is the inside of kernel.Thread.
type Handle struct{ thread *Thread }

// Thread returns the thread, or for the zero Handle the only one of its grid.
func (h Handle) Thread() *Thread {
	if h.thread == nil {
		return &NewBlock([3]int{1, 1, 1}, [3]int{1, 1, 1}, false).threads[0]
	}
	return h.thread
}

// A Thread is one thread of a block.
type Thread struct {
	Block *Block
	Index [3]int // its x, y and z within the block

	state state

	// These belong to the vote or shuffle that the thread is at.
	offered    uint64
	sourceLane int // the lane whose offer it wants
	received   uint64

	// These are the two sides of its coroutine, as [iter.Pull] has them. They are nil until its first turn.
	next  func() (state, bool)
	stop  func()
	yield func(state) bool

	observe func() // set if the block is watched; see [watchedPull]
	stopped bool   // the block was closed while the thread was paused
}

// A state says where a thread is paused.
type state uint8

const (
	idle state = iota // it has yet to start on a block, or has returned
	atBallot
	atShuffle32
	atShuffle64
	answered // it has the result of its vote or shuffle, and can go on
	atBarrier

	stateCount
)

// resume runs the thread until it next pauses.
func (t *Thread) resume() {
	if t.next == nil {
		t.start()
	}
	t.Block.Current = t
	t.state, _ = t.next()
}

func (t *Thread) start() {
	if t.Block.watched {
		t.next, t.stop, t.observe = watchedPull(t.run)
	} else {
		t.next, t.stop = iter.Pull(t.run)
	}
}

// run is the thread's coroutine, which serves one block after another. It ends only
// by a panic: the kernel's own, or the one with which pause unwinds it.
func (t *Thread) run(yield func(state) bool) {
	defer func() {
		if t.stopped {
			_ = recover()
		} else if t.Block.Explain != nil {
			panic(t.Block.Explain(recover()))
		}
	}()
	t.yield = yield
	for {
		t.Block.body(Handle{t})
		t.pause(idle)
	}
}

// blockClosed is the panic that unwinds a thread whose block is closed while it is paused.
type blockClosed struct{}

// pause ends the thread's turn, and returns when it has its next.
func (t *Thread) pause(s state) {
	if resumed := t.yield(s); !resumed {
		t.stopped = true
		panic(blockClosed{})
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
		t.pause(atBarrier)
	}
}

// Shuffle offers a value of so many bytes to the warp, and returns that of a lane.
func (t *Thread) Shuffle(bits uint64, size, lane int) uint64 {
	if size > 4 {
		return t.exchange(atShuffle64, bits, lane)
	}
	return t.exchange(atShuffle32, bits, lane)
}

// Ballot returns a bit for each lane that votes true.
func (t *Thread) Ballot(vote bool) uint32 {
	if vote {
		return uint32(t.exchange(atBallot, 1, 0))
	}
	return uint32(t.exchange(atBallot, 0, 0))
}

// exchange takes part in a vote or shuffle, and returns its result.
func (t *Thread) exchange(s state, offer uint64, sourceLane int) uint64 {
	if !t.Block.synchronises { // it is the only thread of its block
		return offer
	}
	t.offered = offer
	t.sourceLane = sourceLane
	t.pause(s)
	return t.received
}
