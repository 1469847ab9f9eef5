package flow

// This file lets streams and the host see a flow's progress before it is finished.

import (
	"context"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/run/core"
)

// Fence returns a new event that happens after all the ops so far, and before
// any later one starts. It fails if any of them does.
//
// A stream joins the flow with [braid.Wait] of the event, and [braid.Elapsed]
// between two fences times the ops between them. To make the flow wait for a
// stream, give it a Wait for one of the stream's events.
func (f *Flow) Fence() *braid.Event {
	if f.check() != nil {
		return nil // which is an error wherever it is used
	}
	e := f.device.NewEvent()
	if err := f.do(errs.Caller(), core.Op(braid.Record(e))); err != nil {
		_ = e.Close() // so that using it is an error too
	}
	return e
}

// Get returns the elements of an array as the ops so far leave them. It waits
// only for what a [braid.Read] of them would follow, and the flow goes on meanwhile.
//
// It returns the flow's error if that comes first; Finish still reports it too.
// If ctx ends, Get returns and the work goes on. Call it before [Flow.Finish].
func Get[T any](ctx context.Context, f *Flow, a *braid.Array[T]) ([]T, error) {
	site := errs.Caller()
	elements, err := fetch(ctx, f, site, a, (*core.Array).View)
	return elements, site.Wrap(err)
}

// Value is [Get] for an array of one element.
func Value[T any](ctx context.Context, f *Flow, a *braid.Array[T]) (value T, err error) {
	site := errs.Caller()
	elements, err := fetch(ctx, f, site, a, (*core.Array).One)
	if err != nil {
		return value, site.Wrap(err)
	}
	return elements[0], nil
}

// fetch returns the elements of an array, whose view it gets from viewOf.
func fetch[T any](ctx context.Context, f *Flow, site errs.Site, a *braid.Array[T], viewOf func(*core.Array) (*plan.View, error)) ([]T, error) {
	if err := f.requireLive(site); err != nil {
		return nil, err
	}
	if ctx == nil {
		return nil, errNilContext
	}

	var result []T
	called := make(chan struct{})
	keep := func(_ context.Context, elements []byte) error {
		result = core.Elements[T](elements)
		close(called)
		return nil
	}
	// This does not wait for room, which could outlast ctx.
	var position int
	err := f.locked(func() error {
		v, err := viewOf((*core.TypedArray[T])(a).Untyped())
		if err != nil {
			return err
		}
		f.submit(site, core.NewOp(&plan.Host{Func: keep, View: v, Brief: true, Made: site}))
		position = f.engine.Latest()
		return nil
	})
	if err != nil {
		return nil, err
	}
	if err := f.engine.AwaitCall(ctx, position, called); err != nil {
		return nil, err
	}
	return result, nil
}
