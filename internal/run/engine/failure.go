package engine

// This file makes sure that every error reaches the user.
//
// A device lists each gate that has failed until its stream or flow reports the error
// itself. Meanwhile Device.Sync repeats it. The list does not keep a stream or flow
// alive: if one is collected with an error that no wait has returned, the next
// Device.Sync gets that error, once. Device.Close returns whatever is still unreported.

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"
	"sync"
	"weak"

	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
)

// failures holds the errors of one device that may still have to be reported.
type failures struct {
	mu        sync.Mutex
	gates     map[*gate]*failure
	abandoned errorList // for the next Sync, or for Close
	lost      errorList // for Close
}

// A failure is what the device knows of a gate that has failed.
type failure struct {
	detail      error       // to report in place of the gate's own error; may be nil
	ownerClosed bool        // the stream or flow is closed, so Device.Sync leaves the error out
	ownerIsGone func() bool // nil until the stream or flow has ended its work
	cleanup     runtime.Cleanup
	syncs       int // calls of Device.Sync that have returned the error
}

// add lists a gate, unless its owner has dismissed it. The first detail is kept.
func (f *failures) add(g *gate, detail error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if g.dismissed {
		return
	}
	if f.gates == nil {
		f.gates = map[*gate]*failure{}
	}
	if f.gates[g] == nil {
		f.gates[g] = new(failure)
	}
	f.gates[g].detail = cmp.Or(f.gates[g].detail, detail)
}

// dismiss forgets a gate whose own stream or flow has returned its error.
func (f *failures) dismiss(g *gate) {
	g.reported.Store(true)
	f.mu.Lock()
	defer f.mu.Unlock()
	g.dismissed = true
	if entry := f.gates[g]; entry != nil {
		entry.cleanup.Stop()
		delete(f.gates, g)
	}
}

// watchOwner is called for a stream or flow that is idle and whose gate is shut.
// From then on the device notices if the owner is collected.
func watchOwner[T Stream | Flow](owner *T, g *gate, closed bool) {
	f := &g.device.failures
	f.mu.Lock()
	defer f.mu.Unlock()
	entry := f.gates[g]
	if entry == nil {
		return
	}
	entry.ownerClosed = closed
	if entry.ownerIsGone == nil {
		pointer := weak.Make(owner)
		entry.ownerIsGone = func() bool { return pointer.Value() == nil }
		entry.cleanup = runtime.AddCleanup(owner, ownerCollected, g)
	}
}

func ownerCollected(g *gate) {
	f := &g.device.failures
	f.mu.Lock()
	defer f.mu.Unlock()
	f.abandon(g)
}

// abandon keeps only the error of a gate whose owner is gone. It needs f.mu.
func (f *failures) abandon(g *gate) {
	entry := f.gates[g]
	delete(f.gates, g)
	switch {
	case entry == nil || g.reported.Load():
	case entry.ownerClosed:
		f.lost.keep(cmp.Or(entry.detail, g.Err()))
	default:
		f.abandoned.keep(g.Err())
	}
	g.reported.Store(true) // the lists have taken the error over
}

// told notes that a wait has returned err, which may have come through any number of events.
func (f *failures) told(err error) {
	if err == nil {
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	for g := range f.gates {
		if !g.reported.Load() && g.Err() != nil && errors.Is(err, g.Err()) {
			g.reported.Store(true)
		}
	}
	isTold := func(kept error) bool { return errors.Is(err, kept) }
	f.abandoned.errors = slices.DeleteFunc(f.abandoned.errors, isTold)
	f.lost.errors = slices.DeleteFunc(f.lost.errors, isTold)
}

// inOrder returns the listed gates that are shut, in the order that their owners were made. It needs f.mu.
func (f *failures) inOrder() []*gate {
	gates := slices.SortedFunc(maps.Keys(f.gates), func(a, b *gate) int { return a.Owner.Number - b.Owner.Number })
	return slices.DeleteFunc(gates, func(g *gate) bool { return g.Err() == nil })
}

// forSync returns what Device.Sync reports, given the errors of the work that it waited for.
func (f *failures) forSync(awaited []error) error {
	if f.repeatsFirst() {
		runtime.GC()
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	var list errorList
	for _, g := range f.inOrder() {
		entry := f.gates[g]
		switch {
		case entry.ownerIsGone != nil && entry.ownerIsGone():
			f.abandon(g)
		case !entry.ownerClosed:
			entry.syncs++
			g.reported.Store(true)
			list.errors = append(list.errors, g.Err())
		}
	}
	for _, err := range awaited {
		if !slices.ContainsFunc(list.errors, func(listed error) bool { return errors.Is(listed, err) }) {
			list.errors = append(list.errors, err)
		}
	}
	list.take(&f.abandoned)
	return list.err()
}

// repeatsFirst reports whether Device.Sync is about to return an error for the second
// time. It should not if the owner is unreachable, and only a collection can tell.
func (f *failures) repeatsFirst() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, entry := range f.gates {
		if entry.syncs == 1 && !entry.ownerClosed {
			return true
		}
	}
	return false
}

// forClose returns the errors that no wait has reported, and forgets them all.
func (f *failures) forClose() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	var list errorList
	for _, g := range f.inOrder() {
		entry := f.gates[g]
		entry.cleanup.Stop()
		if !g.reported.Load() && (entry.detail != nil || !g.stoppedByClose()) {
			list.errors = append(list.errors, cmp.Or(entry.detail, g.Err()))
		}
	}
	f.gates = nil
	list.take(&f.abandoned)
	list.take(&f.lost)
	return list.err()
}

// Lost keeps an error that has no wait to go to, for Close to return.
func (d *Device) Lost(err error) {
	d.failures.mu.Lock()
	defer d.failures.mu.Unlock()
	d.failures.lost.keep(err)
}

// reportWait calls a function that waits for the device's work, and notes the error that the user gets from it.
func (d *Device) reportWait(wait func() error) error {
	d.mu.Lock()
	isOpen := !d.closed.Load()
	if isOpen {
		d.waits.Add(1)
		defer d.waits.Done()
	}
	d.mu.Unlock()

	err := wait()
	d.failures.told(err)
	return err
}

var errResultDropped = fmt.Errorf("%w before this op gave its result, and nothing was waiting for it; call Sync or Finish first", errDeviceClosed)

// noteDropped is told of a task that did not finish. If the device was closed and the
// user may be counting on a result from the task, Close reports that.
func (g *gate) noteDropped(t plan.Task, started bool, site errs.Site) {
	if !g.stoppedByClose() {
		return
	}
	plan.Walk(t, func(part plan.Task) {
		if givesResult(part, started) {
			g.device.failures.add(g, plan.SiteOf(part, site).Wrap(errResultDropped))
		}
	})
}

// givesResult reports whether a task is a download or a Read. A Read that may have
// started is left out, as its function is told of the cancellation.
func givesResult(t plan.Task, started bool) bool {
	switch t := t.(type) {
	case *plan.Transfer:
		return t.Download
	case *plan.Host:
		return t.View != nil && !t.Update && !started
	}
	return false
}

const (
	maxKept  = 16 // errors whose streams or flows are gone
	maxShown = 5  // in the text of one error
)

// An errorList is several errors, and a count of further ones that were not kept.
type errorList struct {
	errors  []error
	omitted int
}

func (l *errorList) keep(err error) {
	if len(l.errors) < maxKept {
		l.errors = append(l.errors, err)
	} else {
		l.omitted++
	}
}

// take moves all of another list to the end of l.
func (l *errorList) take(other *errorList) {
	l.errors = append(l.errors, other.errors...)
	l.omitted += other.omitted
	*other = errorList{}
}

// err returns nil for an empty list, and a lone error as it is.
func (l *errorList) err() error {
	switch {
	case len(l.errors) == 0 && l.omitted == 0:
		return nil
	case len(l.errors) == 1 && l.omitted == 0:
		return l.errors[0]
	}
	return l
}

func (l *errorList) Unwrap() []error { return l.errors }

func (l *errorList) Error() string {
	var lines []string
	for _, err := range l.errors[:min(len(l.errors), maxShown)] {
		lines = append(lines, err.Error())
	}
	if more := len(l.errors) + l.omitted - len(lines); more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more errors", more))
	}
	return strings.Join(lines, "\n")
}
