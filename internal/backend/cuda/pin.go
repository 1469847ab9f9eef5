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

// A pin is page-locked Go memory. It is read-locked while the device may be accessing it. Holding its pages
// keeps them alive, and Go does not move heap memory.
type pin struct {
	sync.RWMutex
	pages []byte
}

// A pinSet has the pins of one device.
type pinSet struct {
	mu   sync.Mutex
	pins []*pin
}

// Pin implements [backend.Device].
func (d *Device) Pin(bytes int) ([]byte, func(), error) {
	if !d.features.HostRegistration {
		return plan.HostBytes(bytes), func() {}, nil
	}
	p := &pin{pages: wholePages(bytes)}
	if err := d.card.withRetry(func() error { return d.ctx.Register(p.pages) }); err != nil {
		return nil, nil, err
	}
	d.pins.mu.Lock()
	defer d.pins.mu.Unlock()
	d.pins.pins = append(d.pins.pins, p)
	ticket := d.resources.add(func() error {
		d.pins.remove(p)
		p.Lock()
		defer p.Unlock()
		return d.ctx.Unregister(p.pages)
	})
	unpin := func() { d.releasePaused(ticket) }
	return p.pages[:bytes:bytes], unpin, nil
}

// wholePages returns at least so many bytes that share no page with anything else, since no page can be registered twice.
func wholePages(bytes int) []byte {
	page := os.Getpagesize()
	size := roundUp(max(bytes, 1), page)
	memory := plan.HostBytes(size + page)
	toNextPage := -driver.Address(memory) % uint64(page)
	return memory[toNextPage:][:size]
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
		offset := driver.Address(slice) - driver.Address(p.pages) // it wraps if the slice comes first
		if offset < uint64(len(p.pages)) {
			p.RLock()
			return p
		}
	}
	return nil
}
