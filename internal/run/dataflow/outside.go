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

// An outsideWait is a flow's wait for a precedent: unfinished work of another client that conflicts with a new task.
type outsideWait struct {
	client.Precedent
	end *client.Watcher // nil if the work is stopped, and only its gate is awaited
}

// outsideWaitsFor returns the work of others that a new task of the flow must follow, or the
// error of such work that has failed already.
func (f *Flow) outsideWaitsFor(operands []plan.Operand) ([]outsideWait, error) {
	var waits []outsideWait
	for _, other := range f.device.Memory.OtherUsers(f.id, operands) {
		precedents := other.Precedents(operands)
		// One search of all the client's work usually saves one for each precedent.
		anyWaitsForHost := len(precedents) > 0 && client.AllOf(other).WaitsForHost(0)
		for _, p := range precedents {
			w := outsideWait{Precedent: p}
			w.Needed = p.Needed && !p.Gate.Reported()
			waitsForHost := anyWaitsForHost && p.Work.WaitsForHost(0)
			if !waitsForHost {
				w.end = other.Watch(p.Work.Position)
			}
			if w.end != nil || p.Gate.Err() != nil {
				waits = append(waits, w)
			}
		}
	}
	// Work marks what it has spoiled before it counts as ended, so none is missed.
	return waits, f.device.Memory.SpoiledBy(operands)
}

// waitingNode returns the position of a node that does some waits. Tasks in a row often have
// the same ones, and then share the node. It needs f.mu.
func (f *Flow) waitingNode(waits []outsideWait, site errs.Site) int {
	latest := f.nodes[f.latestWaiting]
	if latest == nil || !slices.Equal(latest.waits, waits) {
		f.latestWaiting = f.insert(&node{site: site, pool: hostPool, waits: waits}, nil)
	}
	return f.latestWaiting
}

// awaitOutside does each wait in turn, and returns the first error.
func awaitOutside(waits []outsideWait, own *gate.Gate) error {
	for _, w := range waits {
		if err := w.await(own); err != nil {
			return err
		}
	}
	return nil
}

// await returns once the work has ended or cannot touch any array, with its error if
// the task needs it. It gives up if the flow's own gate is shut.
func (w outsideWait) await(own *gate.Gate) error {
	stoppedBy := w.Gate
	if w.end != nil {
		stoppedBy = w.awaitEnd(own)
	}
	if stoppedBy == nil {
		return nil
	}
	select {
	case <-stoppedBy.Quiet():
	case <-own.Context().Done():
	}
	if w.Needed {
		return stoppedBy.Err()
	}
	return nil
}

// patience is how long a host function that starts after a flow's task was submitted
// may hold that task up. One that takes longer may be waiting for the flow.
const patience = time.Second

// awaitEnd waits for the work for as long as patience allows. It returns the gate that has
// stopped the work, or nil if none has.
func (w outsideWait) awaitEnd(own *gate.Gate) *gate.Gate {
	lookAgain := time.NewTicker(patience / 4)
	defer lookAgain.Stop()
	for w.end.HasEnded() || !w.Work.WaitsForHost(patience) {
		select {
		case <-w.end.Done():
			return w.end.StoppedBy()
		case <-own.Context().Done():
			return nil
		case <-lookAgain.C:
		}
	}
	if w.Gate.Err() != nil {
		return w.Gate
	}
	return nil
}
