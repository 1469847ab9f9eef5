package cpu

// This file lets the queues of a device share its cores.
//
// A queue that has a job for several goroutines posts it on the pool's board, and sets to work.
// The pool's workers see the posting and join in. When no piece is left to start, the queue
// takes the posting down, and waits for those workers that are still in it:
//
//	queue      post ── pieces ─────────── take down ── wait ── post ── pieces ──
//	worker 1   ··· enter ── pieces ───────────────── leave ······ enter ── pieces
//	worker 2           (its thread is asleep)           ········· enter ── pieces
//
// A queue thus does not depend on a worker that has not come, and can do a whole job alone.
// posting.go runs the pieces, share.go divides them, and worker.go is the life of a worker.
//
// Nothing here takes a lock. Where two goroutines must not miss each other, each sets its own variable and
// then looks at the other's, so at least one of them sees the other. They set it with Swap, and ignore the
// result. Store would do on real processors, but qemu's arm64 lets a Load overtake the Store before it.

import (
	"runtime"
	"sync/atomic"
	"time"

	"github.com/braid-gpu/braid/internal/target"
)

// A pool has a worker for each core but one, which is left for a queue's own goroutine.
type pool struct {
	tuning  *target.Workers
	workers []worker

	// board has the jobs that workers may join, and a place for each core. With more queues
	// at work than that, no core is spare.
	board []atomic.Pointer[posting]

	// news grows whenever the board may have more for workers to do. It is all that idle ones read.
	_    [cacheLineBytes]byte
	news atomic.Uint64
	_    [cacheLineBytes]byte
}

func newPool(cores int, tuning *target.Workers) *pool {
	p := &pool{tuning: tuning, workers: make([]worker, cores-1), board: make([]atomic.Pointer[posting], cores)}
	for i := range p.workers {
		p.workers[i].init(p, i+1)
	}
	return p
}

func (p *pool) cores() int { return len(p.board) }

// run is [queue.runJob] for at least two goroutines, and no more than there are cores.
func (p *pool) run(post *posting, j job, pieces, goroutines int) {
	post.job = j
	post.began = clock()
	post.shares = post.shares[:goroutines]
	post.shares.divide(pieces)
	post.helpers.Store(int32(goroutines - 1))

	place := p.put(post)
	post.work(0)
	if place != nil {
		place.Swap(nil)
		p.callWorkers() // other jobs may now have this queue's core
		p.awaitWorkers(post)
	}
	post.job = nil

	if wasHelped := post.shares[1].isClaimed(); wasHelped {
		p.yieldIfDue(&post.yielded)
	}
}

// put puts a posting on the board and returns its place, or nil if the board is full.
func (p *pool) put(post *posting) *atomic.Pointer[posting] {
	for i := range p.board {
		place := &p.board[i]
		if place.Load() == nil && place.CompareAndSwap(nil, post) {
			p.callWorkers()
			return place
		}
	}
	return nil
}

// demand returns how many workers the posted jobs are worth, and how many cores their queues leave.
func (p *pool) demand() (helpers, spareCores int) {
	spareCores = p.cores()
	for i := range p.board {
		if post := p.board[i].Load(); post != nil {
			helpers += int(post.helpers.Load())
			spareCores--
		}
	}
	return helpers, spareCores
}

// callWorkers has as many workers look at the board as it has use for. Those are always the first ones.
func (p *pool) callWorkers() {
	wanted := min(p.demand())
	if wanted == 0 {
		return
	}
	p.news.Add(1)
	for i := range min(wanted, len(p.workers)) {
		p.workers[i].start()
	}
}

// awaitWorkers returns once no worker is in a posting, which must be off the board.
func (p *pool) awaitWorkers(post *posting) {
	next := 0 // the workers before this one are out, and cannot get in again
	allHaveLeft := func() bool {
		for next < len(p.workers) && p.workers[next].inside.Load() != post {
			next++
		}
		return next == len(p.workers)
	}
	if allHaveLeft() || spin(clock(), p.spinTime(clock()-post.began), allHaveLeft) {
		return
	}

	// The queue says that it sleeps before it looks, and a worker leaves before it looks, so one sees the other.
	post.asleep.Swap(true)
	for !allHaveLeft() {
		<-post.left
	}
	post.asleep.Store(false)
}

// spinTime returns how long a goroutine may spin after it has worked for some time.
func (p *pool) spinTime(worked time.Duration) time.Duration {
	return min(p.tuning.SpinTime+time.Duration(p.tuning.SpinsPerWork)*worked, p.tuning.MaxSpinTime)
}

// spin calls done until that returns true, and reports whether it did within a limit since some moment.
//
// Reading the clock between two calls also leaves most of a core to its other hardware thread. The
// calls are counted too, because in a bubble of package testing/synctest the clock would stand still.
func spin(since, limit time.Duration, done func() bool) bool {
	const fastestCall = 4 * time.Nanosecond
	for range int64(limit / fastestCall) {
		if clock()-since > limit {
			break
		}
		if done() {
			return true
		}
	}
	return false
}

// yieldIfDue lets other goroutines run, if the caller last did so long enough ago. A loop of launches
// keeps every core without ever blocking, so they would otherwise wait until Go preempts it.
func (p *pool) yieldIfDue(last *time.Duration) {
	if clock()-*last > p.tuning.YieldTime {
		runtime.Gosched()
		*last = clock()
	}
}

var epoch = time.Now()

func clock() time.Duration { return time.Since(epoch) }
