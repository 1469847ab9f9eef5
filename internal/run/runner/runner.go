package runner

// This file is a runner's hold on its queue and its gate, and how it waits for the device.

import (
	"errors"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/braid-gpu/braid/internal/backend"
	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/run/client"
	"github.com/braid-gpu/braid/internal/run/event"
	"github.com/braid-gpu/braid/internal/run/gate"
)

// A Runner carries out tasks in order, on one goroutine and one back-end queue. Its
// errors go to the gate, which stops every runner that shares it.
//
// A task that a runner has started may still be on the device; the runner is then busy.
// To drain is to wait until it is no longer busy.
type Runner struct {
	assignment

	// OnDrained, unless it is nil, is called whenever the device has caught up.
	OnDrained func()

	queue   backend.Queue // borrowed when first needed
	busy    bool          // the queue may have work
	entered bool          // the runner counts as having work behind its gate

	// The memory of readScalar, kept here so that a loop's passes do not allocate.
	scalarTransfer plan.Transfer
	scalar         [8]byte
}

// An assignment says whose work a runner is doing, and where in that work it is. The runners
// that help with a walk start with a copy of the first one's.
type assignment struct {
	device   *Device
	priority int
	gate     *gate.Gate
	work     client.Work
	signals  *event.Signals // of the work

	outermost *walk // the work's own walk; nil if the work is one task
	outerStep *step // the step of that walk that the runner is in
	pass      int   // of the innermost loop that the host drives, from 1; 0 outside any
}

// NewRunner returns an idle runner for the work of a client. It holds no resources until it is used.
func (d *Device) NewRunner(c client.Client, g *gate.Gate, priority int) Runner {
	return Runner{assignment: assignment{device: d, priority: priority, gate: g, work: client.Work{Client: c}}}
}

// Begin says which of the client's work the tasks from here on belong to.
func (r *Runner) Begin(position int, signals *event.Signals) {
	r.work.Position = position
	r.signals = signals
}

// End lets go of what Begin was given. Tasks that have started may still be on the device.
func (r *Runner) End() { r.signals = nil }

// Gate returns the gate that the runner's work is behind.
func (r *Runner) Gate() *gate.Gate { return r.gate }

// SetGate puts the later work of a runner that has drained behind another gate.
func (r *Runner) SetGate(g *gate.Gate) {
	r.gate = g
	if r.queue != nil {
		g.Govern(r.queue)
	}
}

// Stopped reports whether the runner's gate is shut.
func (r *Runner) Stopped() bool { return r.gate.Err() != nil }

// Busy reports whether tasks that the runner has started may still be on the device.
func (r *Runner) Busy() bool { return r.busy }

// Acquire gets the runner ready to give the device work, and reports whether it may: it
// borrows a queue and enters the gate, unless it has done so already.
func (r *Runner) Acquire(site errs.Site) bool {
	if r.queue == nil {
		q, err := r.device.borrowQueue(r.priority)
		if !r.Check(site, err) {
			return false
		}
		r.queue = q
		r.gate.Govern(q)
	}
	if !r.entered {
		r.entered = r.gate.Enter()
	}
	return r.entered
}

// Tracks returns the queue that an asynchronous device's runner has acquired. The runner
// does not count as busy with what the caller issues on it.
func (r *Runner) Tracks() backend.Tracks { return r.queue.(backend.Tracks) }

// LeaveGate says that the runner has nothing on the device.
func (r *Runner) LeaveGate() {
	if r.entered {
		r.entered = false
		r.gate.Leave()
	}
}

// Release undoes Acquire. The queue must be idle.
func (r *Runner) Release() {
	r.LeaveGate()
	if r.queue != nil {
		r.device.returnQueue(r.priority, r.queue)
		r.queue = nil
	}
}

// Check reports whether err is nil. If not, it fails the gate with it. It first waits for
// the device, since a fault in earlier work takes precedence.
func (r *Runner) Check(site errs.Site, err error) bool {
	if err == nil {
		return true
	}
	r.Drain()
	r.gate.Fail(site.Wrap(err))
	return false
}

// Drain waits for the device, and reports whether the gate is still open.
func (r *Runner) Drain() bool {
	if r.busy {
		r.AwaitQueue()
	}
	r.LeaveGate()
	if r.OnDrained != nil {
		r.OnDrained()
	}
	return !r.Stopped()
}

// DrainUnless is Drain for a busy runner that has nothing else to do. It gives up as soon
// as it sees that interrupt is not zero, which it looks at only for as long as it polls.
func (r *Runner) DrainUnless(interrupt *atomic.Int64) {
	r.poll(interrupt)
	if interrupt.Load() == 0 {
		r.sleep()
		r.Drain()
	}
}

// AwaitQueue waits until the queue is idle, and fails the gate if any of its work has failed.
func (r *Runner) AwaitQueue() {
	var never atomic.Int64
	r.poll(&never)
	r.sleep()
}

// How long a runner polls the device before it sleeps. Waking can take half a
// millisecond, so one runner of a device polls until that no longer matters.
const (
	spinTime     = time.Millisecond
	longSpinTime = 100 * time.Millisecond
)

// poll returns when the queue is idle, when interrupt is not zero, or when its time is up.
func (r *Runner) poll(interrupt *atomic.Int64) {
	limit := spinTime
	if r.device.spinning.CompareAndSwap(false, true) {
		limit = longSpinTime
		defer r.device.spinning.Store(false)
	}
	start := time.Now()
	for interrupt.Load() == 0 && time.Since(start) < limit && !r.queue.Idle() {
		runtime.Gosched()
	}
}

// sleep blocks until the queue is idle, and takes its error.
func (r *Runner) sleep() {
	r.busy = false
	if err := r.queue.Wait(); err != nil {
		r.gate.Fail(r.inPass(err))
	}
}

// inPass gives a fault from the runner's queue the current pass, unless a loop on the device has given it one.
func (r *Runner) inPass(err error) error {
	if err == nil {
		return nil
	}
	if fault, ok := errors.AsType[*errs.Fault](err); ok && fault.Pass == 0 {
		fault.Pass = r.pass
	}
	return err
}
