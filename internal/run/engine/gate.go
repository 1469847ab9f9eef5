package engine

// This file says when work that was stopped has really ended.
//
// A failure or a cancellation shuts a gate, and whoever waits is told at once. But a
// kernel that has started runs on, and would overwrite what later work puts in its
// arrays. So a gate counts the lanes that have work on the device, and is quiet once
// it is shut and there are none.

import (
	"errors"
	"sync"
	"sync/atomic"

	"github.com/braid-gpu/braid/internal/backend"
	"github.com/braid-gpu/braid/internal/errs"
)

// A gate stands for the work that one error stops: all that of a flow, or that of a
// stream until Sync has reported the error.
type gate struct {
	*backend.Gate
	device *Device

	occupants atomic.Int64  // lanes that may have work on the device
	quiet     chan struct{} // closed once the gate is shut and has no occupants

	firstStop, firstQuiet sync.Once

	// reported is set once any wait has returned the gate's error.
	reported atomic.Bool
	// dismissed is set once the stream or flow itself has. It is guarded by the mutex of the device's failures.
	dismissed bool
}

// newGate returns the first gate of a stream or flow.
func (d *Device) newGate(kind string) *gate {
	return d.gateFor(backend.Owner{Kind: kind, Number: int(d.owners.Add(1))})
}

func (d *Device) gateFor(owner backend.Owner) *gate {
	g := &gate{Gate: backend.NewGate(), device: d, quiet: make(chan struct{})}
	g.Owner = owner
	return g
}

// successor returns an open gate for the same stream or flow.
func (g *gate) successor() *gate { return g.device.gateFor(g.Owner) }

// stop shuts the gate for a cause that need not be reported, such as a cancellation.
func (g *gate) stop(cause error) {
	g.firstStop.Do(func() { g.device.stopping.Add(1) })
	g.Shut(cause)
	if g.occupants.Load() == 0 {
		g.becomeQuiet()
	}
}

// fail shuts the gate for an error that must reach the user, unless an earlier one has.
func (g *gate) fail(err error) {
	if g.Err() == nil {
		g.device.failures.add(g, nil)
	}
	g.stop(err)

	// A kernel that was running when the device closed has no wait left to tell.
	_, faulted := errors.AsType[*errs.Fault](err)
	if faulted && g.stoppedByClose() {
		g.device.failures.add(g, err)
	}
}

// stoppedByClose reports whether closing the device is what shut the gate.
func (g *gate) stoppedByClose() bool {
	return g.device.closed.Load() && errors.Is(g.Err(), errDeviceClosed)
}

// enter adds an occupant, and reports false if the gate is shut.
func (g *gate) enter() bool {
	g.occupants.Add(1)
	if g.Err() != nil {
		g.leave()
		return false
	}
	return true
}

func (g *gate) leave() {
	if g.occupants.Add(-1) == 0 && g.Err() != nil {
		g.becomeQuiet()
	}
}

func (g *gate) becomeQuiet() {
	g.firstQuiet.Do(func() {
		close(g.quiet)
		g.device.stopping.Add(-1)
	})
}

// isQuiet reports whether the gate is shut and its work can no longer touch any array.
func (g *gate) isQuiet() bool {
	select {
	case <-g.quiet:
		return true
	default:
		return false
	}
}
