package cuda

// This file makes the driver objects that the back end needs for itself. Each is
// added to a group of resources, and lasts until that group is released.

import "github.com/braid-gpu/braid/internal/backend/cuda/driver"

// newStream returns a stream that lasts as long as the device.
func (d *Device) newStream() (stream driver.Stream, err error) {
	err = d.card.pausedWithRetry(func() (err error) {
		stream, err = d.ctx.NewStream(d.leastPriority)
		return err
	})
	if err != nil {
		return 0, err
	}
	d.permanent.add(func() error { return d.ctx.DestroyStream(stream) })
	return stream, nil
}

// newEvent returns an event. A thread that waits for it sleeps if sleeps is set, and otherwise spins.
func (d *Device) newEvent(owner *resourceGroup, sleeps bool) (event driver.Event, err error) {
	err = d.card.withRetry(func() (err error) {
		event, err = d.ctx.NewEvent(sleeps)
		return err
	})
	if err != nil {
		return 0, err
	}
	owner.add(func() error { return d.ctx.DestroyEvent(event) })
	return event, nil
}

// allocHost returns zeroed page-locked memory, which the device can address.
func (d *Device) allocHost(owner *resourceGroup, bytes int) (memory []byte, err error) {
	err = d.card.withRetry(func() (err error) { // mapping it takes device memory
		memory, err = d.ctx.AllocHost(bytes)
		return err
	})
	if err != nil {
		return nil, err
	}
	clear(memory)
	owner.add(func() error { return d.ctx.FreeHost(memory) })
	return memory, nil
}

// allocFor returns the address of zeroed device memory.
func (d *Device) allocFor(owner *resourceGroup, bytes int) (uint64, error) {
	memory, err := d.allocZeroed(bytes)
	if err != nil {
		return 0, err
	}
	owner.adopt(memory.Ticket)
	return memory.Device, nil
}
