package braid

import (
	"context"
	"fmt"
	"time"

	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/run/core"
	"github.com/braid-gpu/braid/internal/run/engine"
)

// An Event marks a point in a stream or graph. It always stands for the latest
// of its records to be submitted, and counts as done if there is none.
type Event struct {
	_     [0]func() // so that == on values does not become part of the API
	event engine.Event
}

// NewEvent returns an event that the device's streams can record.
func (d *Device) NewEvent() *Event {
	e := new(Event)
	e.event.Device, _ = d.engine()
	return e
}

func (e *Event) check() error {
	if e == nil || e.event.Device == nil {
		return errs.Invalid("the event is nil or did not come from NewEvent on a device")
	}
	return e.event.Err()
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
	if err := e.check(); err != nil {
		return Op(core.Failed(errs.Above(1), err))
	}
	return newOp(&plan.Signal{Event: &e.event, Wait: wait})
}

// latest returns the record that the host can ask about.
func (e *Event) latest(site errs.Site, call string) (*engine.Record, error) {
	if err := e.check(); err != nil {
		return nil, err
	}
	r := e.event.Latest()
	if m := markOf(r); m != nil {
		captureMu.Lock()
		defer captureMu.Unlock()
		err := site.Wrap(fmt.Errorf("%w: %s of an event that was recorded in a capture", ErrCapture, call))
		m.capture.invalidate(err)
		return nil, err
	}
	return r, nil
}

// Done reports whether the work before the event has ended, well or not.
func (e *Event) Done() bool { return e == nil || e.event.Latest().Done() }

// Sync waits for the work before the event and returns its error, which the
// stream still reports too. If ctx ends, Sync returns and the work goes on.
func (e *Event) Sync(ctx context.Context) error {
	site := errs.Caller()
	r, err := e.latest(site, "Sync")
	if err == nil && ctx == nil {
		err = errNilContext
	}
	if err == nil {
		_, err = e.event.Await(ctx, r)
	}
	return site.Wrap(err)
}

// Elapsed waits for two recorded events of one device, and returns the time from
// start to stop by the device's clock.
func Elapsed(ctx context.Context, start, stop *Event) (time.Duration, error) {
	site := errs.Caller()
	var times [2]time.Duration
	for i, e := range []*Event{start, stop} {
		r, err := e.latest(site, "Elapsed")
		switch {
		case err != nil:
		case ctx == nil:
			err = errNilContext
		case r == nil:
			err = errs.Invalid("the event has not been recorded")
		case e.event.Device != start.event.Device:
			err = errs.Invalid("the events are on different devices")
		default:
			times[i], err = e.event.Await(ctx, r)
		}
		if err != nil {
			return 0, site.Wrap(err)
		}
	}
	return times[1] - times[0], nil
}

// Close refuses later use of the event. Work that was submitted is not affected.
func (e *Event) Close() error {
	if e == nil || e.event.Device == nil {
		return errs.Caller().Wrap(e.check())
	}
	e.event.Close()
	return nil
}
