package event

import (
	"time"

	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/run/client"
)

// Signals holds the records that one submission waits for and makes. A nil *Signals has none.
// It does not change once it is made.
type Signals struct {
	awaited map[*Event]*Record
	made    map[*Event]*Record
}

// SignalsIn returns the records and waits within a task.
func SignalsIn(t plan.Task) []*plan.Signal {
	var list []*plan.Signal
	plan.Walk(t, func(part plan.Task) {
		if signal, ok := part.(*plan.Signal); ok {
			list = append(list, signal)
		}
	})
	return list
}

// Check returns an error if work on a device cannot carry out a signal.
func Check(signal *plan.Signal, device *client.Registry) error {
	e := Of(signal)
	if err := e.Err(); err != nil {
		return err
	}
	if !signal.Wait && e.device != device {
		return errs.Invalid("the event to record is on another device")
	}
	return nil
}

// NewSignals fixes the records that a client's submission waits for, and makes those that it
// records. No one sees the latter until Publish. The result is valid even with an error, and
// holds the other signals, so that those who wait for them learn of the error.
func NewSignals(device *client.Registry, maker client.ID, list []*plan.Signal) (*Signals, error) {
	s := &Signals{awaited: map[*Event]*Record{}, made: map[*Event]*Record{}}
	var failure error
	for _, signal := range list {
		if err := Check(signal, device); err != nil {
			failure = err
			continue
		}
		e := Of(signal)
		if signal.Wait {
			s.awaited[e] = e.Latest()
			continue
		}
		if s.made[e] == nil {
			s.made[e] = &Record{maker: maker, done: make(chan struct{})}
		}
		s.made[e].pending.Add(1)
	}
	return s, failure
}

// Publish makes each of the submission's records the latest of its event.
func (s *Signals) Publish() {
	if s == nil {
		return
	}
	for e, r := range s.made {
		e.latest.Store(r)
	}
}

// Awaited returns the record that one of the submission's waits is for.
func (s *Signals) Awaited(wait *plan.Signal) *Record { return s.awaited[Of(wait)] }

// Reach says that the work has come to a signal that records an event, at a time by the device's
// clock. If the submission records the event more than once, the record happens at the last.
func (s *Signals) Reach(signal *plan.Signal, now time.Duration) {
	r := s.made[Of(signal)]
	if r.pending.Add(-1) == 0 {
		r.time = now
		close(r.done)
	}
}

// Abandon fails the records that have not happened.
func (s *Signals) Abandon(err error) {
	if s == nil {
		return
	}
	for _, r := range s.made {
		if r.pending.Swap(0) > 0 {
			r.err = err
			close(r.done)
		}
	}
}

// AnyHappened reports whether any record that the submission makes has happened.
func (s *Signals) AnyHappened() bool {
	if s == nil {
		return false
	}
	for _, r := range s.made {
		if r.Done() {
			return true
		}
	}
	return false
}

// Makes reports whether the submission makes a record, which may be nil.
func (s *Signals) Makes(record client.Record) bool {
	if s == nil {
		return false
	}
	for _, r := range s.made {
		if record == r {
			return true
		}
	}
	return false
}

// MakesAt reports whether one of the submission's signals makes a record.
func (s *Signals) MakesAt(signal *plan.Signal, record client.Record) bool {
	return !signal.Wait && record == s.made[Of(signal)]
}

// AppendAwaited adds the unfinished work that makes each record that the submission waits for.
func (s *Signals) AppendAwaited(list []client.Work) []client.Work {
	if s == nil {
		return list
	}
	for e, r := range s.awaited {
		list = r.appendMaker(list, e.device)
	}
	return list
}
