package stream

// This file waits for a stream, cancels its work, and closes it.

import (
	"context"
	"errors"
	"sync"

	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/run/client"
	"github.com/braid-gpu/braid/internal/run/gate"
)

// A waiter stands in the queue, and is told the stream's error once the items before it have ended.
type waiter struct {
	result chan error // has room for the one answer
	clears bool       // it is the stream's own Sync, after which the stream goes on
	gate   *gate.Gate // the stream's, when the waiter came
}

// waiters keeps Sync from allocating.
var waiters = sync.Pool{New: func() any { return &waiter{result: make(chan error, 1)} }}

// AwaitSubmitted implements [client.Client].
func (s *Stream) AwaitSubmitted() <-chan error { return s.addWaiter(false).result }

// addWaiter returns a waiter for the items so far.
func (s *Stream) addWaiter(clears bool) *waiter {
	w := waiters.Get().(*waiter)
	w.clears = clears
	s.mu.Lock()
	defer s.mu.Unlock()
	w.gate = s.gate
	if s.running {
		s.enqueue(&item{waiter: w})
	} else {
		s.answer(w, s.gate)
	}
	return w
}

// answer tells a waiter how the items before it, which ran behind a gate, have ended. It needs s.mu.
func (s *Stream) answer(w *waiter, g *gate.Gate) {
	// Every waiter that came before an error was cleared is told of it.
	if w.gate.Err() != nil {
		g = w.gate
	}
	w.gate = nil
	err := g.Err()
	switch {
	case w.clears && err != nil:
		g.Dismiss()
		if s.gate == g {
			s.renewGate()
		}
	case w.clears:
		err = s.unusable()
	}
	w.result <- err
}

// Sync waits for the items submitted so far, then returns the stream's error and
// clears it. If ctx ends first, it cancels them.
func (s *Stream) Sync(ctx context.Context) error {
	targets := func() []client.Work { return []client.Work{client.AllOf(s)} }
	return s.device.Clients.Wait(ctx, targets, func() error { return s.sync(ctx) })
}

func (s *Stream) sync(ctx context.Context) error {
	w := s.addWaiter(true)
	select {
	case err := <-w.result:
		waiters.Put(w)
		return err
	case <-ctx.Done():
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	if len(w.result) > 0 { // the answer came first after all, and may have cleared an error
		return <-w.result
	}
	earlier := s.gate.Err()
	s.gate.Dismiss()
	s.cancel(ctx.Err())
	if earlier != nil {
		return errors.Join(ctx.Err(), earlier)
	}
	return ctx.Err()
}

// Interrupt implements [client.Client].
func (s *Stream) Interrupt(cause error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cancel(cause)
}

// cancel drops the queued items and stops the started ones, without waiting. Later items
// run behind a new gate. It needs s.mu.
func (s *Stream) cancel(cause error) {
	stopped := s.gate
	stopped.Stop(cause)
	s.gate = stopped.Successor()
	for s.queue.len > 0 {
		it := s.queue.oldest()
		if it.waiter != nil {
			s.answer(it.waiter, stopped)
		} else {
			s.noteUnfinished(it, stopped, false)
			s.finish(it, stopped.Err())
			// This may drop the entry of another item. But the queued items are the newest
			// in the history, and all of them go, so the result is the same.
			s.dropNewestFromHistory(stopped)
		}
		s.queue.dropOldest()
	}
	s.queued.Store(0)
	s.room.Broadcast()
}

// Close lets submitted work end and refuses more. It returns an error that has
// already happened and that Sync has not reported.
func (s *Stream) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed != nil {
		return nil
	}
	s.closed = errs.Closed("the stream")
	err := s.gate.Err()
	if err != nil {
		s.device.Clients.Gates().NoteReported(err)
		s.gate.Dismiss()
	}
	return err
}
