package engine

// This file is the side of a flow that its users call. A flow is a graph that
// grows at one end and is retired at the other: each task becomes a node, with
// edges from those earlier nodes that it conflicts with and that have not settled.
// flownode.go says when a node may start, and flowwork.go and flowissue.go run it.

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/braid-gpu/braid/internal/backend"
	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
)

// flowLimit is how many nodes can be unsettled before submitting blocks.
const flowLimit = 4096

// A Flow runs tasks as if in the order submitted. The first error stops it for good.
type Flow struct {
	device *Device
	id     owner
	gate   *backend.Gate
	issuer issuer
	bus    chan struct{} // a token for each transfer that is under way

	mu       sync.Mutex
	room     sync.Cond
	tracker  *plan.Tracker
	nodes    map[int]*node // those not settled
	nextID   int
	forgetAt int // the ID at which to prune the tracker
	pools    [poolCount]pool
	workers  int  // in all pools
	entered  bool // whether the flow counts as a user of the device
	reported bool // whether its owner has been told how it ended
	waiters  []flowWaiter
	settling []*node
}

// A flowWaiter waits for the nodes that were unsettled when it came.
type flowWaiter struct {
	*waiter
	below, left int
}

var lastOwner atomic.Uint64

// NewFlow returns a flow, which holds no resources while it is idle.
func (d *Device) NewFlow() *Flow {
	f := &Flow{
		device: d, id: owner(lastOwner.Add(1)), gate: d.newGate("flow"),
		bus: make(chan struct{}, maxTransfers), nodes: map[int]*node{}, forgetAt: flowLimit,
	}
	f.room.L = &f.mu
	f.issuer.wake = make(chan struct{}, 1)
	f.tracker = plan.NewTracker(func(deps []int) int { return f.link(f.kernelNode(nil, 0), deps) })
	return f
}

// Adopt gives a buffer storage that only this flow may use, allocated when first needed.
func (f *Flow) Adopt(b *plan.Buffer) {
	f.device.Adopt(b)
	allocationOf(b).owner = f.id
}

// Context returns a context that ends, with the cause, once the flow has failed or been cancelled.
func (f *Flow) Context() context.Context { return f.gate.Context() }

// AwaitRoom blocks while the flow is full. Nothing else that submits ever blocks.
func (f *Flow) AwaitRoom() {
	f.mu.Lock()
	defer f.mu.Unlock()
	for len(f.nodes) >= flowLimit && f.gate.Err() == nil {
		f.room.Wait()
	}
}

// Submit adds a task. If err is not nil, the task fails with it when all before it have ended.
func (f *Flow) Submit(t plan.Task, usesTemps bool, err error, site errs.Site) {
	switch t.(type) {
	case *plan.Launch, *plan.Copy, *plan.Fill, *plan.Foreign, *plan.Transfer, *plan.Host:
		if !usesTemps && err == nil {
			f.addTask(t, site, nil)
			return
		}
	}
	var p *plan.Plan
	if err == nil {
		p, err = plan.Lower(t, site)
	}
	switch {
	case err != nil:
		f.add(&node{site: site, pool: hosted, err: err}, signalsIn(t))
	case len(p.Temps) > 0 || hasChild(t):
		// Temporaries are allocated and released as a whole, and the edges of a
		// user's graph cannot be inferred again.
		f.add(f.planNode(p, p.Graph, site), p.Signals)
	default:
		for _, n := range p.Graph.Nodes {
			if n.Task != nil {
				f.addTask(n.Task, n.Site, p)
			}
		}
	}
}

func hasChild(t plan.Task) (found bool) {
	plan.Steps(t, "", func(step plan.Task, _ string) {
		_, child := step.(*plan.Graph)
		found = found || child
	})
	return found
}

// addTask takes a task that is lowered and uses no temporaries, and the plan that it is from, if any.
func (f *Flow) addTask(t plan.Task, site errs.Site, from *plan.Plan) {
	var (
		n       *node
		signals []*plan.Signal
	)
	switch t := t.(type) {
	case *plan.Branch, *plan.Loop:
		n = f.planNode(&plan.Plan{Graph: &plan.Graph{Nodes: []plan.Node{{Task: t, Site: site}}}}, t, site)
	case *plan.Transfer:
		n = hostNode(t, site, func(p *Porter) error { return p.transfer(t) })
	case *plan.Host:
		n = hostNode(t, site, func(p *Porter) error { return p.visit(t) })
	case *plan.Signal:
		n, signals = hostNode(t, site, func(p *Porter) error { p.signal(t, site); return nil }), []*plan.Signal{t}
	default:
		n = f.kernelNode(t, site)
	}
	n.from = from
	f.add(n, signals)
}

// Send adds an errand.
func (f *Flow) Send(e *Errand, site errs.Site) {
	n := &node{site: site, pool: hosted, strict: !e.Unseen, errand: e, run: e.Run}
	if e.Name != "" {
		n.label = site.Label(e.Name)
		n.site = n.label.Site
	}
	f.add(n, nil)
}

func (f *Flow) add(n *node, signals []*plan.Signal) {
	if n.err == nil {
		n.err = n.hold(f)
	}
	if len(signals) > 0 {
		var err error
		if n.signals, err = newSignals(f.device, signals); n.err == nil {
			n.err = err
		}
		n.signals.publish()
	}
	if n.err != nil {
		n.pool, n.strict = hosted, true
	}

	f.mu.Lock()
	defer f.mu.Unlock()
	if !f.entered && f.gate.Err() == nil {
		if err := f.device.enter(f); err != nil {
			f.gate.Shut(n.site.Wrap(err))
		} else {
			f.entered = true
		}
	}
	if err := f.gate.Err(); err != nil {
		n.release(err)
		f.rest() // the gate may have shut since the flow entered
		return
	}
	if f.nextID >= f.forgetAt {
		f.forget()
	}
	n.claim(f.tracker)
	f.tracker.Add(f.link(n, f.tracker.Deps()))
}

// forget needs f.mu.
func (f *Flow) forget() {
	f.tracker.Forget(func(id int) bool { return f.nodes[id] == nil })
	f.forgetAt = f.nextID + max(flowLimit, len(f.nodes))
}

func (f *Flow) await(bool) *waiter {
	w := waiters.Get().(*waiter)
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.nodes) == 0 {
		f.answer(w)
	} else {
		f.waiters = append(f.waiters, flowWaiter{w, f.nextID, len(f.nodes)})
	}
	return w
}

// answer needs f.mu.
func (f *Flow) answer(w *waiter) {
	if f.reported {
		w.result <- nil
	} else {
		w.result <- f.gate.Err()
	}
}

// Finish waits for the tasks and returns the first error. If ctx ends first, it cancels them.
func (f *Flow) Finish(ctx context.Context) error {
	err := ctx.Err()
	if err == nil {
		select {
		case <-f.await(false).result:
		case <-ctx.Done():
			err = ctx.Err()
		}
	}
	switch earlier := f.gate.Err(); {
	case err == nil:
		err = cmp.Or(earlier, f.device.Err())
	case earlier != nil:
		err = errors.Join(err, earlier)
	}
	f.Cancel(err)
	return err
}

// Cancel stops the tasks without waiting for them, and leaves Device.Sync no error to report.
func (f *Flow) Cancel(cause error) {
	f.gate.Shut(cause)
	f.mu.Lock()
	defer f.mu.Unlock()
	f.reported = true
	f.room.Broadcast()
	if !f.entered {
		f.device.forget(f)
	}
}

// rest needs f.mu. It lets the device close once the flow has nothing left to do.
func (f *Flow) rest() {
	if !f.entered || f.workers > 0 || len(f.nodes) > 0 {
		return
	}
	f.forget()
	if f.entered = false; f.reported || f.gate.Err() == nil {
		f.device.forget(f)
	}
	f.device.users.Done()
}
