package cuda

// This file waits for a queue. A graph with loops may suspend itself, which ends its launch
// early. So whoever finds the stream idle must launch such a graph again, until it has really ended.

import (
	"errors"
	"sync/atomic"
)

// Idle implements [backend.Queue]. It also resumes a compiled graph that has suspended itself.
func (q *queue) Idle() bool {
	if q.device.ctx.Busy(q.stream) {
		return false
	}
	resumed := q.resume()
	return !resumed
}

// Wait implements [backend.Queue].
func (q *queue) Wait() error {
	if err := q.drain(); err != nil {
		return err
	}
	q.mayFault = false
	if q.mayHaveLines {
		defer q.dropPrinters()
		if err := q.flushLines(); err != nil {
			return err
		}
	}
	return q.takeFault()
}

// drain waits for the stream, and resumes its compiled graph for as long as that is suspended.
func (q *queue) drain() error {
	for {
		q.pendingErr = errors.Join(q.pendingErr, q.awaitStream())
		resumed := q.resume()
		if !resumed {
			break
		}
	}
	err := q.pendingErr
	q.pendingErr = nil
	return err
}

// awaitStream returns when the stream is idle. It sleeps on an event only if there is something to wait for.
func (q *queue) awaitStream() error {
	ctx := q.device.ctx
	if ctx.Busy(q.stream) {
		return ctx.Await(q.done, q.stream)
	}
	return ctx.Sync(q.stream)
}

// start launches a compiled graph, which the queue must then wait for if it has loops.
func (q *queue) start(cg *compiledGraph) error {
	card, ctx := q.device.card, q.device.ctx
	return card.withRetry(func() error {
		if !cg.hasLoops {
			return ctx.LaunchExec(cg.exec, q.stream)
		}
		card.loops.enter(q)
		if err := ctx.LaunchExec(cg.exec, q.stream); err != nil {
			card.loops.leave(q)
			return err
		}
		q.looping = cg
		return nil
	})
}

// resume must be called whenever the stream is found idle. It launches the queue's
// compiled graph again if that has suspended itself, and reports whether it has.
func (q *queue) resume() bool {
	cg := q.looping
	if cg == nil {
		return false
	}
	q.looping = nil
	q.device.card.loops.leave(q)
	wasSuspended := atomic.SwapUint32(&q.mailbox.Suspended, 0) != 0
	if !wasSuspended || q.pendingErr != nil {
		return false
	}
	q.pendingErr = q.start(cg)
	return true
}
