package cuda

// This file implements [backend.Tracks] with further streams, and an event for
// each mark. Both are made when first needed.

import (
	"errors"
	"sync/atomic"

	"github.com/braid-gpu/braid/internal/backend"
	"github.com/braid-gpu/braid/internal/backend/cuda/driver"
	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
)

var _ backend.Tracks = (*queue)(nil)

// tracks is the part of a queue that runs beside its own stream.
type tracks struct {
	sides    [backend.TrackCount]*queue // which report through the queue's mailbox; none for track 0
	unjoined [backend.TrackCount]bool
	marks    []point
}

// A point is where a mark is.
type point struct {
	event    driver.Event
	mayFault bool // as that of its track's queue was then
}

// track returns the queue for a track that is about to get work.
func (q *queue) track(track int) (*queue, error) {
	if track == 0 {
		return q, nil
	}
	if q.sides[track] == nil {
		side := &queue{
			encoder: encoder{device: q.device, link: q.link}, priority: q.priority,
			owned: q.owned, mailbox: q.mailbox, claim: q.claim, printers: q.printers,
		}
		if err := side.openStream(false); err != nil {
			return nil, err
		}
		q.sides[track] = side
	}
	q.unjoined[track] = true
	return q.sides[track], nil
}

func (q *queue) IssueOn(track int, t plan.Task, site errs.Site) error {
	return q.on(track, func(side *queue) error { return side.Issue(t, site) })
}

func (q *queue) LaunchOn(track int, p backend.Program) error {
	return q.on(track, func(side *queue) error { return p.Launch(side) })
}

func (q *queue) on(track int, start func(side *queue) error) error {
	side, err := q.track(track)
	if err != nil {
		return err
	}
	err = start(side)
	if side != q && side.printing {
		q.printing, side.printing = true, false
	}
	return err
}

func (q *queue) Mark(track, mark int) error {
	side, err := q.track(track)
	if mark >= len(q.marks) {
		q.marks = append(q.marks, make([]point, mark+1-len(q.marks))...)
	}
	if err == nil && q.marks[mark].event == 0 {
		q.marks[mark].event, err = q.device.newEvent(q.owned, false)
	}
	if err != nil {
		return err
	}
	q.marks[mark].mayFault = side.mayFault
	return q.device.ctx.Record(q.marks[mark].event, side.stream)
}

func (q *queue) Follow(track, mark int) error {
	side, err := q.track(track)
	if err != nil {
		return err
	}
	side.noteRisk(q.marks[mark].mayFault)
	return q.device.ctx.Follow(side.stream, q.marks[mark].event)
}

func (q *queue) Join() (err error) {
	for track, side := range q.sides {
		if q.unjoined[track] {
			q.unjoined[track] = false
			q.noteRisk(side.mayFault)
			err = errors.Join(err, q.device.ctx.Record(side.wakeup, side.stream), q.device.ctx.Follow(q.stream, side.wakeup))
		}
	}
	return err
}

func (q *queue) Reached(mark int) (bool, error) { return q.device.ctx.Reached(q.marks[mark].event) }

func (q *queue) Eventful() bool { return q.printing || atomic.LoadUint32(&q.mailbox.Faulted) != 0 }
