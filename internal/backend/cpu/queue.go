package cpu

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/braid-gpu/braid/internal/backend"
	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
)

// A queue finishes each task before Issue returns. It cuts the task into chunks,
// and works on them itself, with the help of the device's pool if the task is worth that.
// All its state is reused, so that issuing allocates nothing.
type queue struct {
	device  *Device
	gate    *backend.Gate
	posting *posting // shows the pool's workers the job that is running

	// gateContext is the gate's own. Workers read this copy, since each transfer writes to the gate's cache line.
	gateContext context.Context

	// These describe the task that is running.
	task      plan.Task
	size      int // its indices or elements
	chunkSize int // how many of those a chunk has

	fault    atomic.Pointer[error] // the first panic of a kernel
	partials []byte                // the results of each chunk's reductions
}

func newQueue(d *Device) *queue {
	q := &queue{device: d}
	q.posting = newPosting(q, d.pool.cores())
	return q
}

func (q *queue) SetGate(gate *backend.Gate) {
	q.gate = gate
	q.gateContext = gate.Context()
}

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
	chunks := divideUp(dst.Len(), chunkSize)
	q.run(t, dst.Len(), chunkSize, chunks)
}

// run works through the size indices or elements of a task, on at most so many goroutines.
func (q *queue) run(t plan.Task, size, chunkSize, goroutines int) {
	q.task = t
	q.size = size
	q.chunkSize = chunkSize
	q.runJob(q, divideUp(size, chunkSize), goroutines)
	q.task = nil
}

// A job is work that is cut into numbered pieces, which may run in any order and side by side.
type job interface {
	// runPiece may keep its state in c, which belongs to the calling goroutine.
	runPiece(c *paddedChunk, number int)
}

// runJob runs the pieces of a job on at most so many goroutines, and returns when all have
// ended. It leaves out those that have not started when a kernel faults or the gate shuts.
//
// Each goroutine starts with an equal range of consecutive pieces, and runs those in order.
func (q *queue) runJob(j job, pieces, goroutines int) {
	pool := q.device.pool
	goroutines = min(goroutines, pieces, pool.cores())
	if goroutines > 1 {
		pool.run(q.posting, j, pieces, goroutines)
		return
	}
	c := chunkPool.Get().(*paddedChunk)
	defer chunkPool.Put(c)
	for number := 0; number < pieces && q.isLive(); number++ {
		j.runPiece(c, number)
	}
}

// isLive reports whether the task has neither faulted nor been cancelled. It only reads, and takes no lock.
func (q *queue) isLive() bool { return q.fault.Load() == nil && q.gateContext.Err() == nil }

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

func (q *queue) Clock() (time.Duration, error) { return clock(), nil }
