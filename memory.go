package braid

import (
	"cmp"
	"runtime"
	"sync"

	"github.com/braid-gpu/braid/internal/backend/cpu"
	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/run/core"
	"github.com/braid-gpu/braid/internal/run/engine"
)

// MemoryStats counts a device's bytes.
type MemoryStats struct {
	Live     int64 // in arrays and temporaries
	Peak     int64 // the most that Live has been
	Reserved int64 // held by the device's pool, in use or not
}

// MemoryStats returns the current counts.
func (d *Device) MemoryStats() (stats MemoryStats, err error) {
	err = d.withEngine(func(e *engine.Device) error {
		counts, err := e.Memory().Stats()
		stats = MemoryStats(counts)
		return err
	})
	return stats, err
}

// Trim gives the pool's unused memory back to the system. Until then, the memory
// of closed arrays is kept for new ones.
func (d *Device) Trim() error {
	return d.withEngine(func(e *engine.Device) error { return e.Memory().Trim() })
}

// Pinned is a Go slice in page-locked memory, which [Upload] and [Download] move
// at the full speed of the bus. Any part of the slice will do.
type Pinned[T any] struct {
	Data  []T
	unpin func()
}

// MakePinned returns n zeroed elements that are page-locked for dev.
func MakePinned[T any](dev *Device, n int) (*Pinned[T], error) {
	site := errs.Caller()
	e, err := dev.inside().EngineUnlessForbidden("MakePinned", site)
	if err != nil {
		return nil, site.Wrap(err)
	}
	v, err := core.NewArray[T](site, []int{n}).Untyped().View()
	if err != nil {
		return nil, err
	}
	var (
		memory []byte
		unpin  func()
		pinErr error
	)
	err = cpu.WithRoom(v.Buffer.Bytes, func() {
		memory, unpin, pinErr = e.Memory().Pin(v.Buffer.Bytes)
	})
	if err := cmp.Or(err, pinErr); err != nil {
		return nil, site.Wrap(err)
	}
	p := &Pinned[T]{Data: core.Elements[T](memory), unpin: sync.OnceFunc(unpin)}
	runtime.AddCleanup(p, func(unpin func()) { unpin() }, p.unpin)
	return p, nil
}

// Close unlocks the memory. Data stays valid, as an ordinary slice.
func (p *Pinned[T]) Close() error {
	if p == nil || p.unpin == nil {
		return errs.Caller().Wrap(errs.Invalid("the Pinned is nil or did not come from MakePinned"))
	}
	p.unpin()
	return nil
}
