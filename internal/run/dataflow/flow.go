// Package dataflow runs tasks as if in the order submitted, but overlaps those whose data allows it.
// It is the engine's side of package flow, which decides what moves between slices and the device.
//
// A [Flow] is a graph that grows at one end and is retired at the other. Each task becomes a node,
// with edges from those earlier nodes that it conflicts with and that have not settled. A node
// starts once each of those has made enough progress; see graph.go. The first error shuts the
// flow's one gate, and from then on nodes pass through the graph without running.
//
// Nodes that are ready wait in one of several pools, each with goroutines that exist only while it
// has nodes; see pool.go. On a GPU, all plain kernels go to one goroutine, the issuer, which spreads
// them over the tracks of a queue without waiting for them; see issuer.go. Every other node is run to
// its end by a [Worker].
//
// Only one goroutine at a time may submit; package flow sees to that. The rest may be called by any.
// A flow's mutex guards its graph, its pools and its waiters, and is not held while a node runs. It
// is taken after that of the running host functions, and before those of an array's users, of the
// registry and of the gates. No goroutine holds the mutexes of two flows, or of a flow and a stream.
package dataflow

import (
	"sync"
	"sync/atomic"

	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/run/client"
	"github.com/braid-gpu/braid/internal/run/gate"
	"github.com/braid-gpu/braid/internal/run/memory"
	"github.com/braid-gpu/braid/internal/run/runner"
)

// nodeLimit is how many nodes can be unsettled before submitting blocks. It is in docs/limits.md.
const nodeLimit = 4096

// A Flow runs tasks as if in the order submitted. The first error stops it for good.
// It implements [client.Client].
type Flow struct {
	device    *runner.Device
	id        client.ID
	gate      *gate.Gate
	issuer    issuer
	transfers chan struct{} // holds a token for each transfer that is under way

	firstUnsettled atomic.Int64 // the position before which all nodes have settled
	committed      atomic.Bool  // the flow has written back its slices, so nothing can fail it

	mu   sync.Mutex
	room sync.Cond // signalled when the nodes have fallen to half their limit, or the flow is stopped

	tracker       *plan.Tracker
	nodes         map[int]*node // those that have not settled, by position
	nextPosition  int
	forgetAt      int     // the position at which to prune the tracker
	latestWaiting int     // the position of the latest node that waits for other streams' and flows' work
	settling      []*node // the memory of end's stack

	pools      [poolCount]pool
	goroutines int  // of all pools
	active     bool // the flow is in the device's registry

	waiters []waiter
	over    bool       // its owner has finished or closed it, so Device.Sync leaves its error out
	refusal *gate.Gate // holds the error of the first work that came after a Finish that succeeded
}

// New returns a flow, which holds no resources while it is idle.
func New(d *runner.Device) *Flow {
	f := &Flow{
		device:    d,
		id:        client.NewID(),
		gate:      d.Clients.Gates().New("flow"),
		transfers: make(chan struct{}, d.Target.Engine.FlowTransfers),
		nodes:     map[int]*node{},
		forgetAt:  nodeLimit,
	}
	f.room.L = &f.mu
	f.issuer.flow = f
	f.issuer.wake = make(chan struct{}, 1)
	f.tracker = plan.NewTracker(f.insertJoin)
	f.tracker.Hurry()
	return f
}

// Adopt gives a buffer storage that only this flow may use, allocated when first needed.
func (f *Flow) Adopt(b *plan.Buffer, c memory.Coherence) { f.device.Memory.AdoptFor(f.id, b, c) }

// CoherenceOf returns what was given to Adopt, or nil if the buffer is not this flow's.
func (f *Flow) CoherenceOf(b *plan.Buffer) memory.Coherence { return memory.CoherenceOf(b, f.id) }

// CanUse reports whether the flow could use an adopted buffer just now.
func (f *Flow) CanUse(b *plan.Buffer) bool { return f.device.Memory.CanUse(f.id, b) }

// AwaitRoom blocks while the flow is full. Nothing else that submits ever blocks.
func (f *Flow) AwaitRoom() {
	f.mu.Lock()
	defer f.mu.Unlock()
	for len(f.nodes) >= nodeLimit && f.gate.Err() == nil {
		f.room.Wait()
	}
}

// activate puts the flow in the device's registry, unless it is there or has stopped. If the
// device is closed, that stops the flow, with an error at a site. It needs f.mu.
func (f *Flow) activate(site errs.Site) {
	if f.active || f.gate.Err() != nil {
		return
	}
	if err := f.device.Clients.Activate(f.id, f); err != nil {
		f.gate.Stop(site.Wrap(err))
		return
	}
	f.active = true
}

// deactivateIfIdle lets the device close once the flow has nothing left to do. It needs f.mu.
func (f *Flow) deactivateIfIdle() {
	if !f.active || f.goroutines > 0 || len(f.nodes) > 0 {
		return
	}
	f.forgetSettled()
	f.active = false
	f.device.Clients.Deactivate(f.id)
	if f.gate.Err() != nil {
		gate.WatchOwner(f, f.gate, f.over)
	}
	f.device.Clients.AllowClose()
}

// ForgetEnded implements [client.Client].
func (f *Flow) ForgetEnded() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.forgetSettled()
}

// forgetSettled prunes the tracker, which keeps the arrays that it knows alive. It needs f.mu.
func (f *Flow) forgetSettled() {
	f.tracker.Forget(func(position int) bool { return f.nodes[position] == nil })
	f.forgetAt = f.nextPosition + max(nodeLimit, len(f.nodes))
}
