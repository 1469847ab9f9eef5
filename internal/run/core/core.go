// Package core holds the insides of devices, arrays, ranges, grids and ops, which packages braid,
// flow, cuda and abi share. Package braid defines its types from these, so they convert freely and
// none of these methods leak.
//
// Making an array, a range, a grid or an op seldom returns an error. The value carries the error
// instead, passes it on to whatever is made from it, and the work that uses it fails in its turn.
//
// Ranges, grids and ops never change, and an array changes only by being closed, so any goroutine
// may use any of them. The one lock is a device's, which guards its list of global captures; no other
// is taken while it is held. The package starts no goroutine.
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

	mu           sync.Mutex
	prohibitions map[*prohibition]bool
}

// A prohibition stands for one global capture.
type prohibition struct {
	violated func(error)
}

// NewDevice wraps an engine.
func NewDevice(e *engine.Device) *Device {
	return &Device{engine: e, prohibitions: map[*prohibition]bool{}}
}

// Engine returns an error if d is nil or was not opened.
func (d *Device) Engine() (*engine.Device, error) {
	if d == nil || d.engine == nil {
		return nil, errs.Invalid("the device is nil or did not come from Open")
	}
	return d.engine, nil
}

// Err returns an error unless the device is open.
func (d *Device) Err() error {
	e, err := d.Engine()
	if err != nil {
		return err
	}
	return e.Err()
}

// Forbid makes EngineUnlessForbidden fail, and pass its error to violated, until allow is called.
func (d *Device) Forbid(violated func(error)) (allow func()) {
	p := &prohibition{violated}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.prohibitions[p] = true
	return func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		delete(d.prohibitions, p)
	}
}

// EngineUnlessForbidden is Engine for the calls that a global capture forbids.
func (d *Device) EngineUnlessForbidden(call string, site errs.Site) (*engine.Device, error) {
	e, err := d.Engine()
	if err != nil {
		return nil, err
	}
	// The captures are told without d.mu, since they take a lock that comes before it.
	for _, p := range d.currentProhibitions() {
		err = site.Wrap(fmt.Errorf("%w: %s is not allowed during a Global capture", errs.ErrCapture, call))
		p.violated(err)
	}
	return e, err
}

func (d *Device) currentProhibitions() []*prohibition {
	d.mu.Lock()
	defer d.mu.Unlock()
	var list []*prohibition
	for p := range d.prohibitions {
		list = append(list, p)
	}
	return list
}
