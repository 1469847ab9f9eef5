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

// A Tracer traces one device. A nil Tracer does nothing.
type Tracer struct {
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
func Open(path string, device backend.Info) (*Tracer, error) {
	w, err := openWriter(path)
	if err != nil {
		return nil, err
	}
	tr := &Tracer{writer: w, process: w.newNumber(), rows: map[backend.Owner][]row{}}
	tr.write(event{Name: "process_name", Kind: metadata, Process: tr.process, Args: args{Name: fmt.Sprintf("%s (%s)", device.ID, device.Name)}})
	if w.err != nil {
		return nil, w.close()
	}
	return tr, nil
}

// Close returns the first error in writing.
func (tr *Tracer) Close() error {
	if tr == nil {
		return nil
	}
	if err := tr.close(); err != nil {
		return fmt.Errorf("writing the trace: %w", err)
	}
	return nil
}

// Time calls do, which carries out a task to its end.
func (tr *Tracer) Time(owner backend.Owner, t plan.Task, site errs.Site, do func() error) error {
	if tr == nil {
		return do()
	}
	s := span{label: labelOf(t, site), start: tr.now()}
	err := do()
	s.end = tr.now()
	tr.addSpans(owner, s)
	return err
}

// addSpans puts each span on the first of the owner's rows that is free by its start.
func (tr *Tracer) addSpans(owner backend.Owner, spans ...span) {
	var events []event
	tr.rowsMu.Lock()
	rows := tr.rows[owner]
	for _, s := range spans {
		i := slices.IndexFunc(rows, func(free row) bool { return free.end <= s.start })
		if i < 0 {
			i = len(rows)
			rows = append(rows, row{thread: tr.newNumber()})
			events = append(events, tr.describeRow(owner, i, rows[i].thread)...)
		}
		rows[i].end = s.end
		events = append(events, event{
			Name:     s.title,
			Category: s.category,
			Kind:     complete,
			Time:     microseconds(s.start),
			Duration: microseconds(s.end - s.start),
			Process:  tr.process,
			Thread:   rows[i].thread,
			Args:     args{Stream: owner.String(), Source: s.source, Op: s.op},
		})
	}
	tr.rows[owner] = rows
	tr.rowsMu.Unlock()
	tr.write(events...)
}

// describeRow returns the events that name a row and keep it beside its owner's others.
func (tr *Tracer) describeRow(owner backend.Owner, row, thread int) []event {
	const rowsPerOwner = 1000
	name := owner.String()
	if row > 0 {
		name = fmt.Sprintf("%s, row %d", name, row+1)
	}
	return []event{
		{Name: "thread_name", Kind: metadata, Process: tr.process, Thread: thread, Args: args{Name: name}},
		{Name: "thread_sort_index", Kind: metadata, Process: tr.process, Thread: thread, Args: args{SortIndex: owner.Number*rowsPerOwner + row}},
	}
}

// note puts a message on the timeline, at the present moment.
func (tr *Tracer) note(owner backend.Owner, message string) {
	tr.write(event{
		Name:    message,
		Kind:    instant,
		Time:    microseconds(tr.now()),
		Process: tr.process,
		Thread:  tr.process,
		Args:    args{Stream: owner.String()},
	})
}

// Queue wraps an idle queue in one that traces the work that it passes on.
func (tr *Tracer) Queue(q backend.Queue) (backend.Queue, error) {
	if tr == nil {
		return q, nil
	}
	inner, canStamp := q.(stampingQueue)
	if !canStamp {
		return &timedQueue{Queue: q, tracer: tr}, nil
	}
	if err := errors.Join(inner.StartStamps(), tr.clock.align(q, tr.now)); err != nil {
		return nil, err
	}
	return &stampedQueue{stampingQueue: inner, tracer: tr, open: map[uint64]time.Duration{}}, nil
}

// A timedQueue is one whose tasks end within Issue.
type timedQueue struct {
	backend.Queue
	tracer *Tracer
	owner  backend.Owner
}

func (q *timedQueue) SetGate(gate *backend.Gate) {
	q.owner = gate.Owner
	q.Queue.SetGate(gate)
}

func (q *timedQueue) Issue(t plan.Task, site errs.Site) error {
	return q.tracer.Time(q.owner, t, site, func() error { return q.Queue.Issue(t, site) })
}
