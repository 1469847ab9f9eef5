package cuda

// This file page-locks Go memory in place. Unlike memory from the driver, a
// slice of it is still valid after it is unpinned or the device is closed.

import (
	"os"
	"slices"
	"sync"

	"github.com/braid-gpu/braid/internal/backend/cuda/driver"
	"github.com/braid-gpu/braid/internal/plan"
)

// A pin is read-locked while the device may be accessing it. Holding its pages
// keeps them alive, and Go does not move heap memory.
type pin struct {
	sync.RWMutex
	pages []byte
}

type pinSet struct {
	mu   sync.Mutex
	pins []*pin
}

// Pin implements [backend.Device].
func (d *Device) Pin(bytes int) ([]byte, func(), error) {
	if !d.features.HostRegistration {
		return plan.HostBytes(bytes), func() {}, nil
	}
	// Whole pages of its own, since no page can be registered twice.
	page := os.Getpagesize()
	size := max(ceilDiv(bytes, page), 1) * page
	memory := plan.HostBytes(size + page)
	p := &pin{pages: memory[-driver.Address(memory)%uint64(page):][:size]}
	if err := d.card.withRoom(func() error { return d.ctx.Register(p.pages) }); err != nil {
		return nil, nil, err
	}
	d.pins.mu.Lock()
	defer d.pins.mu.Unlock()
	d.pins.pins = append(d.pins.pins, p)
	ticket := d.owned.add(func() error {
		d.pins.remove(p)
		p.Lock()
		defer p.Unlock()
		return d.ctx.Unregister(p.pages)
	})
	return p.pages[:bytes:bytes], func() { d.releasePaused(ticket) }, nil
}

func (s *pinSet) remove(p *pin) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pins = slices.DeleteFunc(s.pins, func(other *pin) bool { return other == p })
}

// acquire returns the pin that holds slice, read-locked, or nil.
func (s *pinSet) acquire(slice []byte) *pin {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, p := range s.pins {
		if driver.Address(slice)-driver.Address(p.pages) < uint64(len(p.pages)) {
			p.RLock()
			return p
		}
	}
	return nil
}
