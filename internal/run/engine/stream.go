package engine

// This file is the side of a stream that its users call. worker.go is the other.

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
)

// queueLimit is how many items can wait in a stream before submitting blocks.
const queueLimit = 1024

// A Stream runs items in order.
type Stream struct {
	device *Device
	id     owner
	worker worker
	start  func() // the worker's loop, as a value made once

	waiting    atomic.Int64 // items in the queue
	unfinished atomic.Int64 // items submitted and not yet retired
	retired    atomic.Int64 // the position before which all items have ended
	watched    atomic.Bool  // whether there are watchers

	mu      sync.Mutex
	room    sync.Cond
	queue   ring
	running bool  // the worker's goroutine has started and not yet exited
	closed  error // what later work fails with; nil until Close
	refusal *gate // holds the error of the first work that came after Close

	submitted int              // the position of the next item
	history   ring             // the items that are unfinished, after some that are not; no waiters
	watchers  map[int]*watcher // by the position of the item whose end they await
	// The first error shuts the gate, and from then on items are skipped. Sync
	// reports the cause and puts a new gate in its place.
	gate *gate
}

// NewStream takes a priority from 0 to Info.MaxPriority. A stream holds no
// resources while it is idle.
func (d *Device) NewStream(priority int) *Stream {
	s := &Stream{device: d, id: newOwner(), gate: d.newGate("stream")}
	s.room.L = &s.mu
	s.worker.lane = lane{device: d, priority: priority, settled: s.retire, work: work{client: s}}
	s.start = s.work
	return s
}

// Submit queues a task. If err is not nil, the task fails with it when its turn comes.
func (s *Stream) Submit(t plan.Task, usesTemps bool, err error, site errs.Site) {
	if err == nil {
		err = s.device.checkSupport(t, site)
	}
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
	var buffer [usualOperands]plan.Operand
	var operands []plan.Operand
	if it.err == nil {
		operands = it.operands(buffer[:0])
		it.err = it.hold(s, operands)
	}
	if s.admit(it, signals) && it.held {
		s.device.noteUser(s.id, it.position, operands)
	}
}

// admit queues an item, or else finishes it and returns false.
func (s *Stream) admit(it *item, signals []*plan.Signal) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.queue.len >= queueLimit {
		s.room.Wait()
	}
	// Under the lock, so that all that an item waits for was submitted before it.
	it.enlist(s, signals)
	it.position, it.gate = s.submitted, s.gate
	s.unfinished.Add(1)
	err := s.unusable()
	if err == nil {
		err = s.enqueue(it)
	}
	if err != nil {
		s.refuse(it, it.site.Wrap(err))
		return false
	}
	s.submitted++
	s.trimHistory()
	s.history.push(it)
	return true
}

// refuse finishes an item that came too late. Unless a wait returns that, the device does. It needs s.mu.
func (s *Stream) refuse(it *item, err error) {
	s.finish(it, err)
	if s.refusal == nil && s.device.Err() == nil {
		s.refusal = s.gate.successor()
		s.device.failures.add(s.refusal, err)
		s.refusal.stop(s.closed)
		watchOwner(s, s.refusal, true)
	}
}

func (s *Stream) unusable() error {
	if s.closed != nil {
		return s.closed
	}
	return s.device.Err()
}

func (s *Stream) enqueue(it *item) error {
	if !s.running {
		if err := s.device.enter(s.id, s); err != nil {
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
	gate   *gate // the stream's, when the waiter came
}

var waiters = sync.Pool{New: func() any { return &waiter{result: make(chan error, 1)} }}

func (s *Stream) await(clears bool) *waiter {
	w := waiters.Get().(*waiter)
	w.clears = clears
	s.mu.Lock()
	defer s.mu.Unlock()
	w.gate = s.gate
	if s.running {
		_ = s.enqueue(&item{waiter: w}) // only starting the worker can fail
	} else {
		s.answer(w, s.gate)
	}
	return w
}

// answer needs s.mu. Every waiter that came before an error was cleared is told of it.
func (s *Stream) answer(w *waiter, g *gate) {
	if w.gate.Err() != nil {
		g = w.gate
	}
	w.gate = nil
	err := g.Err()
	if w.clears && err != nil {
		s.device.failures.dismiss(g)
		if s.gate == g {
			s.renewGate()
		}
	}
	if w.clears && err == nil {
		err = s.unusable()
	}
	w.result <- err
}

// Sync waits for the items submitted so far, then returns the stream's error and
// clears it. If ctx ends first, it cancels them.
func (s *Stream) Sync(ctx context.Context) error {
	end, err := beginWait(ctx, func() []work { return []work{{client: s, position: everything}} })
	if err != nil {
		return err
	}
	defer end()
	return s.device.reportWait(func() error { return s.sync(ctx) })
}

func (s *Stream) sync(ctx context.Context) error {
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
	s.device.failures.dismiss(s.gate)
	s.cancel(ctx.Err())
	if earlier != nil {
		return errors.Join(ctx.Err(), earlier)
	}
	return ctx.Err()
}

func (s *Stream) interrupt(cause error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cancel(cause)
}

// cancel drops the queued items and stops the running one, without waiting. It needs s.mu.
func (s *Stream) cancel(cause error) {
	old := s.gate
	old.stop(cause)
	s.gate = old.successor()
	for s.queue.len > 0 {
		it := s.queue.pop()
		if it.waiter != nil {
			s.answer(it.waiter, old)
			continue
		}
		it.gate = old
		it.noteUnfinished(false)
		s.finish(&it, old.Err())
		s.dropLatest(old)
	}
	s.waiting.Store(0)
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
		s.device.failures.told(err)
		s.device.failures.dismiss(s.gate)
	}
	return err
}
