package engine

// This file walks a graph from the host. A step starts when those before it
// have ended. The caller's lane takes steps one after another, and recruits
// another lane whenever it leaves a step ready, so a chain costs no goroutine
// switch and a fan-out runs side by side.

import (
	"runtime"
	"sync"

	"github.com/braid-gpu/braid/internal/backend"
	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
)

// A step is a node of a schedule.
type step struct {
	task    plan.Task
	site    errs.Site
	program backend.Program // runs the task, if not nil
	bodies  []*schedule     // of a branch or loop that the host drives
	lingers bool            // whether it may wait for, or outlast, any other step

	next          []int32
	deps, pending int32
}

// A schedule has one run at a time, and keeps its state so that runs do not allocate.
type schedule struct {
	steps []step
	help  func() // a method value made once

	mu       sync.Mutex
	finished sync.Cond
	helper   lane // what each further lane of the current run starts as
	spare    []*lane
	ready    []int32
	lanes    int // at work
	counted  int // of those, the ones not in a step that lingers
}

func newSchedule(steps []step) *schedule {
	s := &schedule{steps: steps}
	s.finished.L = &s.mu
	s.help = s.runHelper
	return s
}

func (s *schedule) run(l *lane) {
	if l.outermost == nil {
		l.outermost, l.outerStep = s, nil
		defer func() { l.outermost, l.outerStep = nil, nil }()
	}
	if len(s.steps) == 1 {
		if l.gate.Err() == nil {
			s.perform(l, &s.steps[0])
		}
		return
	}
	if !l.settle() {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ready = s.ready[:0]
	for i := len(s.steps) - 1; i >= 0; i-- {
		if s.steps[i].pending = s.steps[i].deps; s.steps[i].deps == 0 {
			s.ready = append(s.ready, int32(i))
		}
	}
	s.helper = lane{
		device: l.device, priority: l.priority, gate: l.gate, signals: l.signals,
		work: l.work, outermost: l.outermost, outerStep: l.outerStep, pass: l.pass,
	}
	s.lanes, s.counted = 1, 1
	s.work(l)
	for s.lanes > 0 {
		s.finished.Wait()
	}
	s.helper = lane{}
}

func (s *schedule) perform(l *lane, st *step) {
	if l.outermost == s {
		l.outerStep = st
	}
	l.perform(st)
}

func (s *schedule) runHelper() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.spare) == 0 {
		s.spare = append(s.spare, new(lane))
	}
	l := s.spare[len(s.spare)-1]
	s.spare = s.spare[:len(s.spare)-1]
	*l = s.helper
	s.work(l)
	l.release()
	*l = lane{}
	s.spare = append(s.spare, l)
}

// work takes steps until none is ready. It needs s.mu, which it lets go during each.
func (s *schedule) work(l *lane) {
	for len(s.ready) > 0 && l.gate.Err() == nil {
		st := &s.steps[s.ready[len(s.ready)-1]]
		s.ready = s.ready[:len(s.ready)-1]
		if st.lingers {
			s.counted--
		}
		if len(s.ready) > 0 && s.counted < l.device.width {
			s.lanes, s.counted = s.lanes+1, s.counted+1
			go s.help()
		}
		s.mu.Unlock()
		s.perform(l, st)
		l.settle()
		s.mu.Lock()
		if st.lingers {
			s.counted++
		}
		for _, next := range st.next {
			if s.steps[next].pending--; s.steps[next].pending == 0 {
				s.ready = append(s.ready, next)
			}
		}
	}
	s.counted--
	if s.lanes--; s.lanes == 0 {
		s.finished.Signal()
	}
}

// scheduleWidth is how many lanes of one schedule compute at once.
func scheduleWidth() int { return max(2, runtime.GOMAXPROCS(0)) }
