// Package event lets the work of one stream or flow wait for a point in another.
//
// An [Event] is only a name for the latest of its records. Each submission that records the
// event makes a new [Record], and each that waits takes the record that is latest as it is
// submitted. So what a wait means is fixed at submission:
//
//	a.Do(first, Record(e))  // makes record 1
//	b.Do(Wait(e))           // waits for record 1, whatever comes next
//	a.Do(second, Record(e)) // makes record 2
//
// [Signals] holds the records that one submission makes and waits for. Every record ends exactly
// once: with the device's time if its work gets there, and otherwise with the work's error.
//
// The package has no lock and starts no goroutine. Whoever takes a record's count of pending
// signals to zero writes its result, and then closes the channel that others wait on.
package event

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/run/client"
)

// An Event names the latest of its records to be submitted. It is the inside of braid.Event.
type Event struct {
	_      [0]func() // so that == on values does not become part of the API
	device *client.Registry
	latest atomic.Pointer[Record]
	closed atomic.Bool
}

// New returns an event that the streams and flows of a device can record.
func New(device *client.Registry) *Event { return &Event{device: device} }

// Of returns the event that a signal records or waits for.
func Of(signal *plan.Signal) *Event { return signal.Event.(*Event) }

// IsEvent implements [plan.Event].
func (*Event) IsEvent() {}

// Device returns the registry of the event's device, or nil if the event did not come from New.
func (e *Event) Device() *client.Registry {
	if e == nil {
		return nil
	}
	return e.device
}

// Err returns an error unless the event came from New, and both it and its device are open.
func (e *Event) Err() error {
	switch {
	case e.Device() == nil:
		return errs.Invalid("the event is nil or did not come from NewEvent on a device")
	case e.closed.Load():
		return errs.Closed("the event")
	}
	return e.device.Err()
}

// Close refuses later use. Records that were submitted still happen.
func (e *Event) Close() { e.closed.Store(true) }

// Latest returns the latest record, or nil if the event has never been recorded.
func (e *Event) Latest() *Record { return e.latest.Load() }

// Await waits for a record of the event on the user's behalf. It returns the device's
// time at the record, or the error of the work before it.
func (e *Event) Await(ctx context.Context, r *Record) (at time.Duration, err error) {
	targets := func() []client.Work { return r.appendMaker(nil, e.device) }
	err = e.device.Wait(ctx, targets, func() (err error) {
		at, err = r.Wait(ctx)
		return err
	})
	return at, err
}

// A Point is a place in a capture. This package only carries it.
type Point interface{ IsPoint() }

var errCaptured = fmt.Errorf("%w: the event was last recorded in a capture that this work is not part of", errs.ErrCapture)

// RecordInCapture makes the latest record one that stands for a point in a capture. Waiting
// for it outside that capture is an error.
func (e *Event) RecordInCapture(point Point) { e.recordFailure(errCaptured, point) }

// Refuse fails the events that a task records, when the task has no stream or flow to go to.
func Refuse(t plan.Task, err error) {
	for _, signal := range SignalsIn(t) {
		if !signal.Wait {
			Of(signal).recordFailure(err, nil)
		}
	}
}

// recordFailure makes the latest record one that has already ended with an error.
func (e *Event) recordFailure(err error, point Point) {
	r := &Record{point: point, done: make(chan struct{}), err: err}
	close(r.done)
	e.latest.Store(r)
}

// A Record is one submission's recording of an event. A nil Record is done.
type Record struct {
	point   Point        // set if the record was made in a capture
	maker   client.ID    // the stream or flow that records it
	pending atomic.Int32 // signals of the submission that have yet to record it
	done    chan struct{}

	// The result, which is set before done is closed.
	time time.Duration
	err  error
}

// Point returns the place in a capture that the record stands for, or nil if it is no such record.
func (r *Record) Point() Point {
	if r == nil {
		return nil
	}
	return r.point
}

// Done reports whether the work before the record has ended.
func (r *Record) Done() bool {
	if r == nil {
		return true
	}
	select {
	case <-r.done:
		return true
	default:
		return false
	}
}

// Wait returns the record's result once it has one, or the error of ctx if that ends first.
func (r *Record) Wait(ctx context.Context) (time.Duration, error) {
	if r == nil {
		return 0, nil
	}
	select {
	case <-r.done:
	case <-ctx.Done():
		if !r.Done() {
			return 0, ctx.Err()
		}
	}
	return r.time, r.err
}

// appendMaker adds the work of a device that makes the record, unless that has ended.
func (r *Record) appendMaker(list []client.Work, device *client.Registry) []client.Work {
	if r.Done() {
		return list
	}
	maker := device.Active(r.maker)
	if maker == nil {
		return list
	}
	return append(list, client.Work{Client: maker, Record: r})
}
