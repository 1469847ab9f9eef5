package engine

// This file is the one goroutine that hands a flow's kernels to a device that
// works apart from the host. It takes a kernel as soon as those before it have
// been handed over, and polls to learn which have ended.

import (
	"runtime"
	"time"

	"github.com/braid-gpu/braid/internal/backend"
)

const (
	// batchSize is the most kernels that are issued between two polls.
	batchSize = 64

	// The issuer polls without a break for a while after any progress, so that
	// its naps add little to the time that it has already waited.
	pollTime = 10 * time.Millisecond
	napTime  = 500 * time.Microsecond
)

type issuer struct {
	lane
	flow     *Flow
	spreader spreader
	flying   [backend.TrackCount][]*node // by track, in order
	count    int                         // of those
	batch    []*node
	ended    []*node
	after    []predecessor

	chain chain

	wake    chan struct{}
	napping bool // guarded by the flow's mutex
}

func (is *issuer) rouse() {
	if is.napping {
		is.napping = false
		select {
		case is.wake <- struct{}{}:
		default:
		}
	}
}

func (f *Flow) issue() {
	is := &f.issuer
	is.flow = f
	is.lane = lane{device: f.device, gate: f.gate}
	for progress := time.Now(); ; {
		moved, nap := len(is.ended) > 0, time.Since(progress) > pollTime
		if !f.exchange(nap) {
			return
		}
		switch {
		case moved || len(is.batch) > 0:
			progress = time.Now()
		case nap:
			select {
			case <-is.wake:
			case <-time.After(napTime):
			}
		default:
			runtime.Gosched()
		}
		if !is.handChain() {
			for _, n := range is.batch {
				is.hand(n)
			}
		}
		is.poll()
		if is.count == 0 {
			is.vacate()
		}
	}
}

// exchange gives the flow the nodes that have ended, and takes a batch. If there
// is then nothing to do, it stops the issuer and returns false.
func (f *Flow) exchange(nap bool) bool {
	is, p := &f.issuer, &f.pools[tracked]
	f.mu.Lock()
	defer f.mu.Unlock()
	is.endFinished()
	clear(is.batch)
	is.batch = is.batch[:0]
	for len(p.ready) > 0 && len(is.batch) < batchSize && is.count < runAhead {
		n := p.ready.take()
		f.advance(n, issued)
		is.batch = append(is.batch, n)
	}
	for _, n := range is.batch { // a short batch means that more followers may be about to come
		n.sole = len(n.next) == 1 && len(is.batch) == batchSize
	}
	if len(is.batch) == 0 && is.count == 0 {
		is.napping = false
		is.chain.drop()
		f.leave(p, &is.lane)
		return false
	}
	is.napping = nap
	return true
}

// endFinished tells the flow of the nodes that have ended. It needs the flow's mutex.
func (is *issuer) endFinished() {
	for _, n := range is.ended {
		is.flow.end(n)
	}
	clear(is.ended)
	is.ended = is.ended[:0]
}

func (is *issuer) hand(n *node) {
	is.after = is.after[:0]
	is.noteAfter(n)
	if is.gate.Err() != nil || !is.prepare(n) {
		is.drain() // so that nothing ends before what it follows
		is.finish(n)
		return
	}
	at, err := is.spreader.issue(n.task, n.site, is.after)
	is.fly(n, at)
	is.fail(n.site.Wrap(err))
}

// noteAfter adds the places of what a node follows to is.after.
func (is *issuer) noteAfter(n *node) {
	for _, earlier := range n.after {
		is.after = append(is.after, predecessor{earlier.place, earlier.sole})
	}
	n.after, n.firstAfter[0] = nil, nil
}

func (is *issuer) fly(n *node, at place) {
	n.place, is.flying[at.track] = at, append(is.flying[at.track], n)
	is.count++
}

// prepare gets a queue, and memory for the node's arrays.
func (is *issuer) prepare(n *node) bool {
	if !allocated(n.operands) {
		if is.holdsClosed() || is.device.collector.isDue() { // so that the memory of ended work can be reused
			is.drain()
			is.flow.mu.Lock()
			is.endFinished()
			is.flow.mu.Unlock()
		}
		is.fail(n.site.Wrap(allocate(n.operands)))
	}
	hadQueue := is.queue != nil
	is.borrow(n.site)
	if !hadQueue && is.queue != nil {
		is.spreader.queue = is.queue.(backend.Tracks)
	}
	return is.gate.Err() == nil
}

// holdsClosed reports whether the work in flight keeps enough closed memory to be worth waiting for.
func (is *issuer) holdsClosed() bool {
	const worthwhile = 64 << 10
	bytes := 0
	for _, nodes := range is.flying {
		for _, n := range nodes {
			if bytes += closedBytes(n.operands); bytes >= worthwhile {
				return true
			}
		}
	}
	return false
}

// fail stops the flow if there is an error, unless earlier work has faulted.
func (is *issuer) fail(err error) {
	if err != nil {
		is.drain()
		is.gate.fail(err)
	}
}

// poll finishes the nodes that have ended. A fault stops the flow first.
func (is *issuer) poll() {
	if is.count == 0 {
		return
	}
	if is.fail(is.spreader.poll()); is.spreader.queue.Eventful() {
		is.drain()
	}
	is.collect()
}

// drain waits for all that has been issued.
func (is *issuer) drain() {
	if is.count == 0 {
		return
	}
	err := is.spreader.queue.Join()
	if is.wait(); err != nil {
		is.gate.fail(err)
	}
	is.spreader.drained()
	is.collect()
}

func (is *issuer) collect() {
	for track, nodes := range is.flying {
		for len(nodes) > 0 && nodes[0].place.number <= is.spreader.tracks[track].ended {
			is.finish(nodes[0])
			nodes[0], nodes = nil, nodes[1:]
			is.count--
		}
		is.flying[track] = nodes
	}
}

func (is *issuer) finish(n *node) {
	if is.gate.Err() != nil {
		n.noteUnfinished(is.gate, true)
	}
	n.release(nil)
	is.ended = append(is.ended, n)
}
