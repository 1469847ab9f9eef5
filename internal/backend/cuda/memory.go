package cuda

// This file hands out device memory. It is zeroed in the background; see zeroing.go.

import (
	"errors"
	"fmt"

	"github.com/braid-gpu/braid/internal/compile/ir"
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
	bytes = roundUp(bytes, ir.VectorBytes) // since a load may be widened to its neighbours
	var address uint64
	err := d.card.withRetry(func() (err error) {
		address, err = d.allocate(bytes)
		return err
	})
	if err != nil {
		return plan.Memory{}, err
	}
	ticket := d.resources.add(func() error { return d.allocator.free(address) })
	m := plan.Memory{Device: address, Ticket: ticket}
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
	if err != nil {
		return err
	}
	if bytes > free+reserved {
		return fmt.Errorf("%w: %d of the GPU's %d bytes are free", errs.ErrOutOfMemory, free, d.info.Memory)
	}
	return nil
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
	d.resources.release(m.Ticket)
	if d.allocator.needsTrim() {
		d.resources.keepError(d.Trim())
	}
}

// Reserved implements [backend.Device].
func (d *Device) Reserved() (int64, error) { return d.allocator.reserved() }

// Trim implements [backend.Device].
func (d *Device) Trim() error {
	d.releaseDeferred()
	d.evictModules()
	return d.card.loops.pause(func() error { return errors.Join(d.finishZeroing(), d.allocator.trim()) })
}
