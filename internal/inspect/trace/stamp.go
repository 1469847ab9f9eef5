package trace

// This file times the tasks of a device that works apart from the host, by
// putting a stamp on each side of them, in queues and in compiled graphs alike.

import (
	"cmp"
	"fmt"
	"sync"
	"time"

	"github.com/braid-gpu/braid/internal/backend"
	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
)

// labels gives out the words of stamps, and finds the label that a word stands for. A word has
//
//	bits 32 to 63   the number of its label, from 1
//	bits 1 to 31    a number for its pair, which tells apart tasks that have one label
//	bit 0           endBit
type labels struct {
	mu      sync.Mutex
	list    []label          // by their numbers, less 1
	numbers map[label]uint64 // the reverse
	pairs   uint32           // how many have been given out
}

const (
	endBit     = 1 // is set in the stamp after a task, and clear in the one before it
	labelShift = 32
)

// pair returns the stamps to put before and after a task.
func (ls *labels) pair(t plan.Task, site errs.Site) (start, end *plan.Stamp) {
	l := labelOf(t, site)
	ls.mu.Lock()
	defer ls.mu.Unlock()
	if ls.numbers == nil {
		ls.numbers = map[label]uint64{}
	}
	if ls.numbers[l] == 0 {
		ls.list = append(ls.list, l)
		ls.numbers[l] = uint64(len(ls.list))
	}
	ls.pairs++
	word := ls.numbers[l]<<labelShift | uint64(ls.pairs<<1)
	return &plan.Stamp{Word: word}, &plan.Stamp{Word: word | endBit}
}

func (ls *labels) of(word uint64) label {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	return ls.list[word>>labelShift-1]
}

// A stampingQueue is the queue of a back end that can run stamps.
type stampingQueue interface {
	backend.Queue
	backend.Tracks
	backend.Stamps
}

// A stampedQueue puts stamps around each task, and reads them back from the device's log.
type stampedQueue struct {
	stampingQueue
	tracer *Tracer
	owner  backend.Owner
	latest time.Duration // the time of the latest stamp collected

	// These start afresh each time that the log is cleared.
	used   bool                     // some work has been issued
	since  time.Duration            // when the first of it was
	logged int                      // how many stamps have been collected
	open   map[uint64]time.Duration // the time of each start that has no end yet, by its word
}

func (q *stampedQueue) SetGate(gate *backend.Gate) {
	q.owner = gate.Owner
	q.stampingQueue.SetGate(gate)
}

// noteIssue must be called before any work is given to the device.
func (q *stampedQueue) noteIssue() {
	if !q.used {
		q.used = true
		q.since = q.tracer.now()
	}
}

func (q *stampedQueue) Issue(t plan.Task, site errs.Site) error { return q.IssueOn(0, t, site) }

func (q *stampedQueue) IssueOn(track int, t plan.Task, site errs.Site) error {
	start, end := q.tracer.labels.pair(t, site)
	q.Prepare(t)
	q.noteIssue()
	for _, part := range []plan.Task{start, t, end} {
		if err := q.stampingQueue.IssueOn(track, part, site); err != nil {
			return err
		}
	}
	return nil
}

func (q *stampedQueue) LaunchOn(track int, compiled backend.CompiledGraph) error {
	q.noteIssue()
	return q.stampingQueue.LaunchOn(track, compiled.(stampedGraph).CompiledGraph)
}

func (q *stampedQueue) Reached(mark int) (bool, error) {
	reached, err := q.stampingQueue.Reached(mark)
	if reached {
		q.collect()
	}
	return reached, err
}

// NeedsWait asks for a Wait, which clears the log, well before that is full.
func (q *stampedQueue) NeedsWait() bool {
	return q.logged > backend.StampCapacity/2 || q.stampingQueue.NeedsWait()
}

func (q *stampedQueue) Wait() error {
	err := q.stampingQueue.Wait()
	if !q.used {
		return err
	}
	q.collect()
	if q.logged == backend.StampCapacity {
		q.tracer.note(q.owner, fmt.Sprintf("more than %d ops ran between two waits; the rest are not shown", backend.StampCapacity/2))
	}
	q.used = false
	q.logged = 0
	clear(q.open)
	return cmp.Or(err, q.ClearStamps())
}

// collect adds the tasks that have ended to the trace.
func (q *stampedQueue) collect() {
	tr := q.tracer
	stamps := q.ReadStamps(nil)
	if len(stamps) == 0 {
		return
	}
	q.logged += len(stamps)
	offset := tr.clock.fit(stamps, q.since, tr.now())
	floor := q.latest // a new offset must not put these stamps before earlier ones
	var spans []span
	for _, s := range stamps {
		at := max(s.Time+offset, floor)
		q.latest = max(q.latest, at)
		if isStart := s.Word&endBit == 0; isStart {
			q.open[s.Word] = at
			continue
		}
		start := s.Word &^ endBit
		spans = append(spans, span{label: tr.labels.of(start), start: q.open[start], end: at})
		delete(q.open, start)
	}
	tr.addSpans(q.owner, spans...)
}
