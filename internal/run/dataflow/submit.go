package dataflow

// This file turns what is submitted into nodes.

import (
	"cmp"
	"slices"

	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/run/event"
	"github.com/braid-gpu/braid/internal/run/memory"
	"github.com/braid-gpu/braid/internal/run/runner"
)

// Submit adds a task. If err is not nil, the task fails with it when all before it have ended.
func (f *Flow) Submit(t plan.Task, usesTemps bool, err error, site errs.Site) {
	if err == nil {
		t, err = f.device.Admit(t, site)
	}
	if err == nil && runner.NeedsNoPlan(t) && !usesTemps {
		f.addTask(t, site, nil)
		return
	}
	if err == nil {
		err = f.addLowered(t, site)
	}
	if err != nil {
		f.add(&node{site: site, err: err}, event.SignalsIn(t))
	}
}

// addLowered lowers a task and adds the result. If it returns an error, it has added nothing.
func (f *Flow) addLowered(t plan.Task, site errs.Site) error {
	p, err := plan.Lower(t, site)
	if err != nil {
		return err
	}
	// The arrays are held here as well, since one that cannot be used is known by the line of its Do.
	if err := f.device.Memory.Hold(f.id, p.Arrays); err != nil {
		return err
	}
	defer memory.Drop(p.Arrays)

	// Temporaries are allocated and released as a whole, and the edges of a
	// user's graph cannot be inferred again.
	if len(p.Temps) > 0 || hasChildGraph(t) {
		f.add(f.planNode(p, p.Graph, site), p.Signals)
		return nil
	}
	for _, n := range p.Graph.Nodes {
		if n.Task != nil {
			f.addTask(n.Task, n.Site, p)
		}
	}
	return nil
}

// hasChildGraph reports whether a task is a graph, or a sequence with one in it.
func hasChildGraph(t plan.Task) bool {
	found := false
	plan.WalkSeq(t, "", func(part plan.Task, _ string) {
		if _, isGraph := part.(*plan.Graph); isGraph {
			found = true
		}
	})
	return found
}

// addTask takes a task that is lowered and uses no temporaries, and the plan that it is part of, if any.
func (f *Flow) addTask(t plan.Task, site errs.Site, partOf *plan.Plan) {
	var n *node
	switch t.(type) {
	case *plan.Branch, *plan.Loop:
		alone := &plan.Graph{Nodes: []plan.Node{{Task: t, Site: site}}}
		n = f.planNode(&plan.Plan{Graph: alone}, t, site)
	case *plan.Transfer, *plan.Host, *plan.Signal:
		n = &node{site: site, pool: hostPool, observable: true, task: t}
	default:
		n = f.kernelNode(t, site)
	}
	n.partOf = partOf

	var signals []*plan.Signal
	if signal, ok := t.(*plan.Signal); ok {
		signals = []*plan.Signal{signal}
	}
	f.add(n, signals)
}

// SubmitHostTask adds a task that is written in Go.
func (f *Flow) SubmitHostTask(t *HostTask, site errs.Site) {
	n := &node{site: site, pool: hostPool, observable: !t.Unseen, hostTask: t}
	if t.Name != "" {
		n.label = site.Label(t.Name)
		n.site = n.label.Site
	}
	f.add(n, nil)
}

// add takes a new node and the signals within it. It does what involves other streams and
// flows first, since that must not be done with the flow locked.
func (f *Flow) add(n *node, signals []*plan.Signal) {
	if n.err == nil {
		n.err = f.hold(n)
	}
	var waits []outsideWait
	// This comes before other clients can see the events that the node records. Otherwise one
	// could start to wait for such an event, the node would follow that wait, and neither would end.
	if n.err == nil {
		waits, n.err = f.outsideWaitsFor(n.operands)
	}
	if len(signals) > 0 {
		var err error
		n.signals, err = event.NewSignals(f.device.Clients, f.id, signals)
		n.err = cmp.Or(n.err, err)
		n.signals.Publish()
	}
	if n.err != nil {
		n.pool = hostPool
		n.observable = true
	} else if n.site.Name() == "" {
		n.site = plan.SiteOf(n.task, n.site)
	}
	f.admit(n, waits)
}

// admit puts a node in the graph after those that it conflicts with, or releases it if the flow has stopped.
func (f *Flow) admit(n *node, waits []outsideWait) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.activate(n.site)
	if err := f.gate.Err(); err != nil {
		f.noteUnfinished(n, false)
		n.release(err)
		f.deactivateIfIdle() // the gate may have shut since the flow became active
		return
	}
	if f.nextPosition >= f.forgetAt {
		f.forgetSettled()
	}

	var waiting []int
	if waits != nil {
		waiting = []int{f.waitingNode(waits, n.site)}
	}
	n.claim(f.tracker)
	deps := f.tracker.Deps()
	if waiting != nil {
		deps = slices.Concat(deps, waiting)
	}
	f.tracker.Add(f.insert(n, deps))
	f.device.Memory.NoteUser(f.id, n.position, n.operands)
}

// Latest returns the position of the task that was submitted last.
func (f *Flow) Latest() int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.nextPosition - 1
}
