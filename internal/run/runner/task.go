package runner

// This file carries out each kind of task. Those that involve Go memory or Go code are in host.go.

import (
	"slices"

	"github.com/braid-gpu/braid/internal/backend"
	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/run/spread"
)

// NeedsNoPlan reports whether a task can be run as the user made it, provided that it uses no temporary.
func NeedsNoPlan(t plan.Task) bool {
	switch t.(type) {
	case *plan.Launch, *plan.Copy, *plan.Fill, *plan.Foreign, *plan.Transfer, *plan.Host:
		return true
	}
	return false
}

// Run starts a task that is not a branch or a loop, and whose arrays have their memory. A nil
// task does nothing. Unless the runner is then busy, the task has ended.
func (r *Runner) Run(t plan.Task, site errs.Site) {
	switch t := t.(type) {
	case *plan.Launch, *plan.Copy, *plan.Fill, *plan.Foreign, *plan.Folded, *plan.Persistent, *plan.Blocked, *plan.Banded:
		r.issue(t, site)
	case *plan.Graph:
		r.issueGraph(t, site)
	case *plan.Transfer:
		r.Check(site, r.Transfer(t, site))
	case *plan.Host:
		r.Check(site, r.CallHost(t, site, r.Transfer, nil))
	case *plan.Signal:
		if t.Wait {
			r.awaitEvent(t, site)
		} else {
			r.recordEvent(t, site)
		}
	}
}

// runStep is Run for any step of a walk.
func (r *Runner) runStep(s *step) {
	if s.compiled != nil {
		r.runCompiled(s)
		return
	}
	switch t := s.task.(type) {
	case *plan.Branch:
		r.runBranch(t, s)
	case *plan.Loop:
		r.runLoop(t, s)
	default:
		r.Run(t, s.site)
	}
}

func (r *Runner) issue(t plan.Task, site errs.Site) {
	if r.Acquire(site) {
		r.busy = r.device.IsAsynchronous()
		r.Check(site, r.inPass(r.queue.Issue(t, site)))
	}
}

// Launch starts a compiled graph, and reports whether it did.
func (r *Runner) Launch(compiled backend.CompiledGraph, site errs.Site) bool {
	if !r.Acquire(site) {
		return false
	}
	r.busy = true
	return r.Check(site, compiled.Launch(r.queue))
}

// runCompiled waits on both sides of a compiled graph that loops: what came before should
// not be held for ever, and what comes after must stay cancellable.
func (r *Runner) runCompiled(s *step) {
	if !s.lingers {
		r.Launch(s.compiled, s.site)
		return
	}
	if r.Drain() && r.Launch(s.compiled, s.site) {
		r.Drain()
	}
}

// runBranch drives a branch from the host.
func (r *Runner) runBranch(branch *plan.Branch, s *step) {
	selector, ok := r.readScalar(branch.Selector, s.site)
	if ok && selector <= branch.Greatest() {
		s.bodies[selector].run(r)
	}
}

// runLoop drives a loop from the host. It waits for each pass, so that a fault is known by its pass.
func (r *Runner) runLoop(loop *plan.Loop, s *step) {
	outerPass := r.pass
	for passes := 0; r.Drain() && r.hasAnotherPass(loop, passes, s.site); passes++ {
		r.pass = passes + 1
		s.bodies[0].run(r)
	}
	r.pass = outerPass
}

// hasAnotherPass reports whether a loop goes on after so many passes.
func (r *Runner) hasAnotherPass(loop *plan.Loop, passes int, site errs.Site) bool {
	if loop.Cond == nil {
		return passes < loop.Count
	}
	if passes == 0 && !loop.TestFirst {
		return true
	}
	cond, ok := r.readScalar(loop.Cond, site)
	return ok && cond != 0
}

// awaitEvent holds the runner until a record has happened, and fails it if the record has failed.
// If it must wait, it drains first, so that the work before the wait counts as ended meanwhile.
func (r *Runner) awaitEvent(wait *plan.Signal, site errs.Site) {
	record := r.signals.Awaited(wait)
	if !record.Done() && !r.Drain() {
		return
	}
	_, err := record.Wait(r.gate.Context())
	r.Check(site, err)
}

// recordEvent makes a record once the work before it has ended.
func (r *Runner) recordEvent(signal *plan.Signal, site errs.Site) {
	if !r.Drain() || !r.Acquire(site) {
		return
	}
	now, err := r.queue.Clock()
	if r.Check(site, err) {
		r.signals.Reach(signal, now)
	}
}

// issueGraph starts a graph of kernels without compiling it, after the runner's earlier work
// and before its later work.
func (r *Runner) issueGraph(g *plan.Graph, site errs.Site) {
	if !isOrdered(g) {
		r.spreadGraph(g, site)
		return
	}
	for i := 0; i < len(g.Nodes) && !r.Stopped(); i++ {
		r.Run(g.Nodes[i].Task, g.Nodes[i].Site)
	}
}

// isOrdered reports whether each node of a graph follows the one before it, so that none can overlap.
func isOrdered(g *plan.Graph) bool {
	for i := 1; i < len(g.Nodes); i++ {
		if !slices.Contains(g.Nodes[i].Deps, i-1) {
			return false
		}
	}
	return true
}

// spreadGraph is issueGraph on several tracks.
func (r *Runner) spreadGraph(g *plan.Graph, site errs.Site) {
	if !r.Acquire(site) {
		return
	}
	tracks := r.Tracks()
	var spreader spread.Spreader
	spreader.SetQueue(tracks)
	var earlierWork spread.Predecessor
	if r.busy {
		earlierWork.Place = spreader.NoteEarlierWork()
	}

	followers := make([]int, len(g.Nodes))
	for _, n := range g.Nodes {
		for _, dep := range n.Deps {
			followers[dep]++
		}
	}
	places := make([]spread.Place, len(g.Nodes))
	var after []spread.Predecessor
	var err error
	for i := 0; i < len(g.Nodes) && err == nil && !r.Stopped(); i++ {
		n := &g.Nodes[i]
		after = after[:0]
		if len(n.Deps) == 0 {
			after = append(after, earlierWork)
		}
		for _, dep := range n.Deps {
			after = append(after, spread.Predecessor{Place: places[dep], OneFollower: followers[dep] == 1})
		}
		places[i], err = spreader.Issue(n.Task, n.Site, after)
		err = n.Site.Wrap(err)
	}

	// The tracks are joined even after an error, since waiting for the queue must cover them all.
	r.busy = true
	r.Check(site, tracks.Join())
	r.Check(site, err)
}
