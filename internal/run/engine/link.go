package engine

// This file has a flow wait for the work of other streams and flows that follow.go finds.

import (
	"slices"
	"time"

	"github.com/braid-gpu/braid/internal/plan"
)

// A watcher is told of the end of some work.
type watcher struct {
	done chan struct{}
	// stoppedBy is the gate that was shut when the work ended, or nil if all went well. It is set before done is closed.
	stoppedBy *gate
}

func newWatcher() *watcher { return &watcher{done: make(chan struct{})} }

// finish takes the gate that the work ran behind.
func (w *watcher) finish(g *gate) {
	if g.Err() != nil {
		w.stoppedBy = g
	}
	close(w.done)
}

// A link is a precedent that a flow waits for.
type link struct {
	precedent
	end *watcher // nil if the work is stopped, and only its gate is awaited
}

// linksFor returns the work of others that a new task of the flow must follow, or the
// error of such work that has failed already.
func (f *Flow) linksFor(operands []plan.Operand) (links []link, err error) {
	for _, c := range f.device.rivals(f.id, operands) {
		precedents := c.precedents(operands)
		anyHeldUp := len(precedents) > 0 && heldUpFor(0, work{client: c, position: everything})
		for _, p := range precedents {
			l := link{precedent: p}
			l.needed = p.needed && !p.gate.reported.Load()
			if !anyHeldUp || !heldUpFor(0, p.work) {
				l.end = c.watch(p.work.position)
			}
			if l.end != nil || p.gate.Err() != nil {
				links = append(links, l)
			}
		}
	}
	// Work marks what it has spoiled before it counts as ended, so none is missed.
	return links, f.device.spoiledBy(operands)
}

// linkNode returns the ID of a node that waits for some links. Tasks in a row often have
// the same ones, and then share the node. It needs f.mu.
func (f *Flow) linkNode(links []link, follower *node) int {
	if n := f.nodes[f.latestLink]; n != nil && slices.Equal(n.links, links) {
		return n.id
	}
	n := &node{site: follower.site, pool: hosted, links: links}
	n.run = func(p *Porter) error {
		for _, l := range links {
			if err := l.await(p.gate); err != nil {
				return err
			}
		}
		return nil
	}
	f.latestLink = f.link(n, nil)
	return f.latestLink
}

// patience is how long a host function that starts after a flow's task was submitted
// may hold that task up. One that takes longer may be waiting for the flow.
const patience = time.Second

// await returns once the work has ended or cannot touch any array, with its error if
// the task needs it. It gives up if the flow's own gate is shut.
func (l link) await(own *gate) error {
	stoppedBy := l.gate
	if l.end != nil {
		stoppedBy = l.awaitEnd(own)
	}
	if stoppedBy == nil {
		return nil
	}
	select {
	case <-stoppedBy.quiet:
	case <-own.Context().Done():
	}
	if l.needed {
		return stoppedBy.Err()
	}
	return nil
}

// awaitEnd returns the gate that has stopped the work, if any has.
func (l link) awaitEnd(own *gate) *gate {
	check := time.NewTicker(patience / 4)
	defer check.Stop()
	for l.hasEnded() || !heldUpFor(patience, l.work) {
		select {
		case <-l.end.done:
			return l.end.stoppedBy
		case <-own.Context().Done():
			return nil
		case <-check.C:
		}
	}
	if l.gate.Err() != nil {
		return l.gate
	}
	return nil
}

func (l link) hasEnded() bool {
	select {
	case <-l.end.done:
		return true
	default:
		return false
	}
}
