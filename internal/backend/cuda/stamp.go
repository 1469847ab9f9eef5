package cuda

// This file implements [backend.Stamps]. A stamp is a kernel, because the driver
// allows no event in a conditional body. Its log is in page-locked memory, so that
// the host can read it while the device works.

import (
	"errors"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/braid-gpu/braid/internal/backend"
	"github.com/braid-gpu/braid/internal/backend/cuda/driver"
	"github.com/braid-gpu/braid/internal/compile/ptx"
	"github.com/braid-gpu/braid/internal/plan"
)

var _ backend.Stamps = (*queue)(nil)

const claimsBytes = int(unsafe.Sizeof(ptx.Claims{}))

// A stampLog belongs to a queue, and its tracks share it.
type stampLog struct {
	entries []ptx.StampEntry
	read    int
}

func (e *encoder) encodeStamp(s *plan.Stamp) (*driver.Launch, error) {
	return e.device.control(ptx.EntryStamp, e.link, s.Word)
}

func (q *queue) issueStamp(s *plan.Stamp) error {
	launch, err := q.encodeStamp(s)
	if err != nil {
		return err
	}
	return q.launchKernel(launch)
}

func (p *program) addStamp(graph driver.Graph, deps []driver.Node, s *plan.Stamp) (driver.Node, error) {
	launch, err := p.encodeStamp(s)
	if err != nil {
		return 0, err
	}
	return p.device.ctx.AddKernel(graph, deps, launch)
}

func (p *program) updateStamp(old *built, s *plan.Stamp) bool {
	if _, was := old.Task.(*plan.Stamp); !was {
		return false
	}
	launch, err := p.encodeStamp(s)
	return err == nil && p.device.ctx.SetKernel(p.exec, old.handle, launch) == nil
}

func (q *queue) StartStamps() error {
	host, err := q.device.allocHost(q.owned, backend.StampCapacity*int(unsafe.Sizeof(ptx.StampEntry{})))
	if err != nil {
		return err
	}
	q.stamps.entries = unsafe.Slice((*ptx.StampEntry)(unsafe.Pointer(&host[0])), backend.StampCapacity)
	// The log's own memory carries its address to the device.
	ctx, address := q.device.ctx, driver.Address(host)
	q.stamps.entries[0].Word = address
	err = errors.Join(ctx.Copy(q.claim+uint64(unsafe.Offsetof(ptx.Claims{}.StampLog)), address, 8, q.stream), ctx.Sync(q.stream))
	q.stamps.entries[0].Word = 0
	return err
}

func (q *queue) Prepare(t plan.Task) {
	for _, l := range plan.Kernels(nil, t) {
		if c, err := q.choose(l); err == nil { // Issue meets any error again
			c.module.drop()
		}
	}
}

func (q *queue) ReadStamps(to []backend.Stamp) []backend.Stamp {
	for log := &q.stamps; log.read < len(log.entries); log.read++ {
		entry := &log.entries[log.read]
		word, at := atomic.LoadUint64(&entry.Word), atomic.LoadUint64(&entry.Time)
		if word == 0 || at == 0 {
			break
		}
		to = append(to, backend.Stamp{Word: word, Time: time.Duration(at)})
	}
	return to
}

func (q *queue) ClearStamps() error {
	clear(q.stamps.entries[:q.stamps.read])
	q.stamps.read = 0
	ctx := q.device.ctx
	return errors.Join(ctx.Zero(q.claim+uint64(unsafe.Offsetof(ptx.Claims{}.Stamps)), 4, q.stream), ctx.Sync(q.stream))
}
