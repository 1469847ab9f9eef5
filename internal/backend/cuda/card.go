package cuda

// This file holds what the devices that are open on one GPU have in common.

import (
	"errors"
	"sync"

	"github.com/braid-gpu/braid/internal/backend/cuda/driver"
	"github.com/braid-gpu/braid/internal/errs"
)

// A card is one physical GPU. A process may open it as several devices.
type card struct {
	loops pauser
	wraps wrapSet

	mu      sync.RWMutex // read-locked while a device is reached through the map, which keeps it open
	devices map[*Device]bool
}

var cards sync.Map // *card by ordinal

func cardOf(ordinal int) *card {
	fresh := &card{loops: pauser{looping: map[*queue]bool{}}, devices: map[*Device]bool{}}
	c, _ := cards.LoadOrStore(ordinal, fresh)
	return c.(*card)
}

func (c *card) add(d *Device) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.devices[d] = true
}

func (c *card) remove(d *Device) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.devices, d)
}

// allocated reports whether one of the card's devices made an allocation.
func (c *card) allocated(a driver.Allocation) bool {
	c.mu.RLock()
	defer c.mu.RUnlock()
	for d := range c.devices {
		if d.allocator.owns(a) {
			return true
		}
	}
	return false
}

// reclaim gives the driver all the memory that any device keeps for later.
func (c *card) reclaim() (err error) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	for d := range c.devices {
		err = errors.Join(err, d.Trim())
	}
	return err
}

// withRetry makes a call, and if memory is short reclaims some and calls once more.
// Nearly any call can need memory: a launch does for its kernel's local variables,
// and so do loading code and instantiating a graph.
//
// Reclaiming pauses loops, so the caller must be neither running one nor pausing them.
func (c *card) withRetry(call func() error) error {
	err := call()
	if !errors.Is(err, errs.ErrOutOfMemory) {
		return err
	}
	if reclaimErr := c.reclaim(); reclaimErr != nil {
		return errors.Join(err, reclaimErr)
	}
	return call()
}

// pausedWithRetry is withRetry for a call that needs loops to be paused.
func (c *card) pausedWithRetry(call func() error) error {
	return c.withRetry(func() error { return c.loops.pause(call) })
}
