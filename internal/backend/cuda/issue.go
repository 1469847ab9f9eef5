package cuda

// This file starts single tasks on a queue's stream.

import (
	"github.com/braid-gpu/braid/internal/backend/cuda/driver"
	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
)

// Issue implements [backend.Queue].
func (q *queue) Issue(t plan.Task, site errs.Site) error {
	if err := q.device.awaitZeros(t); err != nil {
		return site.Wrap(err)
	}
	switch t := t.(type) {
	case *plan.Foreign:
		return site.Wrap(q.issueForeign(t))
	case *plan.Stamp:
		return site.Wrap(q.issueStamp(t))
	}
	var room [1]*plan.Launch // most tasks are one kernel, and then need no allocation
	for _, l := range plan.Kernels(room[:0], t) {
		if err := q.issueKernel(l, site); err != nil {
			return site.Wrap(err)
		}
	}
	return nil
}

func (q *queue) issueKernel(l *plan.Launch, site errs.Site) error {
	const noLoop = 0
	launch, m, err := q.encode(l, site, noLoop, q.scratchOfSize, q.overflowOfSize)
	if err != nil {
		return err
	}
	defer m.drop()
	if err := q.expectLinesOf(m); err != nil {
		return err
	}
	if m.OverflowBytes > 0 {
		if err := q.sendOverflow(); err != nil {
			return err
		}
	}
	q.noteFaultChance(m.MayFault)
	return q.device.explainShortage(q.launchKernel(launch), m)
}

func (q *queue) launchKernel(launch *driver.Launch) error {
	return q.device.card.withRetry(func() error { return q.device.ctx.Launch(launch, q.stream) })
}

// A queueMemory is device memory that a queue's kernels share, since they run in turn.
type queueMemory struct {
	plan.Memory
	bytes int
}

func (q *queue) scratchOfSize(bytes int) (uint64, error) { return q.reserve(&q.scratch, bytes) }

// reserve returns the address of some memory of the queue's, after replacing it with zeroed memory if it is too small.
func (q *queue) reserve(m *queueMemory, bytes int) (uint64, error) {
	if bytes <= m.bytes {
		return m.Device, nil
	}
	if m.bytes > 0 { // earlier kernels may still be using it
		if err := q.device.ctx.Await(q.done, q.stream); err != nil {
			return 0, err
		}
	}
	const leastBytes = 64 << 10
	bytes = max(2*bytes, leastBytes) // so that it is seldom replaced
	larger, err := q.device.allocZeroed(bytes)
	if err != nil {
		return 0, err
	}
	q.device.Free(m.Memory)
	*m = queueMemory{Memory: larger, bytes: bytes}
	return m.Device, nil
}
