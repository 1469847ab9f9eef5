package runner

// This file carries out the tasks that the host takes part in: transfers and host functions.

import (
	"context"
	"encoding/binary"
	"slices"

	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/run/bound"
	"github.com/braid-gpu/braid/internal/run/client"
)

// Transfer moves elements once the work before has ended. Cancelling cuts an upload
// short, but waits for a download that has begun. Any error is the gate's.
func (r *Runner) Transfer(t *plan.Transfer, site errs.Site) error {
	if !r.Drain() || !r.Acquire(site) {
		return r.gate.Err()
	}
	if t.Download {
		bound.Downloading(t)
		r.Check(site, r.gate.KeepOpen(func() error { return r.transferTraced(t, site) }))
	} else {
		r.Check(site, r.transferTraced(t, site))
	}
	return r.gate.Err()
}

// transferTraced puts a transfer in the device's trace, unless it is the reading of a condition.
func (r *Runner) transferTraced(t *plan.Transfer, site errs.Site) error {
	if t == &r.scalarTransfer {
		return r.queue.Transfer(t)
	}
	return r.device.tracer.Time(r.gate.Owner(), t, site, func() error {
		if t.Only != nil {
			return r.transferPacked(t)
		}
		return r.queue.Transfer(t)
	})
}

// transferPacked moves the elements of a slice that has gaps. Back ends know only
// slices without any, so the elements go through a packed copy.
func (r *Runner) transferPacked(t *plan.Transfer) error {
	packed := &plan.Transfer{View: t.View, Slice: packedBytes(t.View), Download: t.Download}
	if t.Download {
		if err := r.queue.Transfer(packed); err != nil {
			return err
		}
		unpack := func(inSlice, inPacked []byte) { copy(inSlice, inPacked) }
		return r.gate.Access(func() { t.EachRun(packed.Slice, unpack) })
	}
	pack := func(inSlice, inPacked []byte) { copy(inPacked, inSlice) }
	if err := r.gate.Access(func() { t.EachRun(packed.Slice, pack) }); err != nil {
		return err
	}
	return r.queue.Transfer(packed)
}

// packedBytes returns new memory for the elements of a view.
func packedBytes(v *plan.View) []byte { return plan.HostBytes(v.Len() * v.Elem) }

// readScalar returns a view's one element, zero-extended.
func (r *Runner) readScalar(v *plan.View, site errs.Site) (bits uint64, ok bool) {
	r.scalar = [8]byte{}
	r.scalarTransfer = plan.Transfer{View: v, Slice: r.scalar[:v.Elem], Download: true}
	err := r.Transfer(&r.scalarTransfer, site)
	r.scalarTransfer.View = nil // which would keep the array alive
	return binary.LittleEndian.Uint64(r.scalar[:]), err == nil
}

// A TransferFunc moves the elements of a view to or from a packed slice. [Runner.Transfer] is one.
type TransferFunc func(t *plan.Transfer, site errs.Site) error

// CallHost runs a host function, once the work before it has ended and unless the gate is shut.
// Every host function, of a stream or of a flow, is called from here:
//
//	Host:    call
//	Read:    download, copied, call
//	Update:  download, call, upload
//
// The elements move by way of transfer, since a flow may have them on the host already. A Read has
// no more use for its array once it has its copy, and then calls copied, unless that is nil.
// The caller passes the error on to the gate.
func (r *Runner) CallHost(t *plan.Host, site errs.Site, transfer TransferFunc, copied func()) error {
	var elements []byte
	if t.View != nil {
		elements = packedBytes(t.View)
		if err := transfer(&plan.Transfer{View: t.View, Slice: elements, Download: true}, site); err != nil {
			return err
		}
		if !t.Update && copied != nil {
			copied()
		}
	}
	if !r.Drain() {
		return r.gate.Err()
	}
	if err := r.call(t, elements, site); err != nil {
		return err
	}
	if t.Update {
		return transfer(&plan.Transfer{View: t.View, Slice: elements}, site)
	}
	return nil
}

// call calls a host function on a goroutine of its own, which the function may end.
func (r *Runner) call(t *plan.Host, elements []byte, site errs.Site) error {
	ctx := r.gate.Context()
	if !t.Brief { // a brief function is Braid's own, and waits for nothing
		call := client.BeginHostCall(&r.assignment)
		defer call.End()
		ctx = call.Context(ctx)
	}
	return r.callTraced(ctx, t, elements, site)
}

func (r *Runner) callTraced(ctx context.Context, t *plan.Host, elements []byte, site errs.Site) error {
	return r.device.tracer.Time(r.gate.Owner(), t, site, func() error {
		return errs.Contain(func() error { return t.Func(ctx, elements) })
	})
}

// Work implements [client.Caller].
func (a *assignment) Work() client.Work { return a.work }

// Precedes implements [client.Caller]. It searches the work's walk, from the step
// that holds the call, for a step that makes the record.
func (a *assignment) Precedes(record client.Record) bool {
	if a.outermost == nil {
		return true
	}
	steps := a.outermost.steps
	seen := make([]bool, len(steps))
	pending := slices.Clone(a.outerStep.next)
	for len(pending) > 0 {
		index := pending[0]
		pending = pending[1:]
		if seen[index] {
			continue
		}
		seen[index] = true
		signal, isSignal := steps[index].task.(*plan.Signal)
		if isSignal && a.signals.MakesAt(signal, record) {
			return true
		}
		pending = append(pending, steps[index].next...)
	}
	return false
}
