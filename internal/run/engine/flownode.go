package engine

// This file says when a flow's node may start. A node passes through stages, and
// each edge waits for one of them. That is what lets kernels queue up on the
// device behind unfinished ones, and lets the device go on while a host function
// looks at its copy of an array, yet keeps all that Go code can see in order.

import (
	"container/heap"

	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
)

type stage uint8

const (
	queued  stage = iota
	issued        // the issuer has it, and will hand it to the device before any that it takes later
	done          // it has no more use for its arrays
	settled       // it has ended, and so has all that it follows
)

type node struct {
	id     int
	site   errs.Site
	pool   poolID
	strict bool // whether Go code can see what it does

	task   plan.Task // what it accesses, and for a kernel what it runs
	errand *Errand   // what it accesses, if it has no task
	run    func(*Porter) error
	err    error // what it fails with instead of running

	operands []plan.Operand // that it holds
	signals  *signals

	links []link // the work of other streams and flows, if all that the node does is wait for that

	// A named site is valid only while its label is reachable. One of these holds that label.
	from  *plan.Plan
	label *errs.Label

	// Guarded by the flow's mutex.
	stage     stage
	waiting   int // edges that keep it from starting
	unsettled int // nodes that it follows, and itself until it ends
	next      []*node
	after     []*node  // the nodes of the issuer that it follows, until it is issued
	watcher   *watcher // for other flows to wait for its end; may be nil

	// For the issuer.
	place place
	sole  bool

	firstNext, firstAfter [1]*node // enough for a chain
}

// kernelNode takes a Launch, Copy, Fill or empty task.
func (f *Flow) kernelNode(t plan.Task, site errs.Site) *node {
	if f.device.compiler != nil {
		return &node{site: site, pool: tracked, task: t}
	}
	return &node{site: site, pool: computed, task: t}
}

func hostNode(t plan.Task, site errs.Site, run func(*Porter) error) *node {
	return &node{site: site, pool: hosted, strict: true, task: t, run: run}
}

// planNode runs p, which accesses what t does, as a stream would.
func (f *Flow) planNode(p *plan.Plan, t plan.Task, site errs.Site) *node {
	n := &node{site: site, pool: planned, strict: plan.NeedsHost(t), task: t, run: func(porter *Porter) error { return porter.runPlan(p) }}
	var scratch int64
	for _, b := range p.Temps {
		scratch += int64(b.Bytes)
	}
	switch {
	case plan.Contains[*plan.Host](t) || len(p.Signals) > 0:
		n.pool = hosted
	case scratch > f.device.Info.Memory/(4*maxPlans):
		n.pool = bulky
	}
	return n
}

func (n *node) hold(f *Flow) error {
	var buffer [usualOperands]plan.Operand
	operands := plan.AppendOperands(buffer[:0], n.task, n.site)
	if n.errand != nil {
		for _, u := range n.errand.Uses {
			operands = append(operands, plan.Operand{Use: u, Site: n.site})
		}
	}
	operands = withoutTemps(operands)
	err := f.device.holdFor(f.id, operands)
	if err == nil {
		n.operands = append(n.operands, operands...)
	}
	return err
}

func (n *node) claim(tr *plan.Tracker) {
	switch {
	case n.err != nil || n.errand != nil && n.errand.Barrier:
		tr.ClaimAll()
	case n.errand != nil:
		for _, u := range n.errand.Uses {
			tr.ClaimUse(u)
		}
		tr.Claim(&plan.Transfer{Slice: n.errand.Reads})
	default:
		tr.Claim(n.task)
	}
}

// release gives up what a node holds. Events that it has not recorded fail with err.
func (n *node) release(err error) {
	drop(n.operands)
	n.signals.abandon(err)
}

// noteUnfinished tells the device of a node that the gate may have kept from finishing.
func (n *node) noteUnfinished(g *gate, started bool) {
	if g.reported.Load() {
		return
	}
	g.noteDropped(n.task, started, n.site)
	if n.errand != nil {
		g.noteDropped(n.errand.For, started, n.site)
	}
	if n.err != nil && g.stoppedByClose() {
		g.device.failures.add(g, n.site.Wrap(n.err))
	}
	for _, op := range n.operands {
		if shared(&op) != nil {
			g.spoil(op.Use)
		}
	}
}

// awaits returns the stage that an earlier node must reach before n can start.
func (n *node) awaits(earlier *node) stage {
	switch {
	case n.strict:
		return settled
	case n.pool == tracked && earlier.pool == tracked:
		return issued
	}
	return done
}

// The methods below need f.mu.

// link adds n to the graph, and returns its ID.
func (f *Flow) link(n *node, deps []int) int {
	n.id, n.unsettled, n.next, n.after = f.nextID, 1, n.firstNext[:0], n.firstAfter[:0]
	f.nodes[n.id] = n
	f.nextID++
	for _, id := range deps {
		earlier := f.nodes[id]
		if earlier == nil {
			continue
		}
		earlier.next = append(earlier.next, n)
		n.unsettled++
		awaited := n.awaits(earlier)
		if earlier.stage < awaited {
			n.waiting++
		}
		if awaited == issued {
			n.after = append(n.after, earlier)
		}
	}
	if n.waiting == 0 {
		f.start(n)
	}
	return n.id
}

// advance brings n to a stage, unless it is there already.
func (f *Flow) advance(n *node, to stage) {
	if n.stage >= to {
		return
	}
	n.stage = to
	if to == done && n.watcher != nil {
		n.watcher.finish(f.gate)
	}
	for _, later := range n.next {
		if later.awaits(n) == to {
			if later.waiting--; later.waiting == 0 {
				f.start(later)
			}
		}
	}
}

// end notes that a node has ended, and settles all that this allows.
func (f *Flow) end(n *node) {
	f.advance(n, done)
	n.operands, n.task, n.errand, n.run = nil, nil, nil, nil
	work := append(f.settling, n)
	for len(work) > 0 {
		n, work[len(work)-1], work = work[len(work)-1], nil, work[:len(work)-1]
		if n.unsettled--; n.unsettled == 0 {
			f.advance(n, settled)
			work, n.next, n.firstNext[0] = append(work, n.next...), nil, nil
			f.retire(n)
		}
	}
	f.settling = work
}

func (f *Flow) retire(n *node) {
	delete(f.nodes, n.id)
	if oldest := f.firstUnfinished(); n.id == oldest {
		for oldest++; oldest < f.nextID && f.nodes[oldest] == nil; {
			oldest++
		}
		f.oldest.Store(int64(oldest))
	}
	if len(f.nodes) == flowLimit/2 { // waking submitters for each node would cost more than the node
		f.room.Broadcast()
	}
	for i := len(f.waiters) - 1; i >= 0; i-- {
		w := &f.waiters[i]
		if n.id >= w.below {
			continue
		}
		if w.left--; w.left == 0 {
			f.answer(w.waiter)
			f.waiters = append(f.waiters[:i], f.waiters[i+1:]...)
		}
	}
}

// readyNodes is a heap that yields nodes in program order, so that a flow uses
// little more memory at once than a stream would.
type readyNodes []*node

func (r readyNodes) Len() int           { return len(r) }
func (r readyNodes) Less(i, j int) bool { return r[i].id < r[j].id }
func (r readyNodes) Swap(i, j int)      { r[i], r[j] = r[j], r[i] }
func (r *readyNodes) Push(n any)        { *r = append(*r, n.(*node)) }

func (r *readyNodes) Pop() any {
	last := len(*r) - 1
	n := (*r)[last]
	(*r)[last], *r = nil, (*r)[:last]
	return n
}

func (r *readyNodes) take() *node { return heap.Pop(r).(*node) }
