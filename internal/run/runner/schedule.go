package runner

// This file walks a graph from the host. A step starts when those before it have ended. The
// caller's runner takes steps one after another, and starts a helper whenever it leaves a step
// ready. So a chain costs no goroutine switch, and a fan-out runs side by side:
//
//	a ─▶ b ─▶ d    the caller runs a, then takes c and starts a helper for b;
//	└──▶ c ──┘     whichever of the two ends later runs d

import (
	"sync"

	"github.com/braid-gpu/braid/internal/backend"
	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
)

// A step is a node of a schedule.
type step struct {
	task     plan.Task
	site     errs.Site
	compiled backend.CompiledGraph // runs the task, if not nil
	bodies   []*schedule           // of a branch or loop that the host drives

	// lingers says that the step may wait for, or outlast, any other. Its runner does not
	// count against the device's width, or the step that would end it might never start.
	lingers bool

	next    []int32 // the steps that follow it
	deps    int32   // how many steps it follows
	pending int32   // how many of those have yet to end in the current run
}

// A schedule has one run at a time, and keeps its state so that runs do not allocate.
type schedule struct {
	steps []step
	help  func() // runHelper, as a method value that is made once

	mu         sync.Mutex
	finished   sync.Cond  // signalled when runners falls to zero
	assignment assignment // what each helper of the current run starts with
	spare      []*Runner  // for helpers to use again
	ready      []int32    // a stack of the steps that can start
	runners    int        // how many are at work
	computing  int        // how many of those are not in a step that lingers
}

func newSchedule(steps []step) *schedule {
	s := &schedule{steps: steps}
	s.finished.L = &s.mu
	s.help = s.runHelper
	return s
}

// run carries out the steps after the runner's earlier work. A lone step may still be on the
// device afterwards, like any task; otherwise all have ended, or been skipped by the gate.
func (s *schedule) run(r *Runner) {
	if r.outermost == nil {
		r.outermost = s
		defer r.leaveOutermost()
	}
	if len(s.steps) == 1 {
		if !r.Stopped() {
			s.runStep(r, &s.steps[0])
		}
		return
	}
	if !r.Settle() {
		return
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	s.reset()
	s.assignment = r.assignment
	s.runners = 1
	s.computing = 1
	s.work(r)
	for s.runners > 0 {
		s.finished.Wait()
	}
	s.assignment = assignment{}
}

func (r *Runner) leaveOutermost() {
	r.outermost = nil
	r.outerStep = nil
}

// reset makes the steps that follow no other ready, with the first on top. It needs s.mu.
func (s *schedule) reset() {
	s.ready = s.ready[:0]
	for i := len(s.steps) - 1; i >= 0; i-- {
		st := &s.steps[i]
		st.pending = st.deps
		if st.deps == 0 {
			s.ready = append(s.ready, int32(i))
		}
	}
}

func (s *schedule) runStep(r *Runner, st *step) {
	if r.outermost == s {
		r.outerStep = st
	}
	r.runStep(st)
}

// runHelper is the goroutine of a helper, which the one who started it has already counted.
func (s *schedule) runHelper() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.spare) == 0 {
		s.spare = append(s.spare, new(Runner))
	}
	r := pop(&s.spare)
	r.assignment = s.assignment
	s.work(r)
	r.Release()
	*r = Runner{}
	s.spare = append(s.spare, r)
}

// work takes steps until none is ready. It needs s.mu, which it lets go during each.
func (s *schedule) work(r *Runner) {
	for len(s.ready) > 0 && !r.Stopped() {
		st := &s.steps[pop(&s.ready)]
		if st.lingers {
			s.computing--
		}
		if len(s.ready) > 0 && s.computing < r.device.width {
			s.runners++
			s.computing++
			go s.help()
		}

		s.mu.Unlock()
		s.runStep(r, st)
		r.Settle()
		s.mu.Lock()

		if st.lingers {
			s.computing++
		}
		s.readyFollowers(st)
	}
	s.computing--
	s.runners--
	if s.runners == 0 {
		s.finished.Signal()
	}
}

// readyFollowers notes that a step has ended. It needs s.mu.
func (s *schedule) readyFollowers(ended *step) {
	for _, index := range ended.next {
		follower := &s.steps[index]
		follower.pending--
		if follower.pending == 0 {
			s.ready = append(s.ready, index)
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
