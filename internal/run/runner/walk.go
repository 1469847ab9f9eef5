package runner

// This file walks a graph from the host. A step starts when those before it have ended. The
// caller's runner takes steps one after another, and starts a helper whenever it leaves a step
// ready. So a chain costs no goroutine switch, and a fan-out runs side by side:
//
//	a ─▶ b ─▶ d    the caller runs a, then takes c and starts a helper for b;
//	└──▶ c ──┘     whichever of the two ends later runs d
//
// On the CPU a step may be brief: less work than starting a helper. Such steps are taken first, and the
// others wait for them, up to a budget. If b only adds to a counter, the caller runs a, b, c and d alone.

import (
	"sync"

	"github.com/braid-gpu/braid/internal/backend"
	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/target"
)

// A step is a node of a walk: one task, or a part of the graph that the device runs alone.
type step struct {
	task     plan.Task
	site     errs.Site
	compiled backend.CompiledGraph // runs the task, if not nil
	bodies   []*walk               // of a branch or loop that the host drives

	// lingers says that the step may wait for, or outlast, any other. Its runner does not
	// count against the device's width, or the step that would end it might never start.
	lingers bool

	// briefCost is about how many instructions the step takes if it is brief, and otherwise 0.
	briefCost int

	next    []int32 // the steps that follow it
	deps    int32   // how many steps it follows
	pending int32   // how many of those have yet to end in the current run
}

// A walk is a graph that the host goes through. It has one run at a time, and keeps its state
// so that runs do not allocate.
type walk struct {
	steps []step
	help  func() // runHelper, as a method value that is made once

	mu         sync.Mutex
	finished   sync.Cond  // signalled when runners falls to zero
	assignment assignment // what each helper of the current run starts with
	spare      []*Runner  // for helpers to use again
	ready      []int32    // a stack of the steps that can start, and are not brief
	readyBrief []int32    // a stack of those that are
	delay      int        // the cost of the brief steps for which ready ones have been waiting
	runners    int        // how many are at work
	computing  int        // how many of those are not in a step that lingers
}

func newWalk(steps []step) *walk {
	w := &walk{steps: steps}
	w.finished.L = &w.mu
	w.help = w.runHelper
	return w
}

// run carries out the steps after the runner's earlier work. A lone step may still be on the
// device afterwards, like any task; otherwise all have ended, or been skipped by the gate.
func (w *walk) run(r *Runner) {
	if r.outermost == nil {
		r.outermost = w
		defer r.leaveOutermost()
	}
	if len(w.steps) == 1 {
		if !r.Stopped() {
			w.runStep(r, &w.steps[0])
		}
		return
	}
	if !r.Drain() {
		return
	}

	w.mu.Lock()
	defer w.mu.Unlock()
	w.reset()
	w.assignment = r.assignment
	w.runners = 1
	w.computing = 1
	w.work(r)
	for w.runners > 0 {
		w.finished.Wait()
	}
	w.assignment = assignment{}
}

func (r *Runner) leaveOutermost() {
	r.outermost = nil
	r.outerStep = nil
}

// reset makes the steps that follow no other ready, with the first on top. It needs w.mu.
func (w *walk) reset() {
	w.ready = w.ready[:0]
	w.readyBrief = w.readyBrief[:0]
	w.delay = 0
	for i := len(w.steps) - 1; i >= 0; i-- {
		st := &w.steps[i]
		st.pending = st.deps
		if st.deps == 0 {
			w.makeReady(int32(i))
		}
	}
}

func (w *walk) runStep(r *Runner, st *step) {
	if r.outermost == w {
		r.outerStep = st
	}
	r.runStep(st)
}

// runHelper is the goroutine of a helper, which the one who started it has already counted.
func (w *walk) runHelper() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.spare) == 0 {
		w.spare = append(w.spare, new(Runner))
	}
	r := pop(&w.spare)
	r.assignment = w.assignment
	w.work(r)
	r.Release()
	*r = Runner{}
	w.spare = append(w.spare, r)
}

// work takes steps until none is ready. It needs w.mu, which it lets go during each.
func (w *walk) work(r *Runner) {
	for w.hasReady() && !r.Stopped() {
		st := w.takeReady()
		if st.lingers {
			w.computing--
		}
		if w.needsHelper(st, r.device) {
			w.runners++
			w.computing++
			go w.help()
		}

		w.mu.Unlock()
		w.runStep(r, st)
		r.Drain()
		w.mu.Lock()

		if st.lingers {
			w.computing++
		}
		w.readyFollowers(st)
	}
	w.computing--
	w.runners--
	if w.runners == 0 {
		w.finished.Signal()
	}
}

// makeReady lets a step start. It needs w.mu.
func (w *walk) makeReady(index int32) {
	if w.steps[index].briefCost > 0 {
		w.readyBrief = append(w.readyBrief, index)
	} else {
		w.ready = append(w.ready, index)
	}
}

// hasReady reports whether any step can start. It needs w.mu.
func (w *walk) hasReady() bool { return len(w.ready) > 0 || len(w.readyBrief) > 0 }

// takeReady removes a step that can start, a brief one if there is any. It needs w.mu.
func (w *walk) takeReady() *step {
	stack := &w.ready
	if len(w.readyBrief) > 0 {
		stack = &w.readyBrief
	}
	st := &w.steps[pop(stack)]
	if w.hasReady() {
		w.delay += st.briefCost
	} else {
		w.delay = 0
	}
	return st
}

// needsHelper reports whether another runner should start on the steps that are still ready. It needs w.mu.
func (w *walk) needsHelper(taken *step, d *Device) bool {
	canWait := taken.briefCost > 0 && w.delay <= d.Target.Workers.MinInstructions
	return w.hasReady() && !canWait && w.computing < d.width
}

// briefCostOf returns about how many instructions a task takes, or 0 if it may be worth a goroutine.
// On a GPU, whose table has no such threshold, every task may be.
func briefCostOf(t plan.Task, limits *target.Workers) int {
	var count, each int
	switch t := t.(type) {
	case *plan.Launch:
		if t.Code.Loops || t.Code.IR.Threaded {
			return 0
		}
		count, each = t.Range.Size(), t.Code.IR.Values
	case *plan.Copy:
		count, each = t.Dst.Len(), t.Dst.Elem
	case *plan.Fill:
		count, each = t.Dst.Len(), t.Dst.Elem
	default:
		return 0
	}
	if count >= (limits.MinInstructions-limits.TaskInstructions)/max(each, 1) {
		return 0
	}
	return limits.TaskInstructions + count*each
}

// readyFollowers notes that a step has ended. It needs w.mu.
func (w *walk) readyFollowers(ended *step) {
	for _, index := range ended.next {
		follower := &w.steps[index]
		follower.pending--
		if follower.pending == 0 {
			w.makeReady(index)
		}
	}
}

// pop removes the top of a stack that is not empty.
func pop[T any](stack *[]T) T {
	last := len(*stack) - 1
	top := (*stack)[last]
	*stack = (*stack)[:last]
	return top
}
