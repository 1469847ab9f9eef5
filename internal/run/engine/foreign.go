package engine

import (
	"github.com/braid-gpu/braid/internal/backend"
	"github.com/braid-gpu/braid/internal/plan"
)

// Reach calls f with the back end unless the device is closed, and holds off Close meanwhile.
func (d *Device) Reach(f func(backend.Device) error) error {
	return d.use(func() error { return f(d.backend) })
}

// Lend gives a buffer memory that the device did not allocate, and does not count.
// Once the buffer is closed and no work holds it, release is called unless the device is closed.
func (d *Device) Lend(b *plan.Buffer, memory plan.Memory, release func()) {
	d.Adopt(b)
	a := allocationOf(b)
	a.bytes, a.memory, a.giveBack = 0, memory, release
	a.ready.Store(true)
}

// Holding calls f unless an adopted buffer is closed, and keeps its memory alive meanwhile.
func Holding(b *plan.Buffer, f func()) bool {
	a := allocationOf(b)
	if !a.hold() {
		return false
	}
	defer a.drop()
	f()
	return true
}
