//go:build linux

package standin

// This file describes the GPU, and keeps each thread's current context.

import (
	"syscall"

	"github.com/braid-gpu/braid/internal/backend/cuda/driver"
)

var h100 = Attributes{
	driver.Multiprocessors:            132,
	driver.ThreadsPerMultiprocessor:   2048,
	driver.CacheBytes:                 50 << 20,
	driver.CapabilityMajor:            9,
	driver.HasCooperativeLaunch:       1,
	driver.HasHostRegistration:        1,
	driver.HasMemoryPools:             1,
	driver.RegistersPerMultiprocessor: 64 << 10,
	driver.Float64Slowdown:            2,
	driver.SharedBytesPerBlock:        227 << 10,
}

func (d *Driver) attribute(a driver.Attribute) int {
	if value, ok := d.config.Attributes[a]; ok {
		return value
	}
	return h100[a]
}

func (d *Driver) deviceAttribute(a args) Result {
	attribute := driver.Attribute(a[1])
	if attribute == driver.UsesMPS && d.config.Version < 12030 {
		return InvalidValue
	}
	return give(a[0], int32(d.attribute(attribute)))
}

func (d *Driver) version(a args) Result     { return give(a[0], int32(d.config.Version)) }
func (d *Driver) deviceCount(a args) Result { return give(a[0], int32(1)) }
func (d *Driver) totalMemory(a args) Result { return give(a[0], d.config.Memory) }

func (d *Driver) device(a args) Result {
	if a[1] != 0 {
		return InvalidDevice
	}
	return give(a[0], int32(0))
}

func (d *Driver) deviceName(a args) Result {
	copy(sliceAt[byte](a[0], a[1]), "Stand-in\x00")
	return Success
}

func (d *Driver) priorities(a args) Result {
	give(a[0], int32(0))
	return give(a[1], int32(-5))
}

const primaryContext uintptr = 1 << 30

func (d *Driver) retain(a args) Result {
	d.retained++
	return give(a[0], primaryContext)
}

func (d *Driver) release(args) Result {
	if d.retained == 0 {
		return InvalidContext
	}
	d.retained--
	return Success
}

func (d *Driver) currentContext() uintptr { return d.current[syscall.Gettid()] }

func (d *Driver) getCurrent(a args) Result { return give(a[0], d.currentContext()) }

func (d *Driver) setCurrent(a args) Result {
	d.current[syscall.Gettid()] = a[0]
	return Success
}

// SwapContext makes a context current on the caller's locked thread, as another
// library would, and returns the one that was.
func (d *Driver) SwapContext(context uintptr) uintptr {
	d.mu.Lock()
	defer d.mu.Unlock()
	previous := d.currentContext()
	d.setCurrent(args{context})
	return previous
}
