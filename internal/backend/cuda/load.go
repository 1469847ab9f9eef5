package cuda

// This file gets Braid's own PTX onto the GPU.

import (
	"crypto/rand"
	"sync"

	"github.com/braid-gpu/braid/internal/backend"
	"github.com/braid-gpu/braid/internal/backend/cuda/driver"
	"github.com/braid-gpu/braid/internal/compile/ptx"
)

// load returns a module's entry points by name, and the ticket that unloads it.
// Loops go on while the text is assembled, which takes nearly all the time.
func (d *Device) load(text string, entries ...string) (functions map[string]driver.Function, ticket int, err error) {
	functions = map[string]driver.Function{}
	attempt := func() error {
		assembly, err := d.ctx.Assemble(text)
		if err != nil {
			return err
		}
		ticket = d.owned.add(func() error { return d.ctx.DestroyAssembly(assembly) })
		return d.card.loops.pause(func() error {
			handle, err := d.ctx.LoadAssembly(assembly)
			for i := 0; i < len(entries) && err == nil; i++ {
				functions[entries[i]], err = d.ctx.Function(handle, entries[i])
			}
			if err != nil {
				d.owned.release(ticket)
			}
			return err
		})
	}
	err = withAssembler(func() error { return d.card.withRoom(attempt) })
	if err != nil {
		return nil, 0, err
	}
	return functions, ticket, nil
}

// CheckCompiler returns an error unless the driver can compile a kernel.
func (d *Device) CheckCompiler() error {
	// The driver answers from its cache, with no compiler, for a text that it has seen.
	_, ticket, err := d.load(ptx.ClockModule()+"// "+rand.Text()+"\n", ptx.EntryClock)
	if err == nil {
		d.releasePaused(ticket)
	}
	return err
}

// A fixedModule is handwritten kernels that one thread runs. It is loaded when first
// needed, and then lasts as long as the device.
type fixedModule struct {
	text    func() string
	entries []string

	mu        sync.Mutex
	functions map[string]driver.Function
}

// fixedModules returns a device's own modules, by each of their entry points.
func fixedModules() map[string]*fixedModule {
	byEntry := map[string]*fixedModule{}
	for _, m := range []*fixedModule{
		{text: ptx.ControlModule, entries: []string{ptx.EntryBegin, ptx.EntryEnter, ptx.EntryAgain, ptx.EntryOnce, ptx.EntryChoose, ptx.EntryIdle}},
		{text: ptx.GuardModule, entries: []string{ptx.EntryGuard}},
		{text: ptx.ClockModule, entries: []string{ptx.EntryClock}},
		{text: func() string { return ptx.StampModule(backend.StampCapacity) }, entries: []string{ptx.EntryStamp}},
	} {
		for _, entry := range m.entries {
			byEntry[entry] = m
		}
	}
	return byEntry
}

// control returns a launch of a kernel of a fixed module.
func (d *Device) control(entry string, words ...uint64) (*driver.Launch, error) {
	m := d.fixed[entry]
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.functions == nil {
		functions, _, err := d.load(m.text(), m.entries...)
		if err != nil {
			return nil, err
		}
		m.functions = functions
	}
	one := [3]uint32{1, 1, 1}
	return &driver.Launch{Function: m.functions[entry], Grid: one, Block: one, Words: words}, nil
}
