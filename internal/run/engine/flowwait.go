package engine

// This file waits for a flow, and ends it.

import (
	"cmp"
	"context"
	"errors"
)

// A flowWaiter waits for the nodes that were unsettled when it came.
type flowWaiter struct {
	*waiter
	below, left int
}

func (f *Flow) await(bool) *waiter {
	w := waiters.Get().(*waiter)
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.nodes) == 0 {
		f.answer(w)
	} else {
		f.waiters = append(f.waiters, flowWaiter{w, f.nextID, len(f.nodes)})
	}
	return w
}

// answer needs f.mu.
func (f *Flow) answer(w *waiter) {
	if f.over {
		w.result <- nil
	} else {
		w.result <- f.gate.Err()
	}
}

// Latest returns the position of the task that was submitted last.
func (f *Flow) Latest() int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.nextID - 1
}

// Await waits until the host function of the task at a position has closed a channel.
// It returns the flow's error if that comes first. If ctx ends, it only stops waiting.
func (f *Flow) Await(ctx context.Context, position int, called <-chan struct{}) error {
	end, err := beginWait(ctx, func() []work { return []work{{client: f, position: position}} })
	if err != nil {
		return err
	}
	defer end()
	return f.device.reportWait(func() error {
		select {
		case <-called:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		case <-f.gate.Context().Done():
		}
		select {
		case <-called:
			return nil
		default:
			return f.gate.Err()
		}
	})
}

// Finish calls last to submit the final tasks, waits for them all and returns the first
// error. If ctx ends first, it cancels them. An error from last, or a wait that could
// never end, leaves the flow as it was.
func (f *Flow) Finish(ctx context.Context, last func() error) error {
	end, err := beginWait(ctx, func() []work { return []work{{client: f, position: everything}} })
	if err != nil {
		return err
	}
	defer end()
	return f.device.reportWait(func() error {
		if err := last(); err != nil {
			f.dismissRefusal()
			return err
		}
		return f.finish(ctx)
	})
}

func (f *Flow) finish(ctx context.Context) error {
	err := ctx.Err()
	if err == nil {
		select {
		case <-f.await(false).result:
		case <-ctx.Done():
			err = ctx.Err()
		}
	}
	earlier := f.gate.Err()
	if err == nil || earlier != nil && errors.Is(earlier, err) {
		err = cmp.Or(earlier, f.device.Err())
	} else if earlier != nil {
		err = errors.Join(err, earlier)
	}
	f.device.failures.dismiss(f.gate)
	f.Cancel(err) // which waits for a commit that has begun
	if f.committed.Load() {
		return nil
	}
	return err
}

// Cancel stops the tasks without waiting for them. An error that has already happened
// and that no wait has reported is left for Device.Close.
func (f *Flow) Cancel(cause error) {
	if f.gate.Err() == nil {
		f.device.failures.dismiss(f.gate)
	}
	f.gate.stop(cause)
	f.mu.Lock()
	defer f.mu.Unlock()
	f.over = true
	f.room.Broadcast()
	watchOwner(f, f.gate, true)
}

func (f *Flow) interrupt(cause error) {
	f.gate.stop(cause)
	f.mu.Lock()
	defer f.mu.Unlock()
	f.room.Broadcast()
}

// Refuse takes the error of work that came after Finish. Unless Finish is called again, the device reports it.
func (f *Flow) Refuse(err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.refusal == nil && f.device.Err() == nil {
		f.refusal = f.gate.successor()
		f.refusal.fail(err)
		watchOwner(f, f.refusal, true)
	}
}

func (f *Flow) dismissRefusal() {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.refusal != nil {
		f.device.failures.dismiss(f.refusal)
		f.refusal = nil
	}
}
