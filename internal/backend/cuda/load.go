package cuda

// This file gets Braid's own PTX onto the GPU.

import (
	"crypto/rand"
	"sync"

	"github.com/braid-gpu/braid/internal/backend/cuda/control"
	"github.com/braid-gpu/braid/internal/backend/cuda/driver"
)

// load returns a module's entry points by name, and the ticket that unloads it.
// Loops go on while the text is assembled, which takes nearly all the time.
func (d *Device) load(text string, entries ...string) (functions map[string]driver.Function, ticket int, err error) {
	attempt := func() error {
		assembly, err := d.ctx.Assemble(text)
		if err != nil {
			return err
		}
		ticket = d.resources.add(func() error { return d.ctx.DestroyAssembly(assembly) })
		return d.card.loops.pause(func() (err error) {
			functions, err = d.loadAssembly(assembly, entries)
			if err != nil {
				d.resources.release(ticket)
			}
			return err
		})
	}
	err = withAssembler(func() error { return d.card.withRetry(attempt) })
	if err != nil {
		return nil, 0, err
	}
	return functions, ticket, nil
}

// loadAssembly puts machine code on the GPU, and finds its entry points. Loops must be paused.
func (d *Device) loadAssembly(assembly *driver.Assembly, entries []string) (map[string]driver.Function, error) {
	handle, err := d.ctx.LoadAssembly(assembly)
	if err != nil {
		return nil, err
	}
	functions := map[string]driver.Function{}
	for _, entry := range entries {
		functions[entry], err = d.ctx.Function(handle, entry)
		if err != nil {
			return nil, err
		}
	}
	return functions, nil
}

// CheckCompiler returns an error unless the driver can compile a kernel.
func (d *Device) CheckCompiler() error {
	// The driver answers from its cache, with no compiler, for a text that it has seen.
	unseen := control.ClockModule.Text() + "// " + rand.Text() + "\n"
	_, ticket, err := d.load(unseen, control.Clock)
	if err != nil {
		return err
	}
	d.releasePaused(ticket)
	return nil
}

// A controlModule is loaded when it is first needed, and then lasts as long as the device.
type controlModule struct {
	control.Module

	mu        sync.Mutex
	functions map[string]driver.Function // nil until it is loaded
}

// newControlModules returns those of a device, by each of their entry points.
func newControlModules() map[string]*controlModule {
	byEntry := map[string]*controlModule{}
	for _, source := range control.Modules() {
		m := &controlModule{Module: source}
		for _, entry := range m.Entries {
			byEntry[entry] = m
		}
	}
	return byEntry
}

// controlLaunch returns a launch of one of the kernels of package control.
func (d *Device) controlLaunch(entry string, words ...uint64) (*driver.Launch, error) {
	m := d.controlModules[entry]
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.functions == nil {
		functions, _, err := d.load(m.Text(), m.Entries...)
		if err != nil {
			return nil, err
		}
		m.functions = functions
	}
	one := [3]uint32{1, 1, 1}
	return &driver.Launch{Function: m.functions[entry], Grid: one, Block: one, Words: words}, nil
}
