package cpu

// This file is a job as it stands on a pool's board, and one goroutine's work on it.

import (
	"sync/atomic"
	"time"
)

// A posting is a job that is shared. Each queue has one, which it uses again and again.
type posting struct {
	// A worker may read these three only once it has entered the posting.
	job    job
	shares shares
	began  time.Duration

	queue   *queue
	helpers atomic.Int32  // how many workers the job is worth
	asleep  atomic.Bool   // the queue has stopped spinning, and needs a signal when a worker leaves
	left    chan struct{} // carries that signal
	yielded time.Duration // when the queue last let other goroutines run
}

func newPosting(q *queue, cores int) *posting {
	return &posting{queue: q, shares: make(shares, cores), left: make(chan struct{}, 1)}
}

// work runs pieces for the goroutine that has claimed a share, until none is left to start.
func (post *posting) work(own int) {
	c := chunkPool.Get().(*paddedChunk)
	defer chunkPool.Put(c)
	for post.queue.isLive() {
		number, ok := post.shares[own].takeFirst()
		if !ok {
			post.letWorkersArrive()
			number, ok = post.shares.steal(own)
		}
		if !ok {
			return
		}
		post.job.runPiece(c, number)
	}
}

// letWorkersArrive holds back a thief during the first moments of a job, unless every share has its
// goroutine. A share can take less time than a worker needs to see the news. Stealing it would
// move its data to another core's cache, and back in the next launch, which takes far longer.
func (post *posting) letWorkersArrive() {
	next := 1 // the shares before this one have their goroutines
	spin(post.began, post.queue.device.target.Workers.ArrivalTime, func() bool {
		for next < len(post.shares) && post.shares[next].isClaimed() {
			next++
		}
		return next == len(post.shares)
	})
}
