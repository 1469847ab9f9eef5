package flow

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

	// It has one of these.
	engine *dataflow.Flow
	tape   *tape

	mu             sync.Mutex
	owned          []weak.Pointer[array]   // all its arrays, which a live flow lets be collected
	arrays         map[*plan.Buffer]*array // those that it keeps alive: all of a recording's, or else those to write back
	made           int                     // arrays, ever
	pruneAt        int                     // the length of owned at which to look for collected ones
	binds, aliased bool                    // whether it has bound any memory, and any twice
	steps          []step
	finished       bool
	succeeded      atomic.Bool // Finish has returned nil
}

// New returns an empty flow.
func New(dev *braid.Device) *Flow {
	e, err := (*core.Device)(dev).Engine()
	if err != nil {
		return &Flow{err: errs.Caller().Wrap(err)}
	}
	return &Flow{device: dev, engine: e.NewFlow(), arrays: map[*plan.Buffer]*array{}}
}

var (
	errFinished   = fmt.Errorf("the flow has been finished or %w", errs.ErrClosed)
	errNilContext = errs.Invalid("the context is nil")
	errRecording  = errs.Invalid("a flow that is being recorded runs nothing, so it cannot be waited for or closed")
)

func (f *Flow) check() error {
	switch {
	case f != nil && f.err != nil:
		return f.err
	case f == nil || f.device == nil:
		return errs.Invalid("the flow is nil or did not come from New")
	}
	return nil
}

// locked calls do with the flow locked, unless it is unusable.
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

// live returns an error unless the flow runs its ops. Asking that of a recording spoils it.
func (f *Flow) live(site errs.Site) error {
	err := f.check()
	if err == nil && f.tape != nil {
		err = errRecording
		_ = f.do(site, core.Failed(site, err)) // if the recording has ended, there is nothing to spoil
	}
	return err
}

// Do submits ops, which share their [braid.Temp] arrays. It returns at once
// unless thousands of tasks are waiting.
func (f *Flow) Do(ops ...braid.Op) {
	op := core.Op(braid.Seq(ops...))
	var site errs.Site
	if f.check() == nil && f.engine != nil && !f.succeeded.Load() {
		site = op.OwnSite(f.engine.CanUse)
	}
	if site == 0 {
		site = errs.Caller()
	}
	// After a failure or a Close the user expects work to be dropped, but not after a success.
	if err := f.do(site, op); err != nil && f != nil && f.succeeded.Load() {
		f.engine.Refuse(site.Wrap(err))
	}
}

func (f *Flow) do(site errs.Site, op core.Op) error {
	if f.check() == nil && f.engine != nil {
		f.engine.AwaitRoom()
	}
	err := f.locked(func() error { f.submit(site, op); return nil })
	if err != nil && f.check() != nil {
		op.Lose(site, err)
	} else if err != nil {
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
	if err := f.live(site); err != nil {
		return site.Wrap(err)
	}
	if ctx == nil {
		return site.Wrap(errNilContext)
	}
	var ended []*array
	err := f.engine.Finish(ctx, func() error {
		return f.locked(func() error {
			if ctx.Err() == nil {
				f.writeBack(ctx, site)
			}
			ended = f.reachable()
			return f.closeArrays()
		})
	})
	unbind(ended)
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
	if err := f.live(site); err != nil {
		return site.Wrap(err)
	}
	f.engine.Cancel(errFinished)
	f.mu.Lock()
	defer f.mu.Unlock()
	return site.Wrap(f.end())
}

// end needs the flow to be locked, and to have stopped reading its slices.
func (f *Flow) end() error {
	unbind(f.reachable())
	return f.closeArrays()
}

// closeArrays needs the flow to be locked.
func (f *Flow) closeArrays() (err error) {
	for _, a := range f.reachable() {
		err = cmp.Or(err, a.Close())
		a.snapshots = nil // which the user's array would keep alive
	}
	f.finished, f.arrays, f.owned = true, nil, nil
	return err
}

func unbind(arrays []*array) {
	for _, a := range arrays {
		if a.bound() {
			a.memory.Release()
		}
	}
}
