package cuda

// This file keeps work from using new memory before that has been zeroed.
//
// Zeroing takes a kernel, which cannot start while another fills the GPU. So Alloc only
// asks the service stream for it, and the wait falls to the first work that uses the memory.

import (
	"maps"
	"sync"
	"sync/atomic"

	"github.com/braid-gpu/braid/internal/plan"
)

// zeroing lists the allocations that the service stream may not have zeroed yet.
// The requests to zero them are numbered from 1, and are carried out in that order.
type zeroing struct {
	hasPending atomic.Bool // lets a launch see without the lock that pending is empty

	mu      sync.Mutex
	latest  uint64            // the number of the latest request
	pending map[uint64]uint64 // the number of each allocation's request, by its address
}

// add must come after each request to zero the allocation at an address.
func (z *zeroing) add(address uint64) {
	z.mu.Lock()
	defer z.mu.Unlock()
	if z.pending == nil {
		z.pending = map[uint64]uint64{}
	}
	z.latest++
	z.pending[address] = z.latest
	z.hasPending.Store(true)
}

// requests returns how many requests have been made so far.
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
		z.hasPending.Store(false)
	}
}

// concerns reports whether a task uses any of the allocations.
func (z *zeroing) concerns(t plan.Task) (found bool) {
	z.mu.Lock()
	defer z.mu.Unlock()
	plan.Uses(t, func(u plan.Use) {
		storage := u.View.Buffer.Storage
		if storage != nil && z.pending[storage.Memory().Device] != 0 {
			found = true
		}
	})
	return found
}

// awaitZeros must come before a task is given to the GPU. It waits only if the task uses new memory.
func (d *Device) awaitZeros(t plan.Task) error {
	if !d.zeroing.hasPending.Load() {
		return nil
	}
	if d.zeroing.concerns(t) {
		return d.finishZeroing()
	}
	// If the zeros happen to be there already, later tasks need not look.
	requests := d.zeroing.requests()
	if !d.ctx.Busy(d.service) {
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
