package engine

import (
	"encoding/binary"
	"errors"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/braid-gpu/braid/internal/backend"
	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/run/bound"
)

// A lane performs steps in order, on one goroutine and one back-end queue. Its
// errors go to the gate, which stops every lane that shares it.
type lane struct {
	device   *Device
	priority int
	gate     *gate
	signals  *signals
	settled  func() // called whenever the device has caught up; may be nil

	queue    backend.Queue // borrowed when first needed
	busy     bool          // whether the queue may have work
	occupies bool          // whether the lane counts as an occupant of its gate

	// Where the lane is, for the host functions that it calls and the faults that it meets.
	work      work
	outermost *schedule // of the work, unless that is one task
	outerStep *step
	pass      int // of the innermost loop that the host drives, from 1; 0 outside any

	// The memory of read, kept here so that a loop's passes do not allocate.
	reading plan.Transfer
	word    [8]byte
}

func (l *lane) obey(g *gate) {
	l.gate = g
	if l.queue != nil {
		l.queue.Obey(g.Gate)
	}
}

// borrow gets the lane ready to give the device work, and reports whether it may.
func (l *lane) borrow(site errs.Site) bool {
	if l.queue == nil {
		q, err := l.device.borrowQueue(l.priority)
		if !l.check(site, err) {
			return false
		}
		l.queue = q
		q.Obey(l.gate.Gate)
	}
	if !l.occupies {
		l.occupies = l.gate.enter()
	}
	return l.occupies
}

// vacate says that the lane has nothing on the device.
func (l *lane) vacate() {
	if l.occupies {
		l.occupies = false
		l.gate.leave()
	}
}

// release gives back the queue, which must be idle.
func (l *lane) release() {
	l.vacate()
	if l.queue != nil {
		l.device.returnQueue(l.priority, l.queue)
		l.queue = nil
	}
}

// check reports whether err is nil. If not, it fails the lane, unless earlier work has.
func (l *lane) check(site errs.Site, err error) bool {
	if err != nil {
		l.settle()
		l.gate.fail(site.Wrap(err))
	}
	return err == nil
}

// How long a lane polls the device before it sleeps. Waking can take half a
// millisecond, so one lane of a device polls until that no longer matters.
const (
	spinTime     = time.Millisecond
	longSpinTime = 100 * time.Millisecond
)

// spin polls a busy queue for a while. It returns false as soon as interrupt is not zero.
func (l *lane) spin(interrupt *atomic.Int64) bool {
	limit := spinTime
	if l.device.spinning.CompareAndSwap(false, true) {
		limit = longSpinTime
	}
	for start := time.Now(); interrupt.Load() == 0 && time.Since(start) < limit && !l.queue.Idle(); {
		runtime.Gosched()
	}
	if limit == longSpinTime {
		l.device.spinning.Store(false)
	}
	if interrupt.Load() != 0 {
		return false
	}
	l.busy = false
	if err := l.queue.Wait(); err != nil {
		l.gate.fail(l.inPass(err))
	}
	return true
}

func (l *lane) wait() {
	var never atomic.Int64
	l.spin(&never)
}

// settle waits for the device, and reports whether all is well.
func (l *lane) settle() bool {
	if l.busy {
		l.wait()
	}
	l.vacate()
	if l.settled != nil {
		l.settled()
	}
	return l.gate == nil || l.gate.Err() == nil
}

// perform starts a step. Unless the lane is then busy, the step has ended.
func (l *lane) perform(s *step) {
	if s.program != nil {
		l.launch(s)
		return
	}
	switch t := s.task.(type) {
	case *plan.Launch, *plan.Copy, *plan.Fill, *plan.Foreign, *plan.Folded, *plan.Persistent:
		if l.borrow(s.site) {
			l.busy = l.device.compiler != nil
			l.check(s.site, l.inPass(l.queue.Issue(t, s.site)))
		}
	case *plan.Graph:
		l.issueGraph(t, s.site)
	case *plan.Transfer:
		l.transfer(t, s.site)
	case *plan.Host:
		l.callHost(t, s.site)
	case *plan.Signal:
		l.signal(t, s.site)
	case *plan.Branch:
		if selector, ok := l.read(t.Selector, s.site); ok && selector <= t.Greatest() {
			s.bodies[selector].run(l)
		}
	case *plan.Loop:
		l.loop(t, s)
	}
}

// loop drives a loop from the host. It waits for each pass, so that a fault is known by its pass.
func (l *lane) loop(t *plan.Loop, s *step) {
	outer := l.pass
	for passes := 0; l.settle() && l.goesOn(t, passes, s.site); passes++ {
		l.pass = passes + 1
		s.bodies[0].run(l)
	}
	l.pass = outer
}

// inPass gives a fault from the lane's queue the current pass, unless a loop on the device has given it one.
func (l *lane) inPass(err error) error {
	if err == nil {
		return nil
	}
	if fault, ok := errors.AsType[*errs.Fault](err); ok && fault.Pass == 0 {
		fault.Pass = l.pass
	}
	return err
}

// launch waits on both sides of a program that loops: what came before should
// not be held for ever, and what comes after must stay cancellable.
func (l *lane) launch(s *step) {
	if s.lingers && !l.settle() || !l.borrow(s.site) {
		return
	}
	l.busy = true
	if l.check(s.site, s.program.Launch(l.queue)) && s.lingers {
		l.settle()
	}
}

func (l *lane) goesOn(loop *plan.Loop, pass int, site errs.Site) bool {
	switch {
	case loop.Cond == nil:
		return pass < loop.Count
	case pass == 0 && !loop.TestFirst:
		return true
	}
	cond, ok := l.read(loop.Cond, site)
	return ok && cond != 0
}

// transfer moves elements once the work before has ended. Cancelling cuts an upload
// short, but waits for a download that has begun.
func (l *lane) transfer(t *plan.Transfer, site errs.Site) bool {
	if !l.settle() || !l.borrow(site) {
		return false
	}
	if t.Download {
		bound.Downloading(t.Slice)
		return l.check(site, l.gate.Hold(func() error { return l.copy(t, site) }))
	}
	return l.check(site, l.copy(t, site))
}

// read returns a view's one element, zero-extended.
func (l *lane) read(v *plan.View, site errs.Site) (bits uint64, ok bool) {
	l.word = [8]byte{}
	l.reading = plan.Transfer{View: v, Slice: l.word[:v.Elem], Download: true}
	ok = l.transfer(&l.reading, site)
	l.reading.View = nil
	return binary.LittleEndian.Uint64(l.word[:]), ok
}

func (l *lane) callHost(t *plan.Host, site errs.Site) {
	var elements []byte
	if t.View != nil {
		elements = plan.HostBytes(t.View.Len() * t.View.Elem)
		l.transfer(&plan.Transfer{View: t.View, Slice: elements, Download: true}, site)
	}
	if l.settle() && l.check(site, l.call(t, elements, site)) && t.Update {
		l.transfer(&plan.Transfer{View: t.View, Slice: elements}, site)
	}
}
