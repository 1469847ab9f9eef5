package stream

// This file runs one instance many times. Launches take numbered tickets as they are submitted,
// and run in that order, whichever streams they are on. A launch's turn lasts from when it starts
// until it is finished. But a stream need not wait for its own previous launch, since its queue
// keeps the two in order.

import (
	"context"
	"runtime"
	"sync"

	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/run/client"
	"github.com/braid-gpu/braid/internal/run/memory"
	"github.com/braid-gpu/braid/internal/run/runner"
)

var errExecClosed = errs.Closed("the executable")

// An Exec is an instance that streams can launch many times.
type Exec struct {
	device *runner.Device

	// These belong to the launch whose turn it is.
	instance  *runner.Instance  // nil after a failed rebuild
	resources *runner.Resources // the instance's; the pointer never changes, since a cleanup has it

	mu           sync.Mutex
	turnEnded    sync.Cond
	closed       bool
	nextTicket   uint64
	serving      uint64          // all tickets below this have finished
	early        map[uint64]bool // tickets above serving that have finished, having been dropped or skipped
	latestRunner *runner.Runner  // that started the latest launch
	latestTicket uint64          // of that launch
}

// NewExec compiles a plan.
func NewExec(d *runner.Device, p *plan.Plan) (*Exec, error) {
	e := &Exec{device: d, resources: new(runner.Resources), early: map[uint64]bool{}}
	e.turnEnded.L = &e.mu
	err := d.Clients.Use(func() error {
		if err := d.Memory.Hold(client.None, p.Arrays); err != nil {
			return err
		}
		defer memory.Drop(p.Arrays)
		if err := memory.AllocateAll(p.Arrays); err != nil {
			return err
		}
		_, err := e.rebuild(p)
		return err
	})
	if err != nil {
		e.resources.Release()
		return nil, err
	}
	runtime.AddCleanup(e, (*runner.Resources).Release, e.resources)
	return e, nil
}

// rebuild replaces the instance. It returns what the new one has not taken over from the old,
// which an earlier launch on the same queue may still be using.
func (e *Exec) rebuild(p *plan.Plan) (leftover *runner.Resources, err error) {
	old := *e.resources
	instance, resources, err := e.device.Instantiate(p, &old)
	e.instance = instance
	*e.resources = *resources
	return &old, err
}

// takeTicket returns the next ticket, unless the executable is closed.
func (e *Exec) takeTicket() (ticket uint64, isOpen bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.closed {
		return 0, false
	}
	ticket = e.nextTicket
	e.nextTicket++
	return ticket, true
}

// start gives a launch to its stream's runner when its turn comes, unless the gate is shut first.
func (e *Exec) start(r *runner.Runner, it *item) {
	for !e.claimTurn(r, it.ticket) {
		r.Drain() // which ends this stream's own turns, so that no two streams wait for each other
		e.awaitTurn(r.Gate().Context(), it.ticket)
		if r.Stopped() {
			return
		}
	}
	if e.instance == nil || e.instance.Plan() != it.plan {
		leftover, err := e.rebuild(it.plan)
		it.resources = leftover
		if !r.Check(it.site, err) {
			return
		}
	}
	e.instance.Run(r)
}

// claimTurn succeeds if the previous launch has finished, or is ahead in the runner's own queue.
func (e *Exec) claimTurn(r *runner.Runner, ticket uint64) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	followsOwnLaunch := e.latestRunner == r && ticket == e.latestTicket+1
	if ticket != e.serving && !followsOwnLaunch {
		return false
	}
	e.latestRunner = r
	e.latestTicket = ticket
	return true
}

// awaitTurn returns when all the launches before a ticket have finished, or when ctx ends.
func (e *Exec) awaitTurn(ctx context.Context, ticket uint64) {
	stop := context.AfterFunc(ctx, func() {
		e.mu.Lock()
		defer e.mu.Unlock()
		e.turnEnded.Broadcast()
	})
	defer stop()
	e.mu.Lock()
	defer e.mu.Unlock()
	for ticket != e.serving && ctx.Err() == nil {
		e.turnEnded.Wait()
	}
}

// endTurn says that a launch has finished, whether or not it ever started.
func (e *Exec) endTurn(ticket uint64) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if ticket != e.serving {
		e.early[ticket] = true
		return
	}
	e.serving++
	for e.early[e.serving] {
		delete(e.early, e.serving)
		e.serving++
	}
	e.turnEnded.Broadcast()
}

// Close waits for the launches so far, and refuses more.
func (e *Exec) Close() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.closed = true
	for e.serving != e.nextTicket {
		e.turnEnded.Wait()
	}
	e.resources.Release()
	e.instance = nil
	e.latestRunner = nil
}
