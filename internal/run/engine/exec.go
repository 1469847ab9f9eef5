package engine

// This file runs one instance many times. Launches take numbered tickets and
// run in that order, whichever streams they are on.

import (
	"context"
	"runtime"
	"sync"

	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
)

var errExecClosed = errs.Closed("the executable")

// An Exec is a reusable instance.
type Exec struct {
	device *Device

	// For the launch whose turn it is.
	instance *instance // nil after a failed rebuild
	current  *resources

	mu      sync.Mutex
	changed sync.Cond
	closed  bool
	tickets uint64          // given out
	serving uint64          // all tickets below this have finished
	early   map[uint64]bool // finished tickets above it
	issuer  *worker         // that started the latest launch
	issued  uint64          // and its ticket
}

// NewExec compiles a plan.
func (d *Device) NewExec(p *plan.Plan) (*Exec, error) {
	e := &Exec{device: d, current: &resources{device: d}, early: map[uint64]bool{}}
	e.changed.L = &e.mu
	err := d.use(func() error {
		if err := d.hold(p.Arrays); err != nil {
			return err
		}
		defer drop(p.Arrays)
		if err := allocate(p.Arrays); err != nil {
			return err
		}
		_, err := e.rebuild(p)
		return err
	})
	if err != nil {
		e.current.release()
		return nil, err
	}
	runtime.AddCleanup(e, (*resources).release, e.current)
	return e, nil
}

// rebuild replaces the instance, and returns what is left of the old one.
func (e *Exec) rebuild(p *plan.Plan) (leftover *resources, err error) {
	old := *e.current
	e.instance, err = e.device.instantiate(p, false, &old)
	*e.current = *e.instance.resources
	if err != nil {
		e.instance = nil
	}
	return &old, err
}

// Launch queues a run of p, which is the plan that e was made from or a new one to
// replace it. The stream must be on the device of e.
func (s *Stream) Launch(e *Exec, p *plan.Plan, site errs.Site) {
	s.push(&item{site: site, plan: p, exec: e}, p.Signals)
}

func (e *Exec) takeTicket(ticket *uint64) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	if !e.closed {
		*ticket = e.tickets
		e.tickets++
	}
	return !e.closed
}

// start claims the turn if the previous launch has finished or is ahead in w's own queue.
func (e *Exec) start(w *worker, ticket uint64) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	mine := ticket == e.serving || e.issuer == w && ticket == e.issued+1
	if mine {
		e.issuer, e.issued = w, ticket
	}
	return mine
}

func (e *Exec) awaitTurn(ctx context.Context, ticket uint64) {
	stop := context.AfterFunc(ctx, func() {
		e.mu.Lock()
		defer e.mu.Unlock()
		e.changed.Broadcast()
	})
	defer stop()
	e.mu.Lock()
	defer e.mu.Unlock()
	for ticket != e.serving && ctx.Err() == nil {
		e.changed.Wait()
	}
}

func (e *Exec) run(w *worker, it *item) {
	for !e.start(w, it.ticket) {
		w.settle() // which ends this stream's own turns, so that no two streams wait for each other
		if e.awaitTurn(w.gate.Context(), it.ticket); w.gate.Err() != nil {
			return
		}
	}
	if e.instance == nil || e.instance.plan != it.plan {
		var err error
		if it.leftover, err = e.rebuild(it.plan); !w.check(it.site, err) {
			return
		}
	}
	e.instance.schedule.run(&w.lane)
}

func (e *Exec) finish(ticket uint64) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if ticket != e.serving {
		e.early[ticket] = true
		return
	}
	for e.serving++; e.early[e.serving]; e.serving++ {
		delete(e.early, e.serving)
	}
	e.changed.Broadcast()
}

// Close waits for the launches so far, and refuses more.
func (e *Exec) Close() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.closed = true
	for e.serving != e.tickets {
		e.changed.Wait()
	}
	e.current.release()
	e.instance, e.issuer = nil, nil
}
