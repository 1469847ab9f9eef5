package engine

// This file is the goroutine that runs a stream's items. It exists only while
// the stream has work.

import (
	"github.com/braid-gpu/braid/internal/plan"
)

// runAhead bounds the items that the device has been given and may not have
// finished. Those can no longer be cancelled, and they keep their arrays alive.
const runAhead = 512

type worker struct {
	lane
	issued []item
	batch  []item // taken from the queue: one item, or a chain of kernels
	chain  chain
}

func (s *Stream) work() {
	w := &s.worker
	for {
		gate, found := s.next()
		switch {
		case !found && gate == nil:
			s.device.users.Done()
			return
		case !found:
			if w.spin(&s.waiting) {
				w.settle()
			}
			continue
		case gate != w.gate:
			w.settle()
			w.obey(gate)
		}
		if waiter := w.batch[0].waiter; waiter != nil {
			w.settle()
			s.mu.Lock()
			s.answer(waiter, gate)
			s.mu.Unlock()
			continue
		}
		w.runBatch()
		if !w.busy || len(w.issued) >= runAhead {
			w.settle()
		}
	}
}

// next takes a batch. If there is none and the device is idle, it stops the
// worker and returns no gate.
func (s *Stream) next() (_ *gate, found bool) {
	w := &s.worker
	clear(w.batch)
	w.batch = w.batch[:0]
	s.mu.Lock()
	defer s.mu.Unlock()
	if before := s.queue.len; before > 0 {
		w.batch = append(w.batch, s.queue.pop())
		if s.device.compiler != nil && before >= batchSize {
			for w.batch[0].isLink() && len(w.batch) < batchSize && s.queue.peek().isLink() {
				w.batch = append(w.batch, s.queue.pop())
			}
		}
		s.waiting.Store(int64(s.queue.len))
		if before > queueLimit/2 && s.queue.len <= queueLimit/2 { // waking submitters for each item would cost more than the item
			s.room.Broadcast()
		}
		return s.gate, true
	}
	if w.busy {
		return s.gate, false
	}
	w.chain.drop()
	w.release()
	s.running = false
	s.retired.Store(int64(s.submitted))
	s.trimHistory()
	s.device.forget(s.id)
	if s.gate.Err() != nil {
		watchOwner(s, s.gate, s.closed != nil)
	}
	return nil, false
}

// retire finishes the items that were issued, once the device has run them.
func (s *Stream) retire() {
	w := &s.worker
	if len(w.issued) == 0 {
		return
	}
	err := w.gate.Err()
	for i := range w.issued {
		it := &w.issued[i]
		if err != nil {
			it.gate = w.gate
			it.noteUnfinished(true)
		}
		s.finish(it, err)
	}
	s.retireBefore(w.issued[len(w.issued)-1].position+1, w.gate)
	clear(w.issued)
	w.issued = w.issued[:0]
}

func (w *worker) runBatch() {
	chained := w.chain.pays(len(w.batch) == batchSize) && w.gate.Err() == nil && w.runChain()
	for i := range w.batch {
		if !chained && w.gate.Err() == nil {
			w.run(&w.batch[i])
		}
		w.issued = append(w.issued, w.batch[i])
	}
}

// runChain launches the batch as a whole, and reports whether it could.
func (w *worker) runChain() bool {
	if !w.chain.set(w.device.compiler, func(i int) plan.Node { return linkOf(w.batch[i].task, w.batch[i].site) }) {
		w.settle()
		w.chain.drop()
		return false
	}
	w.launch(&step{program: w.chain.program, site: w.batch[0].site})
	return true
}

func (w *worker) run(it *item) {
	if !w.check(it.site, it.err) {
		return
	}
	if it.after != nil && !w.awaitQuiet(it.after) {
		return
	}
	if it.lazy && !w.allocate(it) {
		return
	}
	w.signals, w.work.position = it.signals, it.position
	switch {
	case it.exec != nil:
		it.exec.run(w, it)
	case it.plan != nil:
		if len(it.plan.Temps) > 0 && !w.settle() {
			return
		}
		inst, err := w.device.instantiate(it.plan, true, nil)
		it.leftover = inst.resources
		if w.check(it.site, err) {
			inst.schedule.run(&w.lane)
		}
	default:
		w.perform(&step{task: it.task, site: plan.SiteOf(it.task, it.site)})
	}
	w.signals = nil
}

// allocate first waits for earlier work, which may be the last to hold memory that can be reused.
func (w *worker) allocate(it *item) bool {
	var buffer [usualOperands]plan.Operand
	operands := it.operands(buffer[:0])
	return allocated(operands) || w.settle() && w.check(it.site, allocate(operands))
}
