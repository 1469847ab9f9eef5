package engine

// This file is the side of a stream that its users call. worker.go is the other.

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/braid-gpu/braid/internal/backend"
	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
)

// queueLimit is how many items can wait in a stream before submitting blocks.
const queueLimit = 1024

// A Stream runs items in order.
type Stream struct {
	device *Device
	worker worker
	start  func() // the worker's loop, as a value made once

	waiting    atomic.Int64 // items in the queue
	unfinished atomic.Int64 // items submitted and not yet retired

	mu      sync.Mutex
	room    sync.Cond
	queue   ring
	running bool // whether the worker is
	closed  bool
	// The first error shuts the gate, and from then on items are skipped. Sync
	// reports the cause and puts a new gate in its place.
	gate *backend.Gate
}

// NewStream takes a priority from 0 to Info.MaxPriority. A stream holds no
// resources while it is idle.
func (d *Device) NewStream(priority int) *Stream {
	s := &Stream{device: d, gate: d.newGate("stream")}
	s.room.L = &s.mu
	s.worker.lane = lane{device: d, priority: priority, settled: s.retire}
	s.start = s.work
	return s
}

// Submit queues a task. If err is not nil, the task fails with it when its turn comes.
func (s *Stream) Submit(t plan.Task, usesTemps bool, err error, site errs.Site) {
	it := item{site: site, err: err}
	switch t.(type) {
	case nil:
		if err == nil {
			return
		}
	case *plan.Launch, *plan.Copy, *plan.Fill, *plan.Foreign, *plan.Transfer, *plan.Host:
		if !usesTemps {
			it.task = t
		}
	}
	if it.task == nil && err == nil {
		it.plan, it.err = plan.Lower(t, site)
	}
	var signals []*plan.Signal
	if it.plan != nil {
		signals = it.plan.Signals
	} else if it.task == nil {
		signals = signalsIn(t) // so that those who wait for them learn of the error
	}
	s.push(&it, signals)
}

// Reserve has an adopted buffer allocated when the stream gets here.
func (s *Stream) Reserve(b *plan.Buffer, site errs.Site) {
	s.Submit(plan.Touch(b), false, nil, site)
}

func (s *Stream) push(it *item, signals []*plan.Signal) {
	if it.err == nil {
		it.err = it.hold(s.device)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.queue.len >= queueLimit {
		s.room.Wait()
	}
	// Under the lock, so that all that an item waits for was submitted before it.
	it.enlist(s.device, signals)
	s.unfinished.Add(1)
	err := s.unusable()
	if err == nil {
		err = s.enqueue(it)
	}
	if err != nil {
		s.finish(it, it.site.Wrap(err))
	}
}

func (s *Stream) unusable() error {
	if s.closed {
		return errs.Closed("the stream")
	}
	return s.device.Err()
}

func (s *Stream) enqueue(it *item) error {
	if !s.running {
		if err := s.device.enter(s); err != nil {
			return err
		}
		s.running = true
		go s.start()
	}
	s.queue.push(it)
	s.waiting.Store(int64(s.queue.len))
	return nil
}

// Done reports whether all submitted work has ended.
func (s *Stream) Done() bool { return s.unfinished.Load() == 0 }

// A waiter is told the stream's error once the items before it have ended.
type waiter struct {
	result chan error
	clears bool
	gate   *backend.Gate // the stream's, when the waiter came
}

var waiters = sync.Pool{New: func() any { return &waiter{result: make(chan error, 1)} }}

func (s *Stream) await(clears bool) *waiter {
	w := waiters.Get().(*waiter)
	w.clears = clears
	s.mu.Lock()
	defer s.mu.Unlock()
	if w.gate = s.gate; s.running {
		_ = s.enqueue(&item{waiter: w}) // only starting the worker can fail
	} else if s.answer(w, s.gate); clears {
		s.device.forget(s)
	}
	return w
}

// answer needs s.mu. Every waiter that came before an error was cleared is told of it.
func (s *Stream) answer(w *waiter, gate *backend.Gate) {
	if w.gate.Err() != nil {
		gate = w.gate
	}
	w.gate = nil
	err := gate.Err()
	if err != nil && w.clears && s.gate == gate {
		s.gate = s.gate.Successor()
	}
	if err == nil && w.clears {
		err = s.unusable()
	}
	w.result <- err
}

// Sync waits for the items submitted so far, then returns the stream's error and
// clears it. If ctx ends first, it cancels them.
func (s *Stream) Sync(ctx context.Context) error {
	w := s.await(true)
	select {
	case err := <-w.result:
		waiters.Put(w)
		return err
	case <-ctx.Done():
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(w.result) > 0 {
		return <-w.result
	}
	earlier := s.gate.Err()
	s.cancel(ctx.Err())
	if earlier != nil {
		return errors.Join(ctx.Err(), earlier)
	}
	return ctx.Err()
}

// Cancel drops the queued items and stops the running one, without waiting.
func (s *Stream) Cancel(cause error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cancel(cause)
	if !s.running {
		s.device.forget(s)
	}
}

// cancel needs s.mu.
func (s *Stream) cancel(cause error) {
	old := s.gate
	old.Shut(cause)
	s.gate = s.gate.Successor()
	for s.queue.len > 0 {
		if it := s.queue.pop(); it.waiter != nil {
			s.answer(it.waiter, old)
		} else {
			s.finish(&it, old.Err())
		}
	}
	s.waiting.Store(0)
	s.room.Broadcast()
}

// Close lets submitted work end and refuses more. It returns an error that has
// already happened and that Sync has not reported.
func (s *Stream) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil
	}
	s.closed = true
	if !s.running {
		s.device.forget(s)
	}
	return s.gate.Err()
}
