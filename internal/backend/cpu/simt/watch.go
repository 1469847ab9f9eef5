package simt

// This file lets Go's race detector see the threads of a block race.
//
// To the detector, each switch between coroutines orders all that came before it.
// A watched block's threads take the same turns, but a thread ends its turn unseen.
// The block observes what its threads have done only at a barrier, and what a warp
// has done at a vote or a shuffle, so only those order anything.

import (
	"iter"
	"sync/atomic"
)

// Watch makes the block show its threads to the race detector, at some cost in
// speed. It must be called before Run.
func (b *Block) Watch() {
	b.watched = len(b.threads) > 1
	b.synchronises = b.watched
}

// observe orders the turns that some threads have taken before all later ones.
func (b *Block) observe(threads []Thread) {
	if !b.watched {
		return
	}
	for i := range threads {
		threads[i].observe()
	}
}

// watchedPull is like [iter.Pull]. But to the race detector, what seq has done
// comes before what the caller does only once that has called observe.
func watchedPull(seq iter.Seq[state]) (next func() (state, bool), stop, observe func()) {
	var (
		resumed  = make(chan bool, 1) // closed to stop
		paused   = make(chan state)   // closed at the end
		turns    atomic.Int64         // the detector orders a load after the additions that it follows
		panicked any
	)
	yield := func(s state) bool {
		turns.Add(1)
		Unseen(func() { paused <- s })
		return <-resumed
	}
	go func() {
		defer func() {
			panicked = recover()
			turns.Add(1)
			close(paused)
		}()
		if <-resumed {
			seq(yield)
		}
	}()
	observe = func() { turns.Load() }
	next = func() (s state, ok bool) {
		resumed <- true
		Unseen(func() { s, ok = <-paused })
		if !ok {
			observe()
			panic(panicked) // a thread's coroutine ends in no other way
		}
		return s, true
	}
	stop = func() {
		close(resumed)
		<-paused
	}
	return next, stop, observe
}
