package engine

import (
	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
)

// An item is an entry in a stream's queue: a waiter, one simple task, or a plan.
type item struct {
	site errs.Site
	err  error // what it fails with instead of running

	waiter *waiter
	task   plan.Task
	plan   *plan.Plan
	exec   *Exec // if the plan is a launch of one
	ticket uint64

	position int     // among the stream's items
	gate     *gate   // the stream's, when the item was submitted
	after    []*gate // of other streams' stopped work, which must be quiet before it starts

	held     bool // whether it keeps its arrays alive
	lazy     bool // whether some of them had no memory yet
	signals  *signals
	leftover *resources // to release when it ends
}

// operands returns the item's arrays, using the memory of buffer if it can.
func (it *item) operands(buffer []plan.Operand) []plan.Operand {
	if it.plan != nil {
		return it.plan.Arrays
	}
	return plan.AppendOperands(buffer, it.task, it.site)
}

func (it *item) isLink() bool { return it.err == nil && !it.lazy && it.after == nil && isLink(it.task) }

// work returns the item's task, or the graph of its plan.
func (it *item) work() plan.Task {
	if it.plan != nil {
		return it.plan.Graph
	}
	return it.task
}

// eachUse visits all that the item does to arrays, its temporaries among them.
func (it *item) eachUse(visit func(plan.Use)) {
	if it.held {
		plan.Uses(it.work(), visit)
	}
}

// mayWaitForHost reports whether the item could hold a host function, or wait for work that does.
func (it *item) mayWaitForHost() bool {
	_, isHost := it.task.(*plan.Host)
	return isHost || it.plan != nil
}

// usualOperands is enough for most tasks.
const usualOperands = 6

// hold keeps the item's arrays alive, and finds the stopped work that may still be using them.
func (it *item) hold(s *Stream, operands []plan.Operand) error {
	err := s.device.hold(operands)
	it.held, it.lazy = err == nil, !allocated(operands)
	if it.held && s.device.stopping.Load() > 0 {
		it.after = s.device.stoppingGates(s.id, it.allOperands())
	}
	return err
}

// allOperands returns each use of an array, where operands has only one for each array of a plan.
func (it *item) allOperands() (all []plan.Operand) {
	arrays := map[*plan.Buffer]bool{}
	for _, op := range it.operands(nil) {
		arrays[op.View.Buffer] = true
	}
	it.eachUse(func(u plan.Use) {
		if arrays[u.View.Buffer] {
			all = append(all, plan.Operand{Use: u})
		}
	})
	return all
}

// enlist fixes the item's place among the records of its events and the launches
// of its executable. What it waits for comes first and what it offers last, so
// no two items can wait for each other.
func (it *item) enlist(s *Stream, list []*plan.Signal) {
	var err error
	if len(list) > 0 {
		it.signals, err = newSignals(s.device, s.id, list)
	}
	if it.exec != nil && !it.exec.takeTicket(&it.ticket) {
		it.exec, err = nil, errExecClosed
	}
	it.signals.publish()
	if it.err == nil {
		it.err = err
	}
}

// finish releases what an item holds. Events that it has not recorded fail with err.
func (s *Stream) finish(it *item, err error) {
	it.signals.abandon(err)
	it.leftover.release()
	if it.held {
		var buffer [usualOperands]plan.Operand
		drop(it.operands(buffer[:0]))
	}
	s.unfinished.Add(-1)
	if it.exec != nil {
		it.exec.finish(it.ticket)
	}
}

// noteUnfinished tells the device of an item that its gate may have kept from finishing.
func (it *item) noteUnfinished(started bool) {
	if it.gate.reported.Load() {
		return
	}
	if !it.signals.madeAny() { // the user may have waited for that, and has then had the result
		it.gate.noteDropped(it.work(), started, it.site)
	}
	if it.err != nil && it.gate.stoppedByClose() {
		it.gate.device.failures.add(it.gate, it.site.Wrap(it.err))
	}
	for _, op := range it.allOperands() {
		it.gate.spoil(op.Use)
	}
}

// A ring is a queue of items that grows as needed.
type ring struct {
	items     []item
	head, len int
}

func (r *ring) push(it *item) {
	if r.len == len(r.items) {
		larger := make([]item, max(2*r.len, 8))
		copy(larger[copy(larger, r.items[r.head:]):], r.items[:r.head])
		r.items, r.head = larger, 0
	}
	r.items[(r.head+r.len)&(len(r.items)-1)] = *it
	r.len++
}

// at returns the item that has so many before it.
func (r *ring) at(i int) *item { return &r.items[(r.head+i)&(len(r.items)-1)] }

func (r *ring) peek() *item { return r.at(0) }

func (r *ring) dropLast() {
	r.len--
	*r.at(r.len) = item{}
}

func (r *ring) pop() (it item) {
	it, r.items[r.head] = r.items[r.head], it
	r.head, r.len = (r.head+1)&(len(r.items)-1), r.len-1
	return it
}
