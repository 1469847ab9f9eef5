// Package core holds the insides of devices, arrays, ranges and ops, which
// packages braid, flow and abi share. Package braid defines its types from
// these, so they convert freely and none of these methods leak.
package core

import (
	"fmt"
	"sync"

	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/run/engine"
)

// Device is the inside of braid.Device.
type Device struct {
	engine *engine.Device

	mu   sync.Mutex
	bans map[*func(error)]bool
}

// NewDevice wraps an engine.
func NewDevice(e *engine.Device) *Device { return &Device{engine: e, bans: map[*func(error)]bool{}} }

// Engine returns an error if d is nil or was not opened.
func (d *Device) Engine() (*engine.Device, error) {
	if d == nil || d.engine == nil {
		return nil, errs.Invalid("the device is nil or did not come from Open")
	}
	return d.engine, nil
}

// Ban makes Unbanned fail, and tell violated, until lift is called.
func (d *Device) Ban(violated func(error)) (lift func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.bans[&violated] = true
	return func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		delete(d.bans, &violated)
	}
}

// Unbanned is Engine for the calls that a Global capture forbids.
func (d *Device) Unbanned(call string, site errs.Site) (*engine.Device, error) {
	e, err := d.Engine()
	if err != nil {
		return nil, err
	}
	var offended []func(error)
	d.mu.Lock()
	for violated := range d.bans {
		offended = append(offended, *violated)
	}
	d.mu.Unlock()
	for _, violated := range offended {
		err = site.Wrap(fmt.Errorf("%w: %s is not allowed during a Global capture", errs.ErrCapture, call))
		violated(err)
	}
	return e, err
}
