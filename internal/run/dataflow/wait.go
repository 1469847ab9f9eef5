package dataflow

// This file waits for a flow, and ends it.

import (
	"cmp"
	"context"
	"errors"

	"github.com/braid-gpu/braid/internal/run/client"
	"github.com/braid-gpu/braid/internal/run/gate"
)

// A waiter waits for the nodes that were unsettled when it came.
type waiter struct {
	result    chan error // has room for the one answer
	before    int        // the position of the first node that came after it
	remaining int        // nodes before that which have not settled
}

// AwaitSubmitted implements [client.Client].
func (f *Flow) AwaitSubmitted() <-chan error {
	result := make(chan error, 1)
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.nodes) == 0 {
		f.answer(result)
	} else {
		f.waiters = append(f.waiters, waiter{result: result, before: f.nextPosition, remaining: len(f.nodes)})
	}
	return result
}

// answer tells a waiter the flow's error. It needs f.mu.
func (f *Flow) answer(result chan<- error) {
	if f.over {
		result <- nil
	} else {
		result <- f.gate.Err()
	}
}

// waitFor is the registry's Wait, for the node at a position or for client.Everything.
func (f *Flow) waitFor(ctx context.Context, position int, wait func() error) error {
	targets := func() []client.Work { return []client.Work{f.workAt(position)} }
	return f.device.Clients.Wait(ctx, targets, wait)
}

// AwaitCall waits until the host function of the task at a position has closed a channel.
// It returns the flow's error if that comes first. If ctx ends, it only stops waiting.
func (f *Flow) AwaitCall(ctx context.Context, position int, called <-chan struct{}) error {
	return f.waitFor(ctx, position, func() error {
		select {
		case <-called:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		case <-f.gate.Context().Done():
		}
		select {
		case <-called: // before the flow stopped
			return nil
		default:
			return f.gate.Err()
		}
	})
}

// Finish calls submitLast to submit the final tasks, waits for them all and returns the first
// error. If ctx ends first, it cancels them. An error from submitLast, or a wait that could
// never end, leaves the flow as it was.
func (f *Flow) Finish(ctx context.Context, submitLast func() error) error {
	return f.waitFor(ctx, client.Everything, func() error {
		if err := submitLast(); err != nil {
			f.dismissRefusal()
			return err
		}
		return f.finish(ctx)
	})
}

func (f *Flow) finish(ctx context.Context) error {
	cancelled := ctx.Err()
	if cancelled == nil {
		select {
		case <-f.AwaitSubmitted():
		case <-ctx.Done():
			cancelled = ctx.Err()
		}
	}
	err := f.outcome(cancelled)
	f.gate.Dismiss()
	f.Cancel(err) // which waits for a commit that has begun
	if f.committed.Load() {
		return nil
	}
	return err
}

// outcome returns the error of a Finish, given that of its context if that cut the wait short.
func (f *Flow) outcome(cancelled error) error {
	failure := f.gate.Err()
	switch {
	case cancelled == nil:
		return cmp.Or(failure, f.device.Clients.Err())
	case failure == nil:
		return cancelled
	case errors.Is(failure, cancelled):
		return failure
	}
	return errors.Join(cancelled, failure)
}

// Cancel stops the tasks without waiting for them. An error that has already happened
// and that no wait has reported is left for Device.Close.
func (f *Flow) Cancel(cause error) {
	if f.gate.Err() == nil {
		f.gate.Dismiss()
	}
	f.gate.Stop(cause)
	f.mu.Lock()
	defer f.mu.Unlock()
	f.over = true
	f.room.Broadcast()
	gate.WatchOwner(f, f.gate, true)
}

// Interrupt implements [client.Client].
func (f *Flow) Interrupt(cause error) {
	f.gate.Stop(cause)
	f.mu.Lock()
	defer f.mu.Unlock()
	f.room.Broadcast()
}

// Refuse takes the error of work that came after Finish. Unless Finish is called again, the device reports it.
func (f *Flow) Refuse(err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.refusal == nil && f.device.Clients.Err() == nil {
		f.refusal = f.gate.Successor()
		f.refusal.Fail(err)
		gate.WatchOwner(f, f.refusal, true)
	}
}

// dismissRefusal takes back what Refuse was given, since Finish is about to say the same.
func (f *Flow) dismissRefusal() {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.refusal != nil {
		f.refusal.Dismiss()
		f.refusal = nil
	}
}
