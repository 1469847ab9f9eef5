package stream

import (
	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/run/event"
	"github.com/braid-gpu/braid/internal/run/gate"
	"github.com/braid-gpu/braid/internal/run/runner"
)

// An item is an entry in a stream's queue. Items are copied, so that submitting does not allocate.
type item struct {
	site errs.Site
	err  error // what it fails with instead of running

	// An item has at most one of these three.
	waiter *waiter
	task   plan.Task // one that needs no plan
	plan   *plan.Plan

	exec   *Exec  // set if the plan is a launch of an executable
	ticket uint64 // the launch's turn at the executable

	position int          // among the stream's items
	gate     *gate.Gate   // that it runs behind; kept up to date only in the history
	after    []*gate.Gate // of others' stopped work, which must be quiet before it starts

	held        bool // it keeps its arrays alive
	unallocated bool // some of its arrays had no memory when it was submitted
	signals     *event.Signals
	resources   *runner.Resources // to release when it ends
}

// work returns the item's task, or the graph of its plan.
func (it *item) work() plan.Task {
	if it.plan != nil {
		return it.plan.Graph
	}
	return it.task
}

// operands returns the item's arrays, using the memory of buffer if it can. For a plan
// there is one operand for each array, however many uses it has.
func (it *item) operands(buffer []plan.Operand) []plan.Operand {
	if it.plan != nil {
		return it.plan.Arrays
	}
	return plan.AppendOperands(buffer, it.task, it.site)
}

// eachUse visits all that the item does to arrays, its temporaries among them.
func (it *item) eachUse(visit func(plan.Use)) {
	if it.held {
		plan.Uses(it.work(), visit)
	}
}

// allUses returns an operand for each use of an array that is not a temporary.
func (it *item) allUses() []plan.Operand {
	arrays := map[*plan.Buffer]bool{}
	for _, op := range it.operands(nil) {
		arrays[op.View.Buffer] = true
	}
	var all []plan.Operand
	it.eachUse(func(u plan.Use) {
		if arrays[u.View.Buffer] {
			all = append(all, plan.Operand{Use: u})
		}
	})
	return all
}

// canChain reports whether the item is a kernel that has its memory, and nothing to wait for or fail with.
func (it *item) canChain() bool {
	isReady := it.err == nil && !it.unallocated && it.after == nil
	return isReady && runner.CanChain(it.task)
}

// mayWaitForHost reports whether the item could hold a host function, or wait for work that does.
func (it *item) mayWaitForHost() bool {
	_, isHost := it.task.(*plan.Host)
	return isHost || it.plan != nil
}
