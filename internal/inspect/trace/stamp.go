package trace

// This file times the tasks of a device that works apart from the host, by
// putting a stamp on each side of them, in queues and in compiled graphs alike.

import (
	"fmt"
	"sync"
	"time"

	"github.com/braid-gpu/braid/internal/backend"
	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
)

// labels gives out the words of stamps. A word has its label's number, from 1, in
// the high half, then a number for its pair, then a bit that is set for the end.
type labels struct {
	mu      sync.Mutex
	list    []label
	numbers map[label]uint64
	pairs   uint32
}

const endBit = 1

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
	word := ls.numbers[l]<<32 | uint64(ls.pairs<<1)
	return &plan.Stamp{Word: word}, &plan.Stamp{Word: word | endBit}
}

func (ls *labels) of(word uint64) label {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	return ls.list[word>>32-1]
}

type stampingQueue interface {
	backend.Queue
	backend.Tracks
	backend.Stamps
}

type stampedQueue struct {
	stampingQueue
	recorder *Recorder
	owner    backend.Owner
	latest   time.Duration // of the stamps collected

	// Since the log was last cleared.
	used   bool
	since  time.Duration // when the first task was issued
	logged int
	open   map[uint64]time.Duration // the starts that have no end yet
}

func (q *stampedQueue) Obey(gate *backend.Gate) {
	q.owner = gate.Owner
	q.stampingQueue.Obey(gate)
}

func (q *stampedQueue) use() {
	if !q.used {
		q.used, q.since = true, q.recorder.now()
	}
}

func (q *stampedQueue) Issue(t plan.Task, site errs.Site) error { return q.IssueOn(0, t, site) }

func (q *stampedQueue) IssueOn(track int, t plan.Task, site errs.Site) error {
	start, end := q.recorder.labels.pair(t, site)
	q.Prepare(t)
	q.use()
	for _, part := range []plan.Task{start, t, end} {
		if err := q.stampingQueue.IssueOn(track, part, site); err != nil {
			return err
		}
	}
	return nil
}

func (q *stampedQueue) LaunchOn(track int, p backend.Program) error {
	q.use()
	return q.stampingQueue.LaunchOn(track, p.(stampedProgram).Program)
}

func (q *stampedQueue) Reached(mark int) (bool, error) {
	reached, err := q.stampingQueue.Reached(mark)
	if reached {
		q.collect()
	}
	return reached, err
}

// Eventful asks for a Wait, which clears the log, well before that is full.
func (q *stampedQueue) Eventful() bool {
	return q.logged > backend.StampCapacity/2 || q.stampingQueue.Eventful()
}

func (q *stampedQueue) Wait() error {
	err := q.stampingQueue.Wait()
	if !q.used {
		return err
	}
	q.collect()
	if q.logged == backend.StampCapacity {
		r := q.recorder
		name := fmt.Sprintf("more than %d ops ran between two waits; the rest are not shown", backend.StampCapacity/2)
		r.write(event{Name: name, Phase: instant, Time: microseconds(r.now()), Process: r.process, Thread: r.process, Args: args{Stream: q.owner.String()}})
	}
	q.used, q.logged = false, 0
	clear(q.open)
	if cleared := q.ClearStamps(); err == nil {
		return cleared
	}
	return err
}

// collect records the tasks that have ended.
func (q *stampedQueue) collect() {
	stamps, r := q.ReadStamps(nil), q.recorder
	if len(stamps) == 0 {
		return
	}
	q.logged += len(stamps)
	offset := r.clock.fit(stamps, q.since, r.now())
	floor := q.latest // a new offset must not put these stamps before earlier ones
	var spans []span
	for _, s := range stamps {
		key, at := s.Word&^endBit, max(s.Time+offset, floor)
		q.latest = max(q.latest, at)
		if s.Word == key {
			q.open[key] = at
			continue
		}
		spans = append(spans, span{r.labels.of(key), q.open[key], at})
		delete(q.open, key)
	}
	r.record(q.owner, spans...)
}
