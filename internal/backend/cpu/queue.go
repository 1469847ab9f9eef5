package cpu

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/braid-gpu/braid/internal/backend"
	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
)

// A queue finishes each task before Issue returns. It cuts the task into chunks,
// works on them itself, and starts as many helpers as the device has cores to spare.
// All its state is reused, so that issuing allocates nothing.
type queue struct {
	device *Device
	gate   *backend.Gate
	help   func() // what a helper runs; it is made once, so that starting one allocates nothing

	// These describe the task that is running.
	task      plan.Task
	size      int // its indices or elements
	chunkSize int // how many of those a chunk has

	// These describe the job that is running.
	job       job
	pieces    int
	nextChunk atomic.Int64 // the number of the first chunk that no goroutine has claimed
	helping   sync.WaitGroup
	fault     atomic.Pointer[error] // the first panic of a kernel

	partials []byte // the results of each chunk's reductions
}

func newQueue(d *Device) *queue {
	q := &queue{device: d}
	q.help = func() {
		q.work()
		<-d.helpers
		q.helping.Done()
	}
	return q
}

func (q *queue) SetGate(gate *backend.Gate) { q.gate = gate }

func (q *queue) Issue(t plan.Task, site errs.Site) error {
	switch t := t.(type) {
	case *plan.Launch:
		if t.Code.Unchecked != nil {
			return site.Wrap(q.launchAndCheck(t))
		}
		return site.Wrap(q.launch(t))
	case *plan.Banded:
		return q.runRound(t)
	case *plan.Foreign:
		return site.Wrap(errs.NeedsGPU(t.Name))
	case *plan.Copy:
		q.runElements(t, t.Dst)
	case *plan.Fill:
		q.runElements(t, t.Dst)
	}
	return nil
}

// runElements runs a copy or fill of a view.
func (q *queue) runElements(t plan.Task, dst *plan.View) {
	chunkSize := elementsPerChunk(dst)
	q.run(t, dst.Len(), chunkSize, chunkSize)
}

// run works through the size indices or elements of a task. A share is as many of those as are worth a goroutine.
func (q *queue) run(t plan.Task, size, chunkSize, share int) {
	q.task = t
	q.size = size
	q.chunkSize = chunkSize
	q.runJob(q, divideUp(size, chunkSize), divideUp(size, max(share, 1)))
	q.task = nil
}

// A job is work that is cut into numbered pieces, which may run in any order and side by side.
type job interface {
	// runPiece may keep its state in c, which belongs to the calling goroutine.
	runPiece(c *paddedChunk, number int)
}

// runJob runs the pieces of a job on at most so many goroutines, and returns when all have
// ended. It leaves out those that have not started when a kernel faults or the gate shuts.
func (q *queue) runJob(j job, pieces, goroutines int) {
	q.job = j
	q.pieces = pieces
	q.nextChunk.Store(0)
	for range goroutines - 1 {
		if !q.startHelper() {
			break
		}
	}
	q.work()
	q.helping.Wait()
	q.job = nil
}

// startHelper starts a goroutine that works on the task, or reports false if no core is spare.
func (q *queue) startHelper() bool {
	select {
	case q.device.helpers <- struct{}{}:
		q.helping.Add(1)
		go q.help()
		return true
	default:
		return false
	}
}

// isLive reports whether the task has neither faulted nor been cancelled.
func (q *queue) isLive() bool { return q.fault.Load() == nil && q.gate.Err() == nil }

// work claims and runs pieces until none is left.
func (q *queue) work() {
	c := chunkPool.Get().(*paddedChunk)
	defer chunkPool.Put(c)
	for q.isLive() {
		number := int(q.nextChunk.Add(1) - 1)
		if number >= q.pieces {
			return
		}
		q.job.runPiece(c, number)
	}
}

// runPiece runs one chunk of the queue's task.
func (q *queue) runPiece(c *paddedChunk, number int) {
	from := number * q.chunkSize
	to := min(from+q.chunkSize, q.size)
	switch t := q.task.(type) {
	case *plan.Launch:
		q.runChunk(c, t, number, from, to)
	case *plan.Copy:
		copyElements(t.Dst, t.Src, from, to)
	case *plan.Fill:
		fillElements(t.Dst, t.Value, from, to)
	}
}

func (q *queue) Idle() bool  { return true }
func (q *queue) Wait() error { return nil }

func (q *queue) Transfer(t *plan.Transfer) error {
	size := t.View.Len()
	chunkSize := elementsPerChunk(t.View)
	for from := 0; from < size; from += chunkSize {
		to := min(from+chunkSize, size)
		if err := q.gate.Access(func() { transferElements(t, from, to) }); err != nil {
			return err
		}
	}
	return nil
}

var epoch = time.Now()

func (q *queue) Clock() (time.Duration, error) { return time.Since(epoch), nil }
