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
	"github.com/braid-gpu/braid/internal/backend/cuda/control"
	"github.com/braid-gpu/braid/internal/backend/cuda/driver"
	"github.com/braid-gpu/braid/internal/plan"
)

var _ backend.Stamps = (*queue)(nil)

// A stampLog belongs to a queue, and the kernels of its tracks write to it too.
type stampLog struct {
	entries []control.StampEntry
	read    int // how many of them ReadStamps has returned
}

func (e *encoder) encodeStamp(s *plan.Stamp) (*driver.Launch, error) {
	return e.device.controlLaunch(control.Stamp, e.link, s.Word)
}

func (q *queue) issueStamp(s *plan.Stamp) error {
	launch, err := q.encodeStamp(s)
	if err != nil {
		return err
	}
	return q.launchKernel(launch)
}

func (cg *compiledGraph) addStamp(graph driver.Graph, deps []driver.Node, n *node, s *plan.Stamp) error {
	launch, err := cg.encodeStamp(s)
	if err != nil {
		return err
	}
	n.handle, err = cg.device.ctx.AddKernel(graph, deps, launch)
	return err
}

func (cg *compiledGraph) updateStamp(n *node, s *plan.Stamp) bool {
	if _, wasStamp := n.Task.(*plan.Stamp); !wasStamp {
		return false
	}
	launch, err := cg.encodeStamp(s)
	if err != nil {
		return false
	}
	return cg.device.ctx.SetKernel(cg.exec, n.handle, launch) == nil
}

// StartStamps implements [backend.Stamps].
func (q *queue) StartStamps() error {
	const entryBytes = int(unsafe.Sizeof(control.StampEntry{}))
	memory, err := q.device.allocHost(q.resources, backend.StampCapacity*entryBytes)
	if err != nil {
		return err
	}
	q.stamps.entries = unsafe.Slice((*control.StampEntry)(unsafe.Pointer(&memory[0])), backend.StampCapacity)

	// The device must learn the log's address. A copy needs a page-locked source, so the log's own first word serves.
	ctx := q.device.ctx
	var state control.StreamState
	address := driver.Address(memory)
	field := q.state + uint64(unsafe.Offsetof(state.StampLog))
	q.stamps.entries[0].Word = address
	err = errors.Join(ctx.Copy(field, address, int(unsafe.Sizeof(state.StampLog)), q.stream), ctx.Sync(q.stream))
	q.stamps.entries[0].Word = 0
	return err
}

// Prepare implements [backend.Stamps].
func (q *queue) Prepare(t plan.Task) {
	for _, l := range plan.Kernels(nil, t) {
		c, err := q.choose(l)
		if err == nil { // Issue meets any error again
			c.module.drop()
		}
	}
}

// ReadStamps implements [backend.Stamps].
func (q *queue) ReadStamps(to []backend.Stamp) []backend.Stamp {
	log := &q.stamps
	for log.read < len(log.entries) {
		entry := &log.entries[log.read]
		word := atomic.LoadUint64(&entry.Word)
		nanoseconds := atomic.LoadUint64(&entry.Time)
		if word == 0 || nanoseconds == 0 { // it has not all arrived
			break
		}
		to = append(to, backend.Stamp{Word: word, Time: time.Duration(nanoseconds)})
		log.read++
	}
	return to
}

// ClearStamps implements [backend.Stamps].
func (q *queue) ClearStamps() error {
	clear(q.stamps.entries[:q.stamps.read])
	q.stamps.read = 0
	var state control.StreamState
	return q.zeroAndWait(q.state+uint64(unsafe.Offsetof(state.Stamps)), int(unsafe.Sizeof(state.Stamps)))
}
