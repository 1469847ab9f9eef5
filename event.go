package braid

import (
	"context"
	"time"

	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/run/capture"
	"github.com/braid-gpu/braid/internal/run/core"
	"github.com/braid-gpu/braid/internal/run/event"
)

// An Event marks a point in a stream or graph. It always stands for the latest
// of its records to be submitted, and counts as done if there is none.
type Event event.Event

func (e *Event) inside() *event.Event { return (*event.Event)(e) }

// NewEvent returns an event that the device's streams can record.
func (d *Device) NewEvent() *Event {
	e, err := d.engine()
	if err != nil {
		return new(Event) // which is an error wherever it is used
	}
	return (*Event)(e.NewEvent())
}

// Record marks the point that the work before it has reached. Inside a branch
// or loop, it takes effect when the outermost one ends.
func Record(e *Event) Op { return signal(e, false) }

// Wait holds the work after it until e's latest record, as of submission, has
// happened. If the work before that record failed, so does this. The event may
// be of another device. Inside a branch or loop, Wait takes effect before the
// outermost one starts.
func Wait(e *Event) Op { return signal(e, true) }

func signal(e *Event, wait bool) Op {
	if err := e.inside().Err(); err != nil {
		return Op(core.Failed(errs.Above(1), err))
	}
	return newOp(&plan.Signal{Event: e.inside(), Wait: wait})
}

// Done reports whether the work before the event has ended, well or not.
func (e *Event) Done() bool { return e == nil || e.inside().Latest().Done() }

// Sync waits for the work before the event and returns its error, which the
// stream still reports too. If ctx ends, Sync returns and the work goes on.
func (e *Event) Sync(ctx context.Context) error {
	site := errs.Caller()
	record, err := e.recordToAwait(ctx, "Sync", site)
	if err == nil {
		_, err = e.inside().Await(ctx, record)
	}
	return site.Wrap(err)
}

// recordToAwait checks the arguments of a call that waits for the event, and returns the latest record.
func (e *Event) recordToAwait(ctx context.Context, call string, site errs.Site) (*event.Record, error) {
	record, err := capture.RecordForHost(e.inside(), call, site)
	if err == nil && ctx == nil {
		return nil, errNilContext
	}
	return record, err
}

// Elapsed waits for two recorded events of one device, and returns the time from
// start to stop by the device's clock.
func Elapsed(ctx context.Context, start, stop *Event) (time.Duration, error) {
	site := errs.Caller()
	began, err := start.awaitTime(ctx, start, site)
	if err != nil {
		return 0, site.Wrap(err)
	}
	ended, err := stop.awaitTime(ctx, start, site)
	if err != nil {
		return 0, site.Wrap(err)
	}
	return ended - began, nil
}

// awaitTime waits for the event, and returns its time by the clock of the device that start is on.
func (e *Event) awaitTime(ctx context.Context, start *Event, site errs.Site) (time.Duration, error) {
	record, err := e.recordToAwait(ctx, "Elapsed", site)
	switch {
	case err != nil:
		return 0, err
	case record == nil:
		return 0, errs.Invalid("the event has not been recorded")
	case e.inside().Device() != start.inside().Device():
		return 0, errs.Invalid("the events are on different devices")
	}
	return e.inside().Await(ctx, record)
}

// Close refuses later use of the event. Work that was submitted is not affected.
func (e *Event) Close() error {
	if e.inside().Device() == nil {
		return errs.Caller().Wrap(e.inside().Err())
	}
	e.inside().Close()
	return nil
}
