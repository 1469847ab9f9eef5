package cuda

// This file hands out zeroed device memory.
//
// Zeroing takes a kernel, which cannot start while another fills the GPU. So Alloc
// only asks for it, and the wait falls to the first work that uses the memory.

import (
	"errors"
	"fmt"
	"maps"
	"sync"
	"sync/atomic"

	"github.com/braid-gpu/braid/internal/compile/ptx"
	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
)

// Alloc implements [backend.Device].
func (d *Device) Alloc(bytes int) (plan.Memory, error) {
	if bytes == 0 {
		return plan.Memory{}, nil
	}
	if int64(bytes) > d.info.Memory {
		return plan.Memory{}, fmt.Errorf("%w: the GPU has %d bytes", errs.ErrOutOfMemory, d.info.Memory)
	}
	bytes = ceilDiv(bytes, ptx.VectorBytes) * ptx.VectorBytes
	var address uint64
	err := d.card.withRoom(func() (err error) {
		address, err = d.allocate(bytes)
		return err
	})
	if err != nil {
		return plan.Memory{}, err
	}
	m := plan.Memory{Device: address, Ticket: d.owned.add(func() error { return d.allocator.free(address) })}
	if err := d.ctx.Zero(address, bytes, d.service); err != nil {
		d.Free(m)
		return plan.Memory{}, err
	}
	d.zeroing.add(address)
	return m, nil
}

func (d *Device) allocate(bytes int) (uint64, error) {
	if err := d.checkRoom(int64(bytes)); err != nil {
		return 0, err
	}
	address, err := d.allocator.alloc(bytes)
	if err != nil {
		return 0, errors.Join(err, d.Trim()) // a pool keeps all that it got on the way
	}
	return address, nil
}

// checkRoom refuses a large request that cannot be met. The driver would take all
// the GPU's memory before it gave up, and so fail other allocations meanwhile.
func (d *Device) checkRoom(bytes int64) error {
	const large = 64 << 20
	if bytes < large || d.features.ReclaimsMemory {
		return nil
	}
	free, err := d.ctx.Unclaimed()
	if err != nil {
		return err
	}
	reserved, err := d.Reserved()
	if err == nil && bytes > free+reserved {
		err = fmt.Errorf("%w: %d of the GPU's %d bytes are free", errs.ErrOutOfMemory, free, d.info.Memory)
	}
	return err
}

// allocZeroed is Alloc for the back end's own memory, which no task names. It waits for the zeros.
func (d *Device) allocZeroed(bytes int) (plan.Memory, error) {
	m, err := d.Alloc(bytes)
	if err != nil {
		return plan.Memory{}, err
	}
	if err := d.finishZeroing(); err != nil {
		d.Free(m)
		return plan.Memory{}, err
	}
	return m, nil
}

// Free implements [backend.Device].
func (d *Device) Free(m plan.Memory) {
	d.owned.release(m.Ticket)
	if d.allocator.cluttered() {
		d.owned.note(d.Trim())
	}
}

// Reserved implements [backend.Device].
func (d *Device) Reserved() (int64, error) { return d.allocator.reserved() }

// Trim implements [backend.Device].
func (d *Device) Trim() error {
	d.releaseBuried()
	d.evictModules()
	return d.card.loops.pause(func() error { return errors.Join(d.finishZeroing(), d.allocator.trim()) })
}

// zeroing is the allocations that the service stream may not have zeroed yet.
type zeroing struct {
	any atomic.Bool // whether pending has any, for launches to read without the lock

	mu      sync.Mutex
	latest  uint64            // the number of the latest request
	pending map[uint64]uint64 // the number of each one's request, by address
}

// add follows a request to zero the allocation at an address.
func (z *zeroing) add(address uint64) {
	z.mu.Lock()
	defer z.mu.Unlock()
	if z.pending == nil {
		z.pending = map[uint64]uint64{}
	}
	z.latest++
	z.pending[address] = z.latest
	z.any.Store(true)
}

// requests returns how many there have been.
func (z *zeroing) requests() uint64 {
	z.mu.Lock()
	defer z.mu.Unlock()
	return z.latest
}

// finish notes that so many requests have been carried out.
func (z *zeroing) finish(requests uint64) {
	z.mu.Lock()
	defer z.mu.Unlock()
	maps.DeleteFunc(z.pending, func(_, number uint64) bool { return number <= requests })
	if len(z.pending) == 0 {
		z.pending = nil // a map never shrinks, and each pass over it would cost its greatest size
		z.any.Store(false)
	}
}

// concerns reports whether a task uses any of the allocations.
func (z *zeroing) concerns(t plan.Task) (found bool) {
	z.mu.Lock()
	defer z.mu.Unlock()
	plan.Uses(t, func(u plan.Use) {
		if storage := u.View.Buffer.Storage; storage != nil && z.pending[storage.Memory().Device] != 0 {
			found = true
		}
	})
	return found
}

// awaitZeros must come before a task is given to the GPU. It waits only if the task uses new memory.
func (d *Device) awaitZeros(t plan.Task) error {
	if !d.zeroing.any.Load() {
		return nil
	}
	if d.zeroing.concerns(t) {
		return d.finishZeroing()
	}
	requests := d.zeroing.requests()
	if !d.ctx.Busy(d.service) { // so that later tasks need not look
		d.zeroing.finish(requests)
	}
	return nil
}

// finishZeroing waits for the service stream.
func (d *Device) finishZeroing() error {
	requests := d.zeroing.requests()
	if err := d.ctx.Sync(d.service); err != nil {
		return err
	}
	d.zeroing.finish(requests)
	return nil
}
