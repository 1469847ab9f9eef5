package dataflow

// This file has a flow wait for the conflicting work of other streams and flows. A new task
// follows one extra node, which runs in the host pool and does nothing but wait for that work.
//
// A flow does not follow work that waits for a running host function, since that
// function may be the one that is waiting for the flow.

import (
	"slices"
	"time"

	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/run/client"
	"github.com/braid-gpu/braid/internal/run/gate"
)

// A link is a precedent that a flow waits for.
type link struct {
	client.Precedent
	end *client.Watcher // nil if the work is stopped, and only its gate is awaited
}

// linksFor returns the work of others that a new task of the flow must follow, or the
// error of such work that has failed already.
func (f *Flow) linksFor(operands []plan.Operand) ([]link, error) {
	var links []link
	for _, other := range f.device.Memory.OtherUsers(f.id, operands) {
		precedents := other.Precedents(operands)
		// One search of all the client's work usually saves one for each precedent.
		anyWaitsForHost := len(precedents) > 0 && client.AllOf(other).WaitsForHost(0)
		for _, p := range precedents {
			l := link{Precedent: p}
			l.Needed = p.Needed && !p.Gate.Reported()
			waitsForHost := anyWaitsForHost && p.Work.WaitsForHost(0)
			if !waitsForHost {
				l.end = other.Watch(p.Work.Position)
			}
			if l.end != nil || p.Gate.Err() != nil {
				links = append(links, l)
			}
		}
	}
	// Work marks what it has spoiled before it counts as ended, so none is missed.
	return links, f.device.Memory.SpoiledBy(operands)
}

// linkNode returns the position of a node that waits for some links. Tasks in a row often have
// the same ones, and then share the node. It needs f.mu.
func (f *Flow) linkNode(links []link, site errs.Site) int {
	latest := f.nodes[f.latestLink]
	if latest == nil || !slices.Equal(latest.links, links) {
		f.latestLink = f.insert(&node{site: site, pool: hostPool, links: links}, nil)
	}
	return f.latestLink
}

// awaitLinks awaits each link in turn, and returns the first error.
func awaitLinks(links []link, own *gate.Gate) error {
	for _, l := range links {
		if err := l.await(own); err != nil {
			return err
		}
	}
	return nil
}

// await returns once the work has ended or cannot touch any array, with its error if
// the task needs it. It gives up if the flow's own gate is shut.
func (l link) await(own *gate.Gate) error {
	stoppedBy := l.Gate
	if l.end != nil {
		stoppedBy = l.awaitEnd(own)
	}
	if stoppedBy == nil {
		return nil
	}
	select {
	case <-stoppedBy.Quiet():
	case <-own.Context().Done():
	}
	if l.Needed {
		return stoppedBy.Err()
	}
	return nil
}

// patience is how long a host function that starts after a flow's task was submitted
// may hold that task up. One that takes longer may be waiting for the flow.
const patience = time.Second

// awaitEnd waits for the work for as long as patience allows. It returns the gate that has
// stopped the work, or nil if none has.
func (l link) awaitEnd(own *gate.Gate) *gate.Gate {
	lookAgain := time.NewTicker(patience / 4)
	defer lookAgain.Stop()
	for l.end.HasEnded() || !l.Work.WaitsForHost(patience) {
		select {
		case <-l.end.Done():
			return l.end.StoppedBy()
		case <-own.Context().Done():
			return nil
		case <-lookAgain.C:
		}
	}
	if l.Gate.Err() != nil {
		return l.Gate
	}
	return nil
}
