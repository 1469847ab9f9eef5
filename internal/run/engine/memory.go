package engine

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"weak"

	"golang.org/x/sys/cpu"

	"github.com/braid-gpu/braid/internal/backend"
	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
)

// An allocation is the storage of one buffer. It gets its memory when first
// needed, and gives it up once it is closed and no work holds it.
type allocation struct {
	device *Device
	bytes  int
	owner  owner
	mu     sync.Mutex // held while allocating
	ready  atomic.Bool
	memory plan.Memory

	giveBack func() // in place of freeing, if the memory is lent

	collectable bool                      // it belongs to one buffer, and is closed when that is unreachable
	buffer      weak.Pointer[plan.Buffer] // that one

	// Every submission writes what follows, while another core reads the above for each launch.
	_     cpu.CacheLinePad
	state atomic.Int64 // twice the number of holders, plus 1 if closed
	users users
}

// An owner stands for a stream or flow, such as the one flow that may use an allocation.
// It is a number so that it keeps nothing alive.
type owner uint64

const anyone owner = 0

func (a *allocation) Memory() plan.Memory { return a.memory }

func allocationOf(b *plan.Buffer) *allocation {
	if owned, ok := b.Storage.(*ownedStorage); ok {
		return owned.allocation
	}
	return b.Storage.(*allocation)
}

// Adopt gives a buffer storage on the device, to be allocated when first needed.
func (d *Device) Adopt(b *plan.Buffer) {
	a := &allocation{device: d, bytes: b.Bytes}
	b.Storage = a
	a.watchBuffer(b)
}

// Allocate gives an adopted buffer its memory now.
func (d *Device) Allocate(b *plan.Buffer) error {
	defer runtime.KeepAlive(b)
	return d.use(allocationOf(b).allocate)
}

// Release closes an adopted buffer.
func Release(b *plan.Buffer) { allocationOf(b).close() }

func (a *allocation) allocate() error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.ready.Load() {
		return nil
	}
	d := a.device
	d.collectIfDue()
	memory, err := d.backend.Alloc(a.bytes)
	for more := int64(a.bytes) <= d.Info.Memory; more && errors.Is(err, errs.ErrOutOfMemory); {
		more = d.reclaim()
		memory, err = d.backend.Alloc(a.bytes)
	}
	if err != nil {
		return fmt.Errorf("allocating %d bytes: %w", a.bytes, err)
	}
	d.account(int64(a.bytes))
	if a.collectable {
		d.collector.add(a)
	}
	a.memory = memory
	a.ready.Store(true)
	return nil
}

func (d *Device) account(bytes int64) (live int64) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.live += bytes
	d.peak = max(d.peak, d.live)
	return d.live
}

func (a *allocation) close() {
	if a.state.Or(1) == 0 {
		a.free()
	}
}

func (a *allocation) closed() bool { return a.state.Load()&1 != 0 }

// Released reports whether an adopted buffer has been closed.
func Released(b *plan.Buffer) bool { return allocationOf(b).closed() }

// hold reports false if the allocation is closed.
func (a *allocation) hold() bool {
	for {
		state := a.state.Load()
		if state&1 != 0 || a.state.CompareAndSwap(state, state+2) {
			return state&1 == 0
		}
	}
}

func (a *allocation) drop() {
	if a.state.Add(-2) == 1 {
		a.free()
	}
}

func (a *allocation) free() {
	if !a.ready.Load() {
		return
	}
	_ = a.device.use(func() error { // a closed device has freed everything
		if a.giveBack != nil {
			a.giveBack()
		} else {
			a.device.backend.Free(a.memory)
		}
		return nil
	})
	a.memory = plan.Memory{}
	a.device.collector.remove(a)
	a.device.account(-int64(a.bytes))
}

// hold keeps the memory behind each operand alive, or else none of it.
func (d *Device) hold(operands []plan.Operand) error { return d.holdFor(anyone, operands) }

func (d *Device) holdFor(user owner, operands []plan.Operand) error {
	for i, op := range operands {
		var err error
		switch a := allocationOf(op.View.Buffer); {
		case a.device != d:
			err = errs.Invalid("%v is on another device", op.Use)
		case a.owner != anyone && a.owner != user && !a.closed():
			err = errs.Invalid("%v belongs to a flow, and only that flow can use it; share arrays from braid.Make", op.Use)
		case !a.hold():
			err = errs.Closed(op.String())
		default:
			continue
		}
		drop(operands[:i])
		return op.Site.Wrap(err)
	}
	return nil
}

// withoutTemps removes the operands that are temporaries, which have no allocation to hold.
func withoutTemps(operands []plan.Operand) []plan.Operand {
	return slices.DeleteFunc(operands, func(op plan.Operand) bool { return op.View.Buffer.IsTemp() })
}

func drop(operands []plan.Operand) {
	for _, op := range operands {
		allocationOf(op.View.Buffer).drop()
	}
}

func closedBytes(operands []plan.Operand) (bytes int) {
	for _, op := range operands {
		if Released(op.View.Buffer) {
			bytes += op.View.Buffer.Bytes
		}
	}
	return bytes
}

func allocated(operands []plan.Operand) bool {
	for _, op := range operands {
		if !allocationOf(op.View.Buffer).ready.Load() {
			return false
		}
	}
	return true
}

func allocate(operands []plan.Operand) error {
	for _, op := range operands {
		if err := allocationOf(op.View.Buffer).allocate(); err != nil {
			return op.View.Buffer.Made.Wrap(err)
		}
	}
	return nil
}

// Check returns an error if t uses an array that is closed or on another device.
func (d *Device) Check(t plan.Task, site errs.Site) error {
	operands := withoutTemps(plan.AppendOperands(nil, t, site))
	err := d.hold(operands)
	if err == nil {
		drop(operands)
	}
	return err
}

// MemoryStats counts the bytes of arrays and temporaries.
func (d *Device) MemoryStats() (stats backend.MemoryStats, err error) {
	err = d.use(func() (err error) {
		stats.Reserved, err = d.backend.Reserved()
		return err
	})
	d.mu.Lock()
	defer d.mu.Unlock()
	stats.Live, stats.Peak = d.live, d.peak
	return stats, err
}

// Trim gives unused memory back to the system.
func (d *Device) Trim() error { return d.use(d.backend.Trim) }

// Pin returns memory that transfers faster until unpin is called.
func (d *Device) Pin(bytes int) (memory []byte, unpin func(), err error) {
	var undo func()
	err = d.use(func() (err error) {
		memory, undo, err = d.backend.Pin(bytes)
		return err
	})
	return memory, func() { _ = d.use(func() error { undo(); return nil }) }, err
}
