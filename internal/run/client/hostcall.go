package client

// This file finds out which work cannot end before a running host function returns.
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
)

// A Caller is whatever calls a host function. It stands still until the function returns.
type Caller interface {
	// Work returns the work that the call is part of.
	Work() Work
	// Precedes reports whether a record that the same work makes must wait for the call.
	Precedes(Record) bool
}

// A HostCall is a host function that is running.
type HostCall struct {
	caller Caller
	began  time.Time

	// waitsFor has an entry for each wait that the function is in. hostCalls.mu guards it.
	waitsFor map[*[]Work]bool
}

// hostCalls holds the calls of every device, since events lead from one device to another.
var hostCalls = struct {
	mu      sync.Mutex // taken before that of any stream or flow
	running map[*HostCall]bool
	count   atomic.Int64 // the length of running, for reading without the lock
}{running: map[*HostCall]bool{}}

type hostCallKey struct{}

// BeginHostCall lists a host function as running until End is called.
func BeginHostCall(caller Caller) *HostCall {
	call := &HostCall{caller: caller, began: time.Now()}
	hostCalls.mu.Lock()
	defer hostCalls.mu.Unlock()
	hostCalls.running[call] = true
	hostCalls.count.Add(1)
	return call
}

// Context returns the context to give the function, by which its waits are known.
func (c *HostCall) Context(parent context.Context) context.Context {
	return context.WithValue(parent, hostCallKey{}, c)
}

// End says that the function has returned.
func (c *HostCall) End() {
	hostCalls.mu.Lock()
	defer hostCalls.mu.Unlock()
	delete(hostCalls.running, c)
	hostCalls.count.Add(-1)
	*c = HostCall{} // the function may have kept its context, which must keep nothing alive
}

// A Backlog is the unfinished work that must end before some work can.
type Backlog struct {
	// Includes reports whether a host call of the same client is part of the backlog. If it is nil, none is.
	Includes func(Caller) bool
	// Elsewhere is the part that belongs to other clients.
	Elsewhere []Work
}

// heldUp reports whether any of some work waits, however indirectly, for a running call
// that matches. It needs hostCalls.mu.
func heldUp(targets []Work, matches func(*HostCall) bool) bool {
	seen := map[Work]bool{}
	pending := slices.Clone(targets)
	for len(pending) > 0 {
		work := pending[0]
		pending = pending[1:]
		if seen[work] {
			continue
		}
		seen[work] = true

		backlog := work.Client.BacklogOf(work)
		pending = append(pending, backlog.Elsewhere...)
		if backlog.Includes == nil {
			continue
		}
		for call := range hostCalls.running {
			if call.caller.Work().Client != work.Client || !backlog.Includes(call.caller) {
				continue
			}
			if matches(call) {
				return true
			}
			for awaited := range call.waitsFor {
				pending = append(pending, *awaited...)
			}
		}
	}
	return false
}

// WaitsForHost reports whether the work waits for a host function that has been running for
// at least so long. The caller must not hold the mutex of any stream or flow.
func (w Work) WaitsForHost(atLeast time.Duration) bool {
	if hostCalls.count.Load() == 0 {
		return false
	}
	hostCalls.mu.Lock()
	defer hostCalls.mu.Unlock()
	return heldUp([]Work{w}, func(call *HostCall) bool { return time.Since(call.began) >= atLeast })
}

var errWaitsForItself = errs.Invalid("a host function cannot wait for itself, or for work that follows it")

// beginWait returns an error if ctx is that of a host function which the targets wait
// for. Otherwise the caller may wait for them, and must call end afterwards.
func beginWait(ctx context.Context, targets func() []Work) (end func(), err error) {
	waiting, _ := ctx.Value(hostCallKey{}).(*HostCall)
	if waiting == nil {
		return func() {}, nil
	}
	awaited := targets()

	hostCalls.mu.Lock()
	defer hostCalls.mu.Unlock()
	if !hostCalls.running[waiting] {
		return func() {}, nil
	}
	if heldUp(awaited, func(call *HostCall) bool { return call == waiting }) {
		return nil, errWaitsForItself
	}
	if waiting.waitsFor == nil {
		waiting.waitsFor = map[*[]Work]bool{}
	}
	waiting.waitsFor[&awaited] = true
	return func() {
		hostCalls.mu.Lock()
		defer hostCalls.mu.Unlock()
		delete(waiting.waitsFor, &awaited)
	}, nil
}
