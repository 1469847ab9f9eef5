package engine

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
)

// An Event names the latest of its records to be submitted.
type Event struct {
	Device *Device
	latest atomic.Pointer[Record]
	closed atomic.Bool
}

// IsEvent implements [plan.Event].
func (*Event) IsEvent() {}

// Latest returns nil if the event has never been recorded.
func (e *Event) Latest() *Record { return e.latest.Load() }

// Mark makes the latest record one that stands for a point in a capture. Waiting
// for it outside that capture is an error.
func (e *Event) Mark(point Point) { e.fail(errCapturedEvent, point) }

func (e *Event) fail(err error, point Point) {
	r := &Record{Point: point, done: make(chan struct{}), err: err}
	close(r.done)
	e.latest.Store(r)
}

// Refuse fails the events that t records, for a task that has no stream or flow to go to.
func Refuse(t plan.Task, err error) {
	for _, signal := range signalsIn(t) {
		if !signal.Wait {
			signal.Event.(*Event).fail(err, nil)
		}
	}
}

// A Point is a place in a capture. The engine only carries it.
type Point interface{ IsPoint() }

var errCapturedEvent = fmt.Errorf("%w: the event was last recorded in a capture that this work is not part of", errs.ErrCapture)

// Close refuses later use. Records that were submitted still happen.
func (e *Event) Close() { e.closed.Store(true) }

// Err returns an error once the event or its device is closed.
func (e *Event) Err() error {
	if e.closed.Load() {
		return errs.Closed("the event")
	}
	return e.Device.Err()
}

// A Record is one submission's recording of an event. A nil Record is done.
type Record struct {
	Point Point // if it was made by Mark

	maker owner        // the stream or flow that records it
	nodes atomic.Int32 // that have yet to record it
	done  chan struct{}
	time  time.Duration
	err   error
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

// Await waits for a record of the event on the user's behalf. It returns the device's
// time at the record, or the error of the work before it.
func (e *Event) Await(ctx context.Context, r *Record) (at time.Duration, err error) {
	end, err := beginWait(ctx, func() []work { return r.appendMaker(nil, e.Device) })
	if err != nil {
		return 0, err
	}
	defer end()
	err = e.Device.reportWait(func() (err error) {
		at, err = r.wait(ctx)
		return err
	})
	return at, err
}

func (r *Record) wait(ctx context.Context) (time.Duration, error) {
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

// signals holds the records that one item waits for and makes. A nil one has none.
type signals struct{ awaited, made map[*Event]*Record }

func signalsIn(t plan.Task) (list []*plan.Signal) {
	plan.Walk(t, func(part plan.Task) {
		if s, ok := part.(*plan.Signal); ok {
			list = append(list, s)
		}
	})
	return list
}

func newSignals(d *Device, maker owner, list []*plan.Signal) (_ *signals, err error) {
	s := &signals{map[*Event]*Record{}, map[*Event]*Record{}}
	for _, signal := range list {
		switch e := signal.Event.(*Event); {
		case e.Err() != nil:
			err = e.Err()
		case signal.Wait:
			s.awaited[e] = e.Latest()
		case e.Device != d:
			err = errs.Invalid("the event to record is on another device")
		default:
			if s.made[e] == nil {
				s.made[e] = &Record{maker: maker, done: make(chan struct{})}
			}
			s.made[e].nodes.Add(1)
		}
	}
	return s, err
}

func (s *signals) publish() {
	if s != nil {
		for e, r := range s.made {
			e.latest.Store(r)
		}
	}
}

// madeAny reports whether any of the records has happened.
func (s *signals) madeAny() bool {
	return s != nil && slices.ContainsFunc(slices.Collect(maps.Values(s.made)), (*Record).Done)
}

// abandon fails the records that have not happened.
func (s *signals) abandon(err error) {
	if s == nil {
		return
	}
	for _, r := range s.made {
		if r.nodes.Swap(0) > 0 {
			r.err = err
			close(r.done)
		}
	}
}

func (l *lane) signal(t *plan.Signal, site errs.Site) {
	e := t.Event.(*Event)
	if t.Wait {
		if r := l.signals.awaited[e]; r.Done() || l.settle() {
			_, err := r.wait(l.gate.Context())
			l.check(site, err)
		}
		return
	}
	if !l.settle() || !l.borrow(site) {
		return
	}
	now, err := l.queue.Clock()
	if r := l.signals.made[e]; l.check(site, err) && r.nodes.Add(-1) == 0 {
		r.time = now
		close(r.done)
	}
}
