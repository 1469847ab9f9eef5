package stream

// This file is the goroutine that runs a stream's items. It exists only while the stream has work.

import (
	"github.com/braid-gpu/braid/internal/backend"
	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/run/gate"
	"github.com/braid-gpu/braid/internal/run/memory"
	"github.com/braid-gpu/braid/internal/run/runner"
)

// A worker is the state of a stream's goroutine. It implements [runner.Burst].
type worker struct {
	stream  *Stream
	runner  runner.Runner
	chain   runner.Chain
	burst   []item // taken from the queue to start next: one item, or several kernels
	started []item // given to the runner, and not yet finished
}

func (w *worker) run() {
	s := w.stream
	for {
		g, exit := w.takeBurst()
		if exit {
			// A later Do may have started another goroutine for w already, so this one must not touch w.
			s.device.Clients.AllowClose()
			return
		}
		if len(w.burst) == 0 {
			w.runner.DrainUnless(&s.queued)
			continue
		}
		if g != w.runner.Gate() {
			w.runner.Drain()
			w.runner.SetGate(g)
		}
		if waiter := w.burst[0].waiter; waiter != nil {
			w.answer(waiter, g)
		} else {
			w.startBurst()
		}
	}
}

// takeBurst fills w.burst, and returns the gate to run it behind. If the queue is empty, so is
// the burst. If the device is idle too, the stream has become idle and the goroutine must exit.
func (w *worker) takeBurst() (g *gate.Gate, exit bool) {
	clear(w.burst)
	w.burst = w.burst[:0]

	s := w.stream
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.queue.len > 0 {
		w.fillBurst()
	} else if !w.runner.Busy() {
		w.becomeIdle()
		return nil, true
	}
	return s.gate, false
}

// fillBurst takes the oldest item of the queue, and the kernels after it if there may be enough
// for a chain. It needs the stream's mutex.
func (w *worker) fillBurst() {
	s := w.stream
	before := s.queue.len
	w.burst = s.queue.popTo(w.burst)
	chainLength := s.device.Target.Engine.ChainKernels
	if s.device.IsAsynchronous() && before >= chainLength && w.burst[0].canChain() {
		for len(w.burst) < chainLength && s.queue.oldest().canChain() {
			w.burst = s.queue.popTo(w.burst)
		}
	}
	s.queued.Store(int64(s.queue.len))

	// Waking submitters for each item would cost more than the item.
	const half = queueLimit / 2
	if before > half && s.queue.len <= half {
		s.room.Broadcast()
	}
}

// becomeIdle gives up all that a stream with no work holds. It needs the stream's mutex.
func (w *worker) becomeIdle() {
	s := w.stream
	w.chain.Drop()
	w.runner.Release()
	s.running = false
	s.firstUnfinished.Store(int64(s.nextPosition))
	s.trimHistory()
	s.device.Clients.Deactivate(s.id)
	if s.gate.Err() != nil {
		gate.WatchOwner(s, s.gate, s.closed != nil)
	}
}

func (w *worker) answer(waiter *waiter, g *gate.Gate) {
	w.runner.Drain()
	w.stream.mu.Lock()
	defer w.stream.mu.Unlock()
	w.stream.answer(waiter, g)
}

// startBurst starts the items of the burst, or skips them if the gate is shut.
func (w *worker) startBurst() {
	if w.chain.Start(&w.runner, w, len(w.burst)) {
		w.started = append(w.started, w.burst...)
	} else {
		for i := range w.burst {
			if !w.runner.Stopped() {
				w.start(&w.burst[i])
			}
			// Only afterwards, since draining on the way finishes all that has started.
			w.started = append(w.started, w.burst[i])
		}
	}

	// Started items can no longer be cancelled and keep their arrays alive, so there is a limit to them.
	isFarAhead := len(w.started) >= w.stream.device.Target.Engine.RunAhead
	if !w.runner.Busy() || isFarAhead {
		w.runner.Drain()
	}
}

// IsChain implements [runner.Burst]. The first item stands for all, since fillBurst
// adds no other unless both can be chained.
func (w *worker) IsChain() bool { return w.stream.device.IsAsynchronous() && w.burst[0].canChain() }

// Task implements [runner.Burst].
func (w *worker) Task(i int) (plan.Task, errs.Site) { return w.burst[i].task, w.burst[i].site }

// Launch implements [runner.Burst].
func (w *worker) Launch(compiled backend.CompiledGraph) { w.runner.Launch(compiled, w.burst[0].site) }

// Drain implements [runner.Burst].
func (w *worker) Drain() { w.runner.Drain() }

// start gives one item to the runner.
func (w *worker) start(it *item) {
	r := &w.runner
	if !r.Check(it.site, it.err) {
		return
	}
	if it.after != nil && !w.awaitQuiet(it.after) {
		return
	}
	if it.unallocated && !w.allocate(it) {
		return
	}
	r.Begin(it.position, it.signals)
	switch {
	case it.exec != nil:
		it.exec.start(r, it)
	case it.plan != nil:
		w.startPlan(it)
	default:
		r.Run(it.task, plan.SiteOf(it.task, it.site))
	}
	r.End()
}

func (w *worker) startPlan(it *item) {
	// Earlier work may be the last to hold memory that the temporaries can reuse.
	if len(it.plan.Temps) > 0 && !w.runner.Drain() {
		return
	}
	instance, resources, err := w.stream.device.InstantiateOnce(it.plan)
	it.resources = resources
	if w.runner.Check(it.site, err) {
		instance.Run(&w.runner)
	}
}

// awaitQuiet waits for others' stopped work to leave the device. It reports false if the
// stream's own gate is shut first.
func (w *worker) awaitQuiet(gates []*gate.Gate) bool {
	w.runner.Drain()
	for _, g := range gates {
		select {
		case <-g.Quiet():
		case <-w.runner.Gate().Context().Done():
		}
	}
	return !w.runner.Stopped()
}

// allocate gives memory to an item's arrays, and reports whether all is well. It first waits
// for earlier work, which may be the last to hold memory that can be reused.
func (w *worker) allocate(it *item) bool {
	var buffer [memory.UsualOperands]plan.Operand
	operands := it.operands(buffer[:0])
	if memory.AllAllocated(operands) {
		return true
	}
	return w.runner.Drain() && w.runner.Check(it.site, memory.AllocateAll(operands))
}

// finishStarted finishes the items that were started. The runner calls it once the device has run them.
func (w *worker) finishStarted() {
	if len(w.started) == 0 {
		return
	}
	s := w.stream
	g := w.runner.Gate()
	err := g.Err()
	for i := range w.started {
		it := &w.started[i]
		if err != nil {
			s.noteUnfinished(it, g, true)
		}
		s.finish(it, err)
	}
	last := w.started[len(w.started)-1].position
	s.noteEndedBefore(last+1, g)
	clear(w.started)
	w.started = w.started[:0]
}
