package dataflow

// This file is the one goroutine that hands a flow's kernels to an asynchronous device. It takes a
// kernel as soon as those before it have been handed over, and polls to learn which have ended.
// It locks the flow once for each burst, not for each kernel:
//
//	exchange ended nodes for a burst ─▶ issue the burst ─▶ poll ─▶ exchange ...

import (
	"runtime"
	"slices"
	"time"

	"github.com/braid-gpu/braid/internal/backend"
	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/run/memory"
	"github.com/braid-gpu/braid/internal/run/runner"
	"github.com/braid-gpu/braid/internal/run/spread"
)

// The issuer polls without a break for pollTime after any progress, so that its
// naps add little to the time that it has already waited.
const (
	pollTime = 10 * time.Millisecond
	napTime  = 500 * time.Microsecond
)

// An issuer is the state of that goroutine. It implements [runner.Burst].
type issuer struct {
	flow     *Flow
	runner   runner.Runner
	tracks   backend.Tracks // the runner's queue; nil until it has one
	spreader spread.Spreader
	chain    runner.Chain

	burst         []*node                     // taken from the pool to issue next
	inFlight      [backend.TrackCount][]*node // issued and not known to have ended; by track, in order
	inFlightCount int
	ended         []*node              // released, and yet to be reported to the flow
	after         []spread.Predecessor // the memory of predecessorsOf

	wake    chan struct{} // ends a nap
	napping bool          // it is, or is about to be, in a nap; the flow's mutex guards this
}

// endNap wakes the issuer if it is napping. It needs the flow's mutex.
func (is *issuer) endNap() {
	if !is.napping {
		return
	}
	is.napping = false
	select {
	case is.wake <- struct{}{}:
	default:
	}
}

// run is the goroutine. It exits when no node is ready or in flight.
func (is *issuer) run() {
	f := is.flow
	is.runner = f.device.NewRunner(f, f.gate, 0)
	is.tracks = nil
	latestProgress := time.Now()
	for {
		anyEnded := len(is.ended) > 0
		mayNap := time.Since(latestProgress) > pollTime
		if !is.exchange(mayNap) {
			return
		}
		switch {
		case anyEnded || len(is.burst) > 0:
			latestProgress = time.Now()
		case mayNap:
			is.nap()
		default:
			runtime.Gosched()
		}
		is.issueBurst()
		is.poll()
		if is.inFlightCount == 0 {
			is.runner.LeaveGate()
		}
	}
}

func (is *issuer) nap() {
	select {
	case <-is.wake:
	case <-time.After(napTime):
	}
}

// exchange gives the flow the nodes that have ended, and takes a burst. If there is then
// nothing to do, it leaves the pool and returns false.
func (is *issuer) exchange(mayNap bool) bool {
	f := is.flow
	p := &f.pools[issuerPool]
	f.mu.Lock()
	defer f.mu.Unlock()
	is.reportEnded()
	is.takeBurst(p)
	if len(is.burst) == 0 && is.inFlightCount == 0 {
		is.napping = false
		is.chain.Drop()
		f.leavePool(p, &is.runner)
		return false
	}
	is.napping = mayNap
	return true
}

// reportEnded tells the flow of the nodes that have ended. It needs the flow's mutex.
func (is *issuer) reportEnded() {
	for _, n := range is.ended {
		is.flow.end(n)
	}
	clear(is.ended)
	is.ended = is.ended[:0]
}

// takeBurst fills is.burst. Taking a node readies the kernels that follow it, so a
// whole chain comes at once. It needs the flow's mutex.
func (is *issuer) takeBurst(p *pool) {
	clear(is.burst)
	is.burst = is.burst[:0]
	tuning := &is.flow.device.Target.Engine
	if is.inFlightCount >= tuning.RunAhead {
		return
	}
	for len(p.ready) > 0 && len(is.burst) < tuning.ChainKernels {
		n := p.ready.take()
		is.flow.advance(n, issued)
		is.burst = append(is.burst, n)
	}
	// A short burst means that the issuer has caught up, so more followers may be about to come.
	isFull := len(is.burst) == tuning.ChainKernels
	for _, n := range is.burst {
		n.oneFollower = isFull && len(n.next) == 1
	}
}

func (is *issuer) issueBurst() {
	if len(is.burst) == 0 || is.chain.Start(&is.runner, is, len(is.burst)) {
		return
	}
	for _, n := range is.burst {
		is.issue(n)
	}
}

// issue hands one node to the device, or skips it if the flow has stopped.
func (is *issuer) issue(n *node) {
	after := is.predecessorsOf(n)
	if is.runner.Stopped() || !is.allocate(n) || !is.acquire(n.site) {
		is.skip(n)
		return
	}
	place, err := is.spreader.Issue(n.task, n.site, after)
	is.addInFlight(n, place)
	is.failIf(n.site.Wrap(err))
}

// IsChain implements [runner.Burst]. Only the next kernel may follow one within a chain,
// since any other node would have to wait for the whole chain.
func (is *issuer) IsChain() bool {
	for i, n := range is.burst {
		if !runner.CanChain(n.task) || !memory.AllAllocated(n.operands) {
			return false
		}
		if i > 0 && !n.isOnlyFollowerOf(is.burst[i-1]) {
			return false
		}
	}
	return true
}

func (n *node) isOnlyFollowerOf(earlier *node) bool {
	return earlier.oneFollower && slices.Contains(n.after, earlier)
}

// Task implements [runner.Burst].
func (is *issuer) Task(i int) (plan.Task, errs.Site) { return is.burst[i].task, is.burst[i].site }

// Launch implements [runner.Burst]. All the nodes share one place.
func (is *issuer) Launch(compiled backend.CompiledGraph) {
	site := is.burst[0].site
	// The predecessors within the burst have no place yet, and so count as ended. The chain's own edges order them.
	after := is.predecessorsOf(is.burst...)
	if !is.acquire(site) {
		is.skip(is.burst...)
		return
	}
	place, err := is.spreader.Launch(compiled, after)
	for _, n := range is.burst {
		is.addInFlight(n, place)
	}
	is.failIf(site.Wrap(err))
}

// predecessorsOf returns the places of what some nodes follow, which the nodes then forget.
// The list is valid until the next call.
func (is *issuer) predecessorsOf(nodes ...*node) []spread.Predecessor {
	is.after = is.after[:0]
	for _, n := range nodes {
		for _, earlier := range n.after {
			is.after = append(is.after, spread.Predecessor{Place: earlier.place, OneFollower: earlier.oneFollower})
		}
		n.after = nil
		n.firstAfter[0] = nil
	}
	return is.after
}

// acquire gets a queue, and reports whether the issuer may give it work.
func (is *issuer) acquire(site errs.Site) bool {
	if !is.runner.Acquire(site) {
		return false
	}
	if is.tracks == nil {
		is.tracks = is.runner.Tracks()
		is.spreader.SetQueue(is.tracks)
	}
	return !is.runner.Stopped()
}

// allocate gives memory to a node's arrays, and reports whether all is well.
func (is *issuer) allocate(n *node) bool {
	if memory.AllAllocated(n.operands) {
		return true
	}
	f := is.flow
	if is.holdsClosedMemory() || f.device.Memory.CollectionIsDue() {
		// The work in flight ends first, so that its memory can be reused.
		is.Drain()
		f.mu.Lock()
		is.reportEnded()
		f.mu.Unlock()
	}
	is.failIf(n.site.Wrap(memory.AllocateAll(n.operands)))
	return !is.runner.Stopped()
}

// holdsClosedMemory reports whether the work in flight keeps enough closed memory to be worth waiting for.
func (is *issuer) holdsClosedMemory() bool {
	const worthwhile = 64 << 10
	bytes := 0
	for _, nodes := range is.inFlight {
		for _, n := range nodes {
			bytes += memory.ClosedBytes(n.operands)
			if bytes >= worthwhile {
				return true
			}
		}
	}
	return false
}

func (is *issuer) addInFlight(n *node, place spread.Place) {
	n.place = place
	is.inFlight[place.Track()] = append(is.inFlight[place.Track()], n)
	is.inFlightCount++
}

// skip finishes nodes of a flow that has stopped, without issuing them.
func (is *issuer) skip(nodes ...*node) {
	is.Drain() // so that nothing ends before what it follows
	for _, n := range nodes {
		is.finish(n)
	}
}

// failIf stops the flow if there is an error. A fault in earlier work takes precedence.
func (is *issuer) failIf(err error) {
	if err != nil {
		is.Drain()
		is.flow.gate.Fail(err)
	}
}

// poll finishes the nodes that have ended. A fault stops the flow first.
func (is *issuer) poll() {
	if is.inFlightCount == 0 {
		return
	}
	is.failIf(is.spreader.Poll())
	if is.tracks.NeedsWait() {
		is.Drain()
	}
	is.finishEnded()
}

// Drain implements [runner.Burst]. It waits for all the nodes in flight, and finishes them.
func (is *issuer) Drain() {
	if is.inFlightCount == 0 {
		return
	}
	err := is.tracks.Join()
	is.runner.AwaitQueue()
	if err != nil {
		is.flow.gate.Fail(err)
	}
	is.spreader.NoteAllEnded()
	is.finishEnded()
}

// finishEnded finishes the nodes in flight that the spreader knows to have ended.
func (is *issuer) finishEnded() {
	for track, nodes := range is.inFlight {
		for len(nodes) > 0 && is.spreader.HasEnded(nodes[0].place) {
			is.finish(nodes[0])
			nodes[0] = nil
			nodes = nodes[1:]
			is.inFlightCount--
		}
		is.inFlight[track] = nodes
	}
}

// finish releases a node. The flow learns of its end at the next exchange.
func (is *issuer) finish(n *node) {
	if is.runner.Stopped() {
		is.flow.noteUnfinished(n, true)
	}
	n.release(nil)
	is.ended = append(is.ended, n)
}
