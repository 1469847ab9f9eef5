package flow

// A flow is live, and hands its ops to the engine, or else it is a recording; see record.go.
// Either way, the ops of each Do go through these files in turn:
//
//	submit.go     cuts them into their tasks
//	alias.go      refuses tasks that reach one piece of Go memory by two ways
//	coherence.go  adds the transfers that a task needs
//
// All that happens on the goroutine that calls Do, with the flow's mutex held. That mutex guards
// the flow and what it knows of its arrays, and is taken before any lock of the engine or of package
// bound. The engine's goroutines never take it. They run the host tasks that this package makes,
// which use only host copies and the parts of an array that never change.

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"weak"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/run/core"
	"github.com/braid-gpu/braid/internal/run/dataflow"
)

// A Flow behaves as if its ops ran in the order given. After an error it skips
// or abandons all its work.
//
// The arrays of [Make] and [Bind] are for its own ops only, and last until it is
// finished or closed. Its ops can use those of [braid.Make] too.
type Flow struct {
	device *braid.Device
	err    error // why it could not be made

	// A valid flow has exactly one of these.
	engine    *dataflow.Flow
	recording *recording

	succeeded atomic.Bool // Finish has returned nil

	mu       sync.Mutex
	finished bool        // it takes no more ops
	tasks    []namedTask // the memory of submit's list

	owned   []weak.Pointer[array]   // all its arrays, which a live flow lets be collected
	kept    map[*plan.Buffer]*array // those that it keeps alive: all of a recording's, or else those to write back
	made    int                     // how many arrays it has ever had
	pruneAt int                     // the length of owned at which to look for collected ones

	hasBindings bool // it has bound some memory
	hasAliases  bool // it has bound some memory twice
}

// New returns an empty flow.
func New(dev *braid.Device) *Flow {
	e, err := (*core.Device)(dev).Engine()
	if err != nil {
		return &Flow{err: errs.Caller().Wrap(err)}
	}
	return &Flow{device: dev, engine: e.NewFlow(), kept: map[*plan.Buffer]*array{}}
}

var (
	errFinished   = fmt.Errorf("the flow has been finished or %w", errs.ErrClosed)
	errNilContext = errs.Invalid("the context is nil")
	errRecording  = errs.Invalid("a flow that is being recorded runs nothing, so it cannot be waited for or closed")
)

// check returns an error unless the flow is valid, which means that it came from New or Record.
func (f *Flow) check() error {
	switch {
	case f != nil && f.err != nil:
		return f.err
	case f == nil || f.device == nil:
		return errs.Invalid("the flow is nil or did not come from New")
	}
	return nil
}

// isLive reports whether the flow, which may be nil, runs its ops.
func (f *Flow) isLive() bool { return f != nil && f.engine != nil }

// requireLive returns an error unless the flow runs its ops. Asking that of a recording fails the recording.
func (f *Flow) requireLive(site errs.Site) error {
	if err := f.check(); err != nil {
		return err
	}
	if f.isLive() {
		return nil
	}
	_ = f.do(site, core.Failed(site, errRecording)) // if the recording has ended, there is nothing to fail
	return errRecording
}

// locked calls do with the flow locked, unless it is not valid or has finished.
func (f *Flow) locked(do func() error) error {
	if err := f.check(); err != nil {
		return err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.finished {
		return errFinished
	}
	return do()
}

// Do submits ops, which share their [braid.Temp] arrays. It returns at once
// unless thousands of tasks are waiting.
func (f *Flow) Do(ops ...braid.Op) {
	op := core.Op(braid.Seq(ops...))
	var site errs.Site
	if f.isLive() && !f.succeeded.Load() {
		site = op.OwnSite(f.engine.CanUse)
	}
	if site == 0 {
		site = errs.Caller()
	}
	err := f.do(site, op)

	// After a failure or a Close the user expects work to be dropped, but not after a success.
	if err != nil && f.isLive() && f.succeeded.Load() {
		f.engine.Refuse(site.Wrap(err))
	}
}

// do submits an op, or returns why the flow cannot take it.
func (f *Flow) do(site errs.Site, op core.Op) error {
	if err := f.check(); err != nil {
		op.Lose(site, err)
		return err
	}
	op = op.On((*core.Device)(f.device))
	if f.isLive() {
		f.engine.AwaitRoom()
	}
	err := f.locked(func() error {
		f.submit(site, op)
		return nil
	})
	if err != nil {
		op.Refuse(site, err)
	}
	return err
}

// Finish waits for the flow's ops, writes back what they changed of the bound
// slices, and releases the flow's arrays. It returns the first error, and in
// that case writes nothing back.
//
// If ctx ends first, Finish cancels the work as [braid.Stream.Sync] does, and the
// slices are unchanged. Once writing back has begun it is too late to cancel.
func (f *Flow) Finish(ctx context.Context) error {
	site := errs.Caller()
	if err := f.requireLive(site); err != nil {
		return site.Wrap(err)
	}
	if ctx == nil {
		return site.Wrap(errNilContext)
	}
	var arrays []*array
	submitLast := func() error {
		if ctx.Err() == nil {
			f.writeBack(ctx, site)
		}
		arrays = f.reachableArrays()
		return f.closeArrays()
	}
	err := f.engine.Finish(ctx, func() error { return f.locked(submitLast) })
	unbind(arrays) // only now has the work stopped using the slices
	if err == nil {
		f.succeeded.Store(true)
	}
	return site.Wrap(err)
}

// Close cancels the flow's work without waiting for it, writes nothing back, and
// releases its arrays. After Finish it does nothing, so it can be deferred.
// An error that no wait has returned is left for [braid.Device.Close].
func (f *Flow) Close() error {
	site := errs.Caller()
	if err := f.requireLive(site); err != nil {
		return site.Wrap(err)
	}
	f.engine.Cancel(errFinished)
	f.mu.Lock()
	defer f.mu.Unlock()
	return site.Wrap(f.end())
}

// end releases the slices and the arrays of a flow that has stopped reading its slices. It needs f.mu.
func (f *Flow) end() error {
	unbind(f.reachableArrays())
	return f.closeArrays()
}

// closeArrays closes the flow's arrays, and refuses further ops. It needs f.mu.
func (f *Flow) closeArrays() error {
	var err error
	for _, a := range f.reachableArrays() {
		err = cmp.Or(err, a.Close())
		a.copies = nil // which the user's array would keep alive
	}
	f.finished = true
	f.kept = nil
	f.owned = nil
	return err
}

// unbind gives the slices of some arrays back to the user.
func unbind(arrays []*array) {
	for _, a := range arrays {
		if a.isBound() {
			a.registered.Release()
		}
	}
}
