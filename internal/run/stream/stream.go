// Package stream runs work in the order submitted.
//
// A [Stream] is a queue of items in Go. While it has work, one goroutine, its worker, takes items
// from the queue and hands them to a runner. An idle stream has no goroutine and no resources. An
// item goes through these states:
//
//	submitted ─▶ queued ─▶ started ─▶ finished
//
// Submitting holds its arrays, and fixes its position, its events' records and its turn at an
// executable. The worker runs ahead of the device, so many items can be started at once. They are
// finished together when the runner drains, which releases what they hold. Every item is finished
// exactly once: by the worker, by the goroutine that cancels it while it is queued, or by the one
// that submitted it too late.
//
// The first error shuts the stream's gate, and items are skipped from then on. Sync reports the
// error and puts an open gate in its place.
//
// A stream's mutex guards its queue, its history and its gate. What is in the [worker] belongs to
// the worker's goroutine. The mutex is taken after that of the running host functions, and before
// those of an executable, of an array's users, of the registry and of the gates. No goroutine holds
// the mutexes of two streams, or of a stream and a flow.
package stream

import (
	"sync"
	"sync/atomic"

	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/run/client"
	"github.com/braid-gpu/braid/internal/run/event"
	"github.com/braid-gpu/braid/internal/run/gate"
	"github.com/braid-gpu/braid/internal/run/memory"
	"github.com/braid-gpu/braid/internal/run/runner"
)

// queueLimit is how many items can wait in a stream before submitting blocks. It is in docs/limits.md.
const queueLimit = 1024

// A Stream runs items in order. It implements [client.Client].
type Stream struct {
	device    *runner.Device
	id        client.ID
	worker    worker
	runWorker func() // the worker's loop, as a method value that is made once

	// These can be read without the mutex.
	queued          atomic.Int64 // the length of the queue
	unfinished      atomic.Int64 // items that are submitted and not finished
	firstUnfinished atomic.Int64 // the position before which all items have ended
	watched         atomic.Bool  // there may be watchers

	mu      sync.Mutex
	room    sync.Cond // signalled when the queue has fallen to half its limit
	queue   ring
	running bool       // the worker's goroutine has started and not yet exited
	gate    *gate.Gate // that the items in the queue will run behind
	closed  error      // what later work fails with; nil until Close
	refusal *gate.Gate // holds the error of the first work that came after Close

	nextPosition int
	history      ring                    // the unfinished items, after some that have ended; see history.go
	watchers     map[int]*client.Watcher // by the position of the item whose end they await
}

// New returns an idle stream. The priority is from 0 to the device's MaxPriority.
func New(d *runner.Device, priority int) *Stream {
	s := &Stream{device: d, id: client.NewID(), gate: d.Clients.Gates().New("stream")}
	s.room.L = &s.mu
	s.worker.stream = s
	s.worker.runner = d.NewRunner(s, s.gate, priority)
	s.worker.runner.OnDrained = s.worker.finishStarted
	s.runWorker = s.worker.run
	return s
}

// CanUse reports whether the stream could use an adopted buffer just now.
func (s *Stream) CanUse(b *plan.Buffer) bool { return s.device.Memory.CanUse(s.id, b) }

// Submit queues a task. If err is not nil, the task fails with it when its turn comes.
func (s *Stream) Submit(t plan.Task, usesTemps bool, err error, site errs.Site) {
	if t == nil && err == nil {
		return
	}
	if err == nil {
		t, err = s.device.Admit(t, site)
	}
	it := item{site: site, err: err}
	if runner.NeedsNoPlan(t) && !usesTemps {
		it.task = t
		s.submit(&it, nil)
		return
	}
	if it.err == nil {
		it.plan, it.err = plan.Lower(t, site)
	}
	if it.plan != nil {
		s.submit(&it, it.plan.Signals)
	} else {
		s.submit(&it, event.SignalsIn(t)) // so that those who wait for them learn of the error
	}
}

// Reserve has an adopted buffer allocated when the stream gets here.
func (s *Stream) Reserve(b *plan.Buffer, site errs.Site) {
	s.Submit(plan.Touch(b), false, nil, site)
}

// Launch queues a run of p, which is the plan that e was made from or a new one to
// replace it. The stream must be on the device of e.
func (s *Stream) Launch(e *Exec, p *plan.Plan, site errs.Site) {
	s.submit(&item{site: site, plan: p, exec: e}, p.Signals)
}

// submit takes an item and the signals within it.
func (s *Stream) submit(it *item, signals []*plan.Signal) {
	var buffer [memory.UsualOperands]plan.Operand
	var operands []plan.Operand
	if it.err == nil {
		operands = it.operands(buffer[:0])
		it.err = s.hold(it, operands)
	}
	admitted := s.admit(it, signals)
	if admitted && it.held {
		s.device.Memory.NoteUser(s.id, it.position, operands)
	}
}

// hold keeps an item's arrays alive, and finds the stopped work that may still be using them.
func (s *Stream) hold(it *item, operands []plan.Operand) error {
	if err := s.device.Memory.Hold(s.id, operands); err != nil {
		return err
	}
	it.held = true
	it.unallocated = !memory.AllAllocated(operands)
	if s.device.Clients.Gates().AnyStopping() {
		it.after = s.stoppingGates(it.allUses())
	}
	return nil
}

// admit queues an item, or else finishes it and returns false.
func (s *Stream) admit(it *item, signals []*plan.Signal) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.queue.len >= queueLimit {
		s.room.Wait()
	}
	if len(signals) > 0 || it.exec != nil {
		s.takeTurns(it, signals)
	}
	it.position = s.nextPosition
	it.gate = s.gate
	s.unfinished.Add(1)

	err := s.unusable()
	if err == nil {
		err = s.startWorker()
	}
	if err != nil {
		s.refuse(it, it.site.Wrap(err))
		return false
	}
	s.enqueue(it)
	s.nextPosition++
	s.trimHistory()
	s.history.push(it)
	return true
}

// takeTurns fixes an item's place among the records of its events and the launches of its
// executable. What it waits for comes first and what it offers last, so no two items can wait
// for each other. It needs s.mu, so that all that an item waits for was submitted before it.
func (s *Stream) takeTurns(it *item, signals []*plan.Signal) {
	var err error
	if len(signals) > 0 {
		it.signals, err = event.NewSignals(s.device.Clients, s.id, signals)
	}
	if it.exec != nil {
		ticket, isOpen := it.exec.takeTicket()
		if isOpen {
			it.ticket = ticket
		} else {
			it.exec = nil
			err = errExecClosed
		}
	}
	it.signals.Publish()
	if it.err == nil {
		it.err = err
	}
}

// unusable returns an error once the stream or its device is closed. It needs s.mu.
func (s *Stream) unusable() error {
	if s.closed != nil {
		return s.closed
	}
	return s.device.Clients.Err()
}

// startWorker starts the worker's goroutine unless it is running. It needs s.mu.
func (s *Stream) startWorker() error {
	if s.running {
		return nil
	}
	if err := s.device.Clients.Activate(s.id, s); err != nil {
		return err
	}
	s.running = true
	go s.runWorker()
	return nil
}

// enqueue gives a running worker an item. It needs s.mu.
func (s *Stream) enqueue(it *item) {
	s.queue.push(it)
	s.queued.Store(int64(s.queue.len))
}

// refuse finishes an item that came too late. Unless a wait returns the error of the first
// such item, closing the device does. It needs s.mu.
func (s *Stream) refuse(it *item, err error) {
	s.finish(it, err)
	if s.refusal == nil && s.device.Clients.Err() == nil {
		s.refusal = s.gate.Successor()
		s.refusal.FailWithDetail(s.closed, err)
		gate.WatchOwner(s, s.refusal, true)
	}
}

// finish releases what an item holds. Events that it has not recorded fail with err.
func (s *Stream) finish(it *item, err error) {
	it.signals.Abandon(err)
	it.resources.Release()
	if it.held {
		var buffer [memory.UsualOperands]plan.Operand
		memory.Drop(it.operands(buffer[:0]))
	}
	s.unfinished.Add(-1)
	if it.exec != nil {
		it.exec.endTurn(it.ticket)
	}
}

// noteUnfinished tells the device of an item that a shut gate may have kept from finishing.
func (s *Stream) noteUnfinished(it *item, g *gate.Gate, started bool) {
	if g.Reported() {
		return
	}
	if !it.signals.AnyHappened() { // the user may have waited for that, and has then had the result
		g.NoteDropped(it.work(), started, it.site)
	}
	g.NoteDroppedError(it.err, it.site)
	s.device.Memory.Spoil(g, it.allUses())
}

// Done reports whether all submitted work has ended.
func (s *Stream) Done() bool { return s.unfinished.Load() == 0 }
