package engine

// This file calls host functions, and finds out which work cannot end before they return.
//
// A host function may call Braid. If it waits for work that follows it, neither ever ends:
//
//	s.Do(Host(func(ctx) error { return other.Sync(ctx) }), Record(e))
//	other.Do(Wait(e))
//
// So a function's context says which call it belongs to, and a wait that gets such a
// context first searches back from the work that it would wait for: along a stream,
// along a flow's edges, and across events and the launches of an executable.

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
)

// A work is an item of a stream or a node of a flow.
type work struct {
	client   client
	position int // of the item or node; everything means all that is unfinished

	// If record is set, position is unused, and the work is whatever makes that record.
	record *Record
}

// A hostCall is a host function that is running.
type hostCall struct {
	work    work
	began   time.Time
	signals *signals // of the work

	// The step of the work's outermost schedule that the call is in. The schedule is nil if the work is one task.
	schedule *schedule
	step     *step

	waitsFor map[*[]work]bool // an entry for each wait that it is in; guarded by hostCalls.mu
}

// hostCalls holds the calls of every device, since events lead from one device to another.
var hostCalls struct {
	mu      sync.Mutex // taken before that of any stream or flow
	running map[*hostCall]bool
	count   atomic.Int64
}

type hostCallKey struct{}

// call calls a host function on a goroutine of its own, which it may end.
func (l *lane) call(t *plan.Host, elements []byte, site errs.Site) error {
	c := &hostCall{work: l.work, began: time.Now(), signals: l.signals, schedule: l.outermost, step: l.outerStep}
	if !t.Brief {
		c.register()
		defer c.unregister()
	}

	ctx := context.WithValue(l.gate.Context(), hostCallKey{}, c)
	return l.device.recorder.Time(l.gate.Owner, t, site, func() error {
		return errs.Contain(func() error { return t.Func(ctx, elements) })
	})
}

func (c *hostCall) register() {
	hostCalls.mu.Lock()
	defer hostCalls.mu.Unlock()
	if hostCalls.running == nil {
		hostCalls.running = map[*hostCall]bool{}
	}
	hostCalls.running[c] = true
	hostCalls.count.Add(1)
}

func (c *hostCall) unregister() {
	hostCalls.mu.Lock()
	defer hostCalls.mu.Unlock()
	delete(hostCalls.running, c)
	hostCalls.count.Add(-1)
	*c = hostCall{} // the function may have kept its context
}

// precedes reports whether a record that the call's own work makes must wait for the call.
func (c *hostCall) precedes(r *Record) bool {
	if c.schedule == nil {
		return true
	}
	seen := make([]bool, len(c.schedule.steps))
	for next := slices.Clone(c.step.next); len(next) > 0; next = next[1:] {
		if seen[next[0]] {
			continue
		}
		seen[next[0]] = true
		later := &c.schedule.steps[next[0]]
		signal, isSignal := later.task.(*plan.Signal)
		if isSignal && !signal.Wait && c.signals.made[signal.Event.(*Event)] == r {
			return true
		}
		next = append(next, later.next...)
	}
	return false
}

// A backlog is the unfinished work that must end before some work can.
type backlog struct {
	holds     func(*hostCall) bool // of a call in the same stream or flow, whether it is part of that work
	elsewhere []work               // in other streams and flows
}

// heldUp reports whether any of some work waits for a running call that matches. It needs hostCalls.mu.
func heldUp(targets []work, matches func(*hostCall) bool) bool {
	seen := map[work]bool{}
	for pending := slices.Clone(targets); len(pending) > 0; pending = pending[1:] {
		w := pending[0]
		if seen[w] {
			continue
		}
		seen[w] = true
		before := w.client.backlogOf(w)
		pending = append(pending, before.elsewhere...)
		for c := range hostCalls.running {
			if c.work.client != w.client || !before.holds(c) {
				continue
			}
			if matches(c) {
				return true
			}
			for awaited := range c.waitsFor {
				pending = append(pending, *awaited...)
			}
		}
	}
	return false
}

// heldUpFor reports whether some work waits for a host function that has been running for so long.
func heldUpFor(least time.Duration, w work) bool {
	if hostCalls.count.Load() == 0 {
		return false
	}
	hostCalls.mu.Lock()
	defer hostCalls.mu.Unlock()
	return heldUp([]work{w}, func(c *hostCall) bool { return time.Since(c.began) >= least })
}

var errWaitsForItself = errs.Invalid("a host function cannot wait for itself, or for work that follows it")

// beginWait returns an error if ctx is that of a host function which the targets wait
// for. Otherwise the caller may wait for them, and must call end afterwards.
func beginWait(ctx context.Context, targets func() []work) (end func(), err error) {
	caller, _ := ctx.Value(hostCallKey{}).(*hostCall)
	if caller == nil {
		return func() {}, nil
	}
	awaited := targets()

	hostCalls.mu.Lock()
	defer hostCalls.mu.Unlock()
	if !hostCalls.running[caller] {
		return func() {}, nil
	}
	if heldUp(awaited, func(c *hostCall) bool { return c == caller }) {
		return nil, errWaitsForItself
	}
	if caller.waitsFor == nil {
		caller.waitsFor = map[*[]work]bool{}
	}
	caller.waitsFor[&awaited] = true
	return func() {
		hostCalls.mu.Lock()
		defer hostCalls.mu.Unlock()
		delete(caller.waitsFor, &awaited)
	}, nil
}
