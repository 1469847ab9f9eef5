package cpu

// This file is the life of a worker, which helps with the jobs on a pool's board.
//
// Waking a thread takes longer than a short launch. So after a job a worker spins, in case another
// follows. If none does, its goroutine ends, and the next job starts a new one. An idle device
// therefore has no goroutine, and one that is never closed leaves nothing behind.
//
// pool.go says why some variables are set with Swap.

import (
	"runtime"
	"sync/atomic"
	"time"
)

// A worker has at most one goroutine at a time.
type worker struct {
	pool    *pool
	number  int         // from 1; it is also the share that the worker prefers
	body    func()      // run, as a method value that is made once, so that starting allocates nothing
	running atomic.Bool // the goroutine has been started and has not yet decided to end

	// inside is the posting that the worker has entered, or nil. It changes
	// with each job, and is kept away from running, which queues read as often.
	_      [cacheLineBytes]byte
	inside atomic.Pointer[posting]

	vainSpins uint // how many of the latest spins ended without news
	_         [cacheLineBytes]byte
}

func (w *worker) init(p *pool, number int) {
	w.pool = p
	w.number = number
	w.body = w.run
}

// start gives the worker a goroutine, unless it has one.
func (w *worker) start() {
	if !w.running.Load() && w.running.CompareAndSwap(false, true) {
		go w.body()
	}
}

func (w *worker) run() {
	for {
		seen := w.serve()
		w.running.Swap(false)

		// A queue that had news just before that swap has counted on this goroutine.
		missedNews := w.pool.news.Load() != seen
		if !missedNews || !w.isWanted() || !w.running.CompareAndSwap(false, true) {
			return
		}
	}
}

func (w *worker) isWanted() bool { return w.number <= min(w.pool.demand()) }

// serve helps with jobs until there has been none for a while, or until
// queues need the worker's core. It returns the last news that it has seen.
func (w *worker) serve() (seen uint64) {
	p := w.pool
	hasNews := func() bool { return p.news.Load() != seen }
	idleSince := clock()
	var worked time.Duration
	yielded := idleSince
	for {
		seen = p.news.Load()
		helpers, spareCores := p.demand()
		if w.number > spareCores {
			return seen
		}
		if began := clock(); w.number <= helpers && w.helpWithAll() {
			worked = clock() - began
			p.yieldIfDue(&yielded)
			idleSince = clock()
		}
		if !spin(idleSince, w.spinTime(worked), hasNews) {
			w.vainSpins++
			return seen
		}
		w.vainSpins = 0
	}
}

// spinTime returns how long to look for the next job. The time halves with each spin in a row that finds
// none: launches are then far apart, or the machine is so busy that spinning keeps the queue from its
// core. Now and then the worker tries the whole time again, in case that has changed.
func (w *worker) spinTime(worked time.Duration) time.Duration {
	tuning := w.pool.tuning
	halvings := w.vainSpins % uint(tuning.SpinRetry)
	return max(w.pool.spinTime(worked)>>halvings, tuning.MinSpinTime)
}

// helpWithAll goes once through the board, and reports whether any job had a share for the worker.
func (w *worker) helpWithAll() (helped bool) {
	for i := range w.pool.board {
		place := &w.pool.board[i]
		if post := place.Load(); post != nil && w.help(post, place) {
			helped = true
		}
	}
	return helped
}

// help works on a posting that was seen at a place on the board, and reports whether it had a share for the worker.
func (w *worker) help(post *posting, place *atomic.Pointer[posting]) bool {
	// The worker enters before it looks again, and a queue takes its posting down
	// before it looks for workers. So either the queue waits, or the worker keeps out.
	w.inside.Swap(post)
	defer w.leave(post)
	if place.Load() != post {
		return false
	}
	own, ok := post.shares.claim(w.number)
	if ok {
		post.work(own)
	}
	return ok
}

// leave ends the worker's use of a posting, and wakes its queue if that sleeps.
func (w *worker) leave(post *posting) {
	w.inside.Swap(nil)
	if !post.asleep.Load() {
		return
	}
	select {
	case post.left <- struct{}{}:
		runtime.Gosched() // Go has put the queue's goroutine next in line for this very core
	default: // the queue has a signal yet to take, and will then look again
	}
}
