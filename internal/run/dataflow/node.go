package dataflow

import (
	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/run/client"
	"github.com/braid-gpu/braid/internal/run/event"
	"github.com/braid-gpu/braid/internal/run/memory"
	"github.com/braid-gpu/braid/internal/run/spread"
)

// A node is one task of a flow.
type node struct {
	position   int
	site       errs.Site
	pool       poolID
	observable bool // Go code can see what it does

	// What the node does. One with an error does nothing else, and one with none of these only joins edges.
	err      error      // what it fails with instead of running
	task     plan.Task  // what it accesses, and what it runs unless it has a plan
	plan     *plan.Plan // to run as a stream would
	hostTask *HostTask
	waits    []outsideWait // the work of other streams and flows that it waits for

	operands []plan.Operand // that it holds
	signals  *event.Signals

	// A named site is valid only while its label is reachable. One of these holds that label.
	partOf *plan.Plan
	label  *errs.Label

	// The flow's mutex guards these.
	progress  progress
	waiting   int             // edges that keep it from starting
	unsettled int             // nodes that it follows, and itself until it ends
	next      []*node         // the nodes that follow it
	after     []*node         // the issuer's nodes that it follows, until it is issued itself
	watcher   *client.Watcher // for other flows to wait for its end; may be nil

	// These belong to the issuer.
	place       spread.Place
	oneFollower bool // it had one follower when it was issued, and no more were expected

	// The first memory of next and after, which is enough for a chain.
	firstNext  [1]*node
	firstAfter [1]*node
}

// A HostTask is a task of a flow that is written in Go. It is how package flow keeps copies
// of arrays on the host.
type HostTask struct {
	Name string    // of the op that it is for; may be empty
	For  plan.Task // the user's task that it carries out, if any

	Uses    []plan.Use // of arrays
	Reads   []byte     // Go memory, which an earlier download may be writing
	Barrier bool       // it follows all earlier tasks, and all later ones follow it
	Unseen  bool       // no Go code can tell when it runs, so it need not wait for host functions

	Run func(*Worker) error
}

// kernelNode takes a Launch, Copy, Fill or Foreign, or nil for a node that only joins edges.
func (f *Flow) kernelNode(t plan.Task, site errs.Site) *node {
	if f.device.IsAsynchronous() {
		return &node{site: site, pool: issuerPool, task: t}
	}
	return &node{site: site, pool: computePool, task: t}
}

// planNode returns a node that runs p, which accesses what t does.
func (f *Flow) planNode(p *plan.Plan, t plan.Task, site errs.Site) *node {
	n := &node{site: site, pool: planPool, observable: plan.NeedsHost(t), task: t, plan: p}
	switch {
	case plan.Contains[*plan.Host](t) || len(p.Signals) > 0:
		n.pool = hostPool
	case f.hasLargeTemps(p):
		n.pool = largePlanPool
	}
	return n
}

// hasLargeTemps reports whether a pool full of such plans would take over a quarter of the device's memory.
func (f *Flow) hasLargeTemps(p *plan.Plan) bool {
	var bytes int64
	for _, temp := range p.Temps {
		bytes += int64(temp.Bytes)
	}
	plans := int64(f.device.Target.Engine.FlowPlans)
	return bytes > f.device.Info.Memory/(4*plans)
}

// hold keeps the arrays of a node alive until it is released.
func (f *Flow) hold(n *node) error {
	var buffer [memory.UsualOperands]plan.Operand
	operands := plan.AppendOperands(buffer[:0], n.task, n.site)
	if n.hostTask != nil {
		for _, u := range n.hostTask.Uses {
			operands = append(operands, plan.Operand{Use: u, Site: n.site})
		}
	}
	operands = memory.WithoutTemps(operands)
	if err := f.device.Memory.Hold(f.id, operands); err != nil {
		return err
	}
	n.operands = append(n.operands, operands...)
	return nil
}

// release gives up what a node holds. Events that it has not recorded fail with err.
func (n *node) release(err error) {
	memory.Drop(n.operands)
	n.signals.Abandon(err)
}

// forgetWork drops a node's references to arrays and functions. It needs the flow's mutex.
func (n *node) forgetWork() {
	n.operands = nil
	n.task = nil
	n.plan = nil
	n.hostTask = nil
}

// claim tells the tracker what a node accesses. One that fails comes after all the others.
func (n *node) claim(tracker *plan.Tracker) {
	isBarrier := n.hostTask != nil && n.hostTask.Barrier
	switch {
	case n.err != nil || isBarrier:
		tracker.ClaimAll()
	case n.hostTask != nil:
		for _, u := range n.hostTask.Uses {
			tracker.ClaimUse(u)
		}
		tracker.Claim(&plan.Transfer{Slice: n.hostTask.Reads})
	default:
		tracker.Claim(n.task)
	}
}

// noteUnfinished tells the device of a node that the shut gate may have kept from finishing.
func (f *Flow) noteUnfinished(n *node, started bool) {
	if f.gate.Reported() {
		return
	}
	f.gate.NoteDropped(n.task, started, n.site)
	if n.hostTask != nil {
		f.gate.NoteDropped(n.hostTask.For, started, n.site)
	}
	f.gate.NoteDroppedError(n.err, n.site)
	f.device.Memory.Spoil(f.gate, n.operands)
}
