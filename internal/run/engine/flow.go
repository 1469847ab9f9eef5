package engine

// This file is the side of a flow that its users call. A flow is a graph that
// grows at one end and is retired at the other: each task becomes a node, with
// edges from those earlier nodes that it conflicts with and that have not settled.
// flownode.go says when a node may start, and flowwork.go and flowissue.go run it.

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
)

// flowLimit is how many nodes can be unsettled before submitting blocks.
const flowLimit = 4096

// A Flow runs tasks as if in the order submitted. The first error stops it for good.
type Flow struct {
	device *Device
	id     owner
	gate   *gate
	issuer issuer
	bus    chan struct{} // a token for each transfer that is under way

	oldest    atomic.Int64 // an ID before which all nodes have settled
	committed atomic.Bool  // the flow has written back its slices, so nothing can fail it

	mu         sync.Mutex
	room       sync.Cond
	tracker    *plan.Tracker
	nodes      map[int]*node // those not settled
	nextID     int
	forgetAt   int // the ID at which to prune the tracker
	pools      [poolCount]pool
	workers    int   // in all pools
	entered    bool  // whether the flow counts as a user of the device
	over       bool  // its owner has finished or closed it, so Device.Sync leaves its error out
	refusal    *gate // holds the error of the first work that came after a Finish that succeeded
	latestLink int   // the ID of the latest node that waits for other streams' and flows' work
	waiters    []flowWaiter
	settling   []*node
}

var lastOwner atomic.Uint64

func newOwner() owner { return owner(lastOwner.Add(1)) }

// NewFlow returns a flow, which holds no resources while it is idle.
func (d *Device) NewFlow() *Flow {
	f := &Flow{
		device: d, id: newOwner(), gate: d.newGate("flow"),
		bus: make(chan struct{}, maxTransfers), nodes: map[int]*node{}, forgetAt: flowLimit,
	}
	f.room.L = &f.mu
	f.issuer.wake = make(chan struct{}, 1)
	f.tracker = plan.NewTracker(func(deps []int) int { return f.link(f.kernelNode(nil, 0), deps) })
	return f
}

// A Coherence is what package flow knows of one of a flow's arrays. The engine only carries it.
type Coherence interface{ IsCoherence() }

// ownedStorage is that of an array of a flow. Keeping its coherence here, and not in
// the flow, lets both be collected once the array is unreachable.
type ownedStorage struct {
	*allocation
	coherence Coherence
}

// Adopt gives a buffer storage that only this flow may use, allocated when first needed.
func (f *Flow) Adopt(b *plan.Buffer, c Coherence) {
	f.device.Adopt(b)
	a := allocationOf(b)
	a.owner = f.id
	b.Storage = &ownedStorage{a, c}
}

// CoherenceOf returns what was given to Adopt, or nil if the buffer is not this flow's.
func (f *Flow) CoherenceOf(b *plan.Buffer) Coherence {
	if owned, ok := b.Storage.(*ownedStorage); ok && owned.owner == f.id {
		return owned.coherence
	}
	return nil
}

// CanUse reports whether the flow could use an adopted buffer just now.
func (f *Flow) CanUse(b *plan.Buffer) bool {
	a := allocationOf(b)
	return a.device == f.device && (a.owner == anyone || a.owner == f.id) && !a.closed()
}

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
	if err == nil {
		err = f.device.checkSupport(t, site)
	}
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
	if err == nil { // here, since an array that cannot be used is known by the line of its Do
		err = f.device.holdFor(f.id, p.Arrays)
	}
	if err == nil {
		defer drop(p.Arrays)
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
	plan.WalkSeq(t, "", func(step plan.Task, _ string) {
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
	var links []link
	if n.err == nil {
		n.err = n.hold(f)
	}
	if n.err == nil { // before its records are published, or it could follow work that waits for them
		links, n.err = f.linksFor(n.operands)
	}
	if len(signals) > 0 {
		var err error
		n.signals, err = newSignals(f.device, f.id, signals)
		n.err = cmp.Or(n.err, err)
		n.signals.publish()
	}
	if n.err != nil {
		n.pool, n.strict = hosted, true
	} else if n.site.Name() == "" {
		n.site = plan.SiteOf(n.task, n.site)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if !f.entered && f.gate.Err() == nil {
		if err := f.device.enter(f.id, f); err != nil {
			f.gate.stop(n.site.Wrap(err))
		} else {
			f.entered = true
		}
	}
	if err := f.gate.Err(); err != nil {
		n.noteUnfinished(f.gate, false)
		n.release(err)
		f.rest() // the gate may have shut since the flow entered
		return
	}
	if f.nextID >= f.forgetAt {
		f.forget()
	}
	var foreign []int
	if links != nil {
		foreign = []int{f.linkNode(links, n)}
	}
	n.claim(f.tracker)
	deps := f.tracker.Deps()
	if foreign != nil {
		deps = slices.Concat(deps, foreign)
	}
	f.tracker.Add(f.link(n, deps))
	f.device.noteUser(f.id, n.id, n.operands)
}

// forget needs f.mu.
func (f *Flow) forget() {
	f.tracker.Forget(func(id int) bool { return f.nodes[id] == nil })
	f.forgetAt = f.nextID + max(flowLimit, len(f.nodes))
}

// rest needs f.mu. It lets the device close once the flow has nothing left to do.
func (f *Flow) rest() {
	if !f.entered || f.workers > 0 || len(f.nodes) > 0 {
		return
	}
	f.forget()
	f.entered = false
	f.device.forget(f.id)
	if f.gate.Err() != nil {
		watchOwner(f, f.gate, f.over)
	}
	f.device.users.Done()
}

func (f *Flow) firstUnfinished() int { return int(f.oldest.Load()) }

func (f *Flow) forgetEnded() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.forget()
}

func (f *Flow) watch(position int) *watcher {
	f.mu.Lock()
	defer f.mu.Unlock()
	n := f.nodes[position]
	if n == nil || n.stage >= done {
		return nil
	}
	if n.watcher == nil {
		n.watcher = newWatcher()
	}
	return n.watcher
}
