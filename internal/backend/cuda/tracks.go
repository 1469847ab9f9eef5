package cuda

// This file implements [backend.Tracks]. Each track but the first is a further stream,
// and each mark is an event. Both are made when they are first needed.

import (
	"errors"

	"github.com/braid-gpu/braid/internal/backend"
	"github.com/braid-gpu/braid/internal/backend/cuda/driver"
	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
)

var _ backend.Tracks = (*queue)(nil)

// tracks is the part of a queue that runs beside its own stream, which is track 0.
type tracks struct {
	trackQueues [backend.TrackCount]*queue // they report through the queue's mailbox; track 0 has none
	needsJoin   [backend.TrackCount]bool   // the track has been used since the last Join
	marks       []markState
}

// A markState says where a mark is.
type markState struct {
	event    driver.Event
	mayFault bool // a kernel that can fault comes before it
}

// useTrack returns the queue for a track that is about to get work.
func (q *queue) useTrack(track int) (*queue, error) {
	if track == 0 {
		return q, nil
	}
	if q.trackQueues[track] == nil {
		trackQueue := &queue{
			encoder:   encoder{device: q.device, link: q.link},
			priority:  q.priority,
			resources: q.resources,
			mailbox:   q.mailbox,
			state:     q.state,
			printers:  q.printers,
		}
		if err := trackQueue.openStream(false); err != nil {
			return nil, err
		}
		q.trackQueues[track] = trackQueue
	}
	q.needsJoin[track] = true
	return q.trackQueues[track], nil
}

// IssueOn implements [backend.Tracks].
func (q *queue) IssueOn(track int, t plan.Task, site errs.Site) error {
	return q.startOn(track, func(trackQueue *queue) error { return trackQueue.Issue(t, site) })
}

// LaunchOn implements [backend.Tracks].
func (q *queue) LaunchOn(track int, compiled backend.CompiledGraph) error {
	return q.startOn(track, func(trackQueue *queue) error { return compiled.Launch(trackQueue) })
}

func (q *queue) startOn(track int, start func(trackQueue *queue) error) error {
	trackQueue, err := q.useTrack(track)
	if err != nil {
		return err
	}
	err = start(trackQueue)
	if trackQueue != q && trackQueue.mayHaveLines { // only q is waited for, so it must read them
		q.mayHaveLines = true
		trackQueue.mayHaveLines = false
	}
	return err
}

// Mark implements [backend.Tracks].
func (q *queue) Mark(track, mark int) error {
	trackQueue, err := q.useTrack(track)
	for mark >= len(q.marks) {
		q.marks = append(q.marks, markState{})
	}
	if err != nil {
		return err
	}
	m := &q.marks[mark]
	if m.event == 0 {
		m.event, err = q.device.newEvent(q.resources, false)
		if err != nil {
			return err
		}
	}
	m.mayFault = trackQueue.mayFault
	return q.device.ctx.Record(m.event, trackQueue.stream)
}

// Follow implements [backend.Tracks].
func (q *queue) Follow(track, mark int) error {
	trackQueue, err := q.useTrack(track)
	if err != nil {
		return err
	}
	trackQueue.noteFaultChance(q.marks[mark].mayFault)
	return q.device.ctx.Follow(trackQueue.stream, q.marks[mark].event)
}

// Join implements [backend.Tracks].
func (q *queue) Join() (err error) {
	ctx := q.device.ctx
	for track, trackQueue := range q.trackQueues {
		if !q.needsJoin[track] {
			continue
		}
		q.needsJoin[track] = false
		q.noteFaultChance(trackQueue.mayFault)
		err = errors.Join(err, ctx.Record(trackQueue.done, trackQueue.stream), ctx.Follow(q.stream, trackQueue.done))
	}
	return err
}

// Reached implements [backend.Tracks].
func (q *queue) Reached(mark int) (bool, error) { return q.device.ctx.Reached(q.marks[mark].event) }

// NeedsWait implements [backend.Tracks].
func (q *queue) NeedsWait() bool { return q.mayHaveLines || q.mailboxHasFault() }
