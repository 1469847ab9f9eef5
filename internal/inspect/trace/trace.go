// Package trace writes what a device does as a timeline in Chrome's trace format.
//
// A device is a process of the trace, and each stream or flow has as many threads
// as it needs for ops that overlap. What ends before its call returns is timed by
// the host. A device that works apart from the host logs its own time before and
// after each task; see stamp.go.
package trace

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/braid-gpu/braid/internal/backend"
	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
)

// A Recorder traces one device. A nil Recorder does nothing.
type Recorder struct {
	*writer
	process int // the device's number in the trace
	clock   clock
	labels  labels

	rowsMu sync.Mutex
	rows   map[backend.Owner][]row
}

// A row is a thread of the trace. Its spans must not overlap.
type row struct {
	thread int
	end    time.Duration // of its latest span
}

// A label says what a span was spent on.
type label struct{ title, category, source, op string }

// A span is the time that one task took.
type span struct {
	label
	start, end time.Duration
}

func labelOf(t plan.Task, site errs.Site) label {
	l := label{title: plan.Title(t), category: "device", source: site.String(), op: site.Name()}
	switch t.(type) {
	case *plan.Transfer:
		l.category = "transfer"
	case *plan.Host:
		l.category = "host"
	}
	return l
}

// Open starts tracing a device to a file.
func Open(path string, device backend.Info) (*Recorder, error) {
	w, err := openWriter(path)
	if err != nil {
		return nil, err
	}
	r := &Recorder{writer: w, process: w.newNumber(), rows: map[backend.Owner][]row{}}
	r.write(event{Name: "process_name", Kind: metadata, Process: r.process, Args: args{Name: fmt.Sprintf("%s (%s)", device.ID, device.Name)}})
	if w.err != nil {
		return nil, w.close()
	}
	return r, nil
}

// Close returns the first error in writing.
func (r *Recorder) Close() error {
	if r == nil {
		return nil
	}
	if err := r.close(); err != nil {
		return fmt.Errorf("writing the trace: %w", err)
	}
	return nil
}

// Time calls do, which carries out a task to its end.
func (r *Recorder) Time(owner backend.Owner, t plan.Task, site errs.Site, do func() error) error {
	if r == nil {
		return do()
	}
	s := span{label: labelOf(t, site), start: r.now()}
	err := do()
	s.end = r.now()
	r.addSpans(owner, s)
	return err
}

// addSpans puts each span on the first of the owner's rows that is free by its start.
func (r *Recorder) addSpans(owner backend.Owner, spans ...span) {
	var events []event
	r.rowsMu.Lock()
	rows := r.rows[owner]
	for _, s := range spans {
		i := slices.IndexFunc(rows, func(free row) bool { return free.end <= s.start })
		if i < 0 {
			i = len(rows)
			rows = append(rows, row{thread: r.newNumber()})
			events = append(events, r.describeRow(owner, i, rows[i].thread)...)
		}
		rows[i].end = s.end
		events = append(events, event{
			Name:     s.title,
			Category: s.category,
			Kind:     complete,
			Time:     microseconds(s.start),
			Duration: microseconds(s.end - s.start),
			Process:  r.process,
			Thread:   rows[i].thread,
			Args:     args{Stream: owner.String(), Source: s.source, Op: s.op},
		})
	}
	r.rows[owner] = rows
	r.rowsMu.Unlock()
	r.write(events...)
}

// describeRow returns the events that name a row and keep it beside its owner's others.
func (r *Recorder) describeRow(owner backend.Owner, row, thread int) []event {
	const rowsPerOwner = 1000
	name := owner.String()
	if row > 0 {
		name = fmt.Sprintf("%s, row %d", name, row+1)
	}
	return []event{
		{Name: "thread_name", Kind: metadata, Process: r.process, Thread: thread, Args: args{Name: name}},
		{Name: "thread_sort_index", Kind: metadata, Process: r.process, Thread: thread, Args: args{SortIndex: owner.Number*rowsPerOwner + row}},
	}
}

// note puts a message on the timeline, at the present moment.
func (r *Recorder) note(owner backend.Owner, message string) {
	r.write(event{
		Name:    message,
		Kind:    instant,
		Time:    microseconds(r.now()),
		Process: r.process,
		Thread:  r.process,
		Args:    args{Stream: owner.String()},
	})
}

// Queue wraps an idle queue in one that traces the work that it passes on.
func (r *Recorder) Queue(q backend.Queue) (backend.Queue, error) {
	if r == nil {
		return q, nil
	}
	inner, canStamp := q.(stampingQueue)
	if !canStamp {
		return &timedQueue{Queue: q, recorder: r}, nil
	}
	if err := errors.Join(inner.StartStamps(), r.clock.align(q, r.now)); err != nil {
		return nil, err
	}
	return &stampedQueue{stampingQueue: inner, recorder: r, open: map[uint64]time.Duration{}}, nil
}

// A timedQueue is one whose tasks end within Issue.
type timedQueue struct {
	backend.Queue
	recorder *Recorder
	owner    backend.Owner
}

func (q *timedQueue) Obey(gate *backend.Gate) {
	q.owner = gate.Owner
	q.Queue.Obey(gate)
}

func (q *timedQueue) Issue(t plan.Task, site errs.Site) error {
	return q.recorder.Time(q.owner, t, site, func() error { return q.Queue.Issue(t, site) })
}
