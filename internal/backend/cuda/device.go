// Package cuda runs tasks on an NVIDIA GPU.
//
// Foreign work aside, all that it launches is a kernel: copies and fills are built from IR
// like users' kernels, and small control kernels steer conditional nodes.
package cuda

import (
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/braid-gpu/braid/internal/backend"
	"github.com/braid-gpu/braid/internal/backend/cuda/driver"
	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/target"
)

// Device is a GPU.
type Device struct {
	ctx           *driver.Context
	info          backend.Info
	version       driver.Version
	leastPriority int
	gpu           gpu
	features      Features
	target        target.Target
	card          *card

	service   driver.Stream // for allocation
	allocator allocator
	zeroing   zeroing

	owned    ledger
	lasting  account // what is released only with the device
	dead     graveyard
	modules  moduleCache
	warmedUp atomic.Bool             // a graph with a branch or a loop has been compiled
	fixed    map[string]*fixedModule // by entry point
	queues   map[*queue]bool         // with their tracks; used only while loops are paused
	stagers  chan *stager
	pins     pinSet
	calls    switchboard
}

// Count returns the number of GPUs, which is at least 1 unless there is an error.
func Count() (int, error) {
	if _, err := driver.Init(); err != nil {
		return 0, err
	}
	n, err := driver.DeviceCount()
	if err == nil && n == 0 {
		err = fmt.Errorf("%w: the NVIDIA driver has no device", errs.ErrNoGPU)
	}
	return n, err
}

// Describe returns what is known of a GPU without opening it, which is all but MaxPriority.
func Describe(ordinal int) (backend.Info, error) {
	_, info, err := find(ordinal)
	return info, err
}

func find(ordinal int) (handle driver.Device, info backend.Info, err error) {
	count, err := Count()
	if err != nil {
		return 0, info, err
	}
	if ordinal >= count {
		return 0, info, fmt.Errorf("%w numbered %d: the last is cuda:%d", errs.ErrNoGPU, ordinal, count-1)
	}
	if handle, err = driver.DeviceAt(ordinal); err != nil {
		return 0, info, err
	}
	var e [5]error
	version, _ := driver.Init()
	info.ID, info.Driver = fmt.Sprint("cuda:", ordinal), backend.Version{Major: version.Major(), Minor: version.Minor()}
	info.Name, e[0] = handle.Name()
	info.Memory, e[1] = handle.Memory()
	info.Processors, e[2] = handle.Attribute(driver.Multiprocessors)
	info.Capability.Major, e[3] = handle.Attribute(driver.CapabilityMajor)
	info.Capability.Minor, e[4] = handle.Attribute(driver.CapabilityMinor)
	return handle, info, errors.Join(e[:]...)
}

// Open returns a new device for a GPU.
func Open(ordinal int) (*Device, error) {
	handle, info, err := find(ordinal)
	if err != nil {
		return nil, err
	}
	if info.Capability.Major < 7 {
		return nil, &errs.UnsupportedError{Feature: "Braid", Needs: "compute capability 7.0", Found: info.Name}
	}
	d := &Device{info: info, card: cardOf(ordinal), fixed: fixedModules(), queues: map[*queue]bool{}, stagers: newStagers()}
	d.lasting.ledger = &d.owned
	d.modules.init()
	d.version, _ = driver.Init()
	var failures [3]error
	d.features, failures[2] = featuresOf(handle, d.version)
	d.gpu.multiprocessors = info.Processors
	d.gpu.threads, failures[0] = handle.Attribute(driver.ThreadsPerMultiprocessor)
	d.gpu.cacheBytes, failures[1] = handle.Attribute(driver.CacheBytes)
	if err := errors.Join(failures[:]...); err != nil {
		return nil, err
	}
	d.gpu.oneBlockLoops = !d.features.GridBarriers
	properties := target.Properties{Multiprocessors: d.gpu.multiprocessors, ThreadsPerMultiprocessor: d.gpu.threads, CacheBytes: d.gpu.cacheBytes}
	d.target = target.GPU(properties, d.features.capabilities())
	if d.ctx, err = handle.Retain(); err != nil {
		return nil, err
	}
	d.owned.add(d.ctx.Release)
	if err := d.start(); err != nil {
		return nil, errors.Join(err, d.Close())
	}
	d.card.add(d)
	return d, nil
}

func (d *Device) start() error {
	least, greatest, err := d.ctx.Priorities()
	if err != nil {
		return err
	}
	d.leastPriority, d.info.MaxPriority = least, least-greatest
	if d.service, err = d.newStream(); err != nil {
		return err
	}
	if d.allocator, err = d.newAllocator(); err != nil {
		return err
	}
	d.owned.add(func() error { return errors.Join(d.ctx.Sync(d.service), d.allocator.close()) })
	return d.finishZeroing()
}

func (d *Device) newAllocator() (allocator, error) {
	if !d.features.Pools {
		return newPlainAllocator(d.ctx), nil
	}
	pool, err := d.ctx.NewPool()
	return &poolAllocator{ctx: d.ctx, pool: pool, service: d.service}, err
}

// Info implements [backend.Device].
func (d *Device) Info() backend.Info { return d.info }

// Target implements [backend.Device].
func (d *Device) Target() target.Target { return d.target }

// Close implements [backend.Device].
func (d *Device) Close() error {
	d.card.remove(d)
	defer d.modules.clear() // since the user may keep the closed device
	return d.card.loops.pause(d.owned.releaseAll)
}

// newStream returns one for the device's own use.
func (d *Device) newStream() (s driver.Stream, err error) {
	err = d.card.pausedWithRoom(func() (err error) {
		s, err = d.ctx.NewStream(d.leastPriority)
		return err
	})
	if err == nil {
		d.lasting.add(func() error { return d.ctx.DestroyStream(s) })
	}
	return s, err
}

// The driver objects below last as long as their owner.

func (d *Device) newEvent(owner *account, sleeps bool) (e driver.Event, err error) {
	err = d.card.withRoom(func() (err error) {
		e, err = d.ctx.NewEvent(sleeps)
		return err
	})
	if err == nil {
		owner.add(func() error { return d.ctx.DestroyEvent(e) })
	}
	return e, err
}

func (d *Device) allocHost(owner *account, bytes int) (memory []byte, err error) {
	err = d.card.withRoom(func() (err error) { // mapping it takes device memory
		memory, err = d.ctx.AllocHost(bytes)
		return err
	})
	if err == nil {
		clear(memory)
		owner.add(func() error { return d.ctx.FreeHost(memory) })
	}
	return memory, err
}

// allocFor returns zeroed device memory.
func (d *Device) allocFor(owner *account, bytes int) (address uint64, err error) {
	memory, err := d.allocZeroed(bytes)
	if err == nil {
		owner.adopt(memory.Ticket)
	}
	return memory.Device, err
}
