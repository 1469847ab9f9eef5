package cuda

// This file loads modules that Braid did not compile.

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/braid-gpu/braid/internal/backend/cuda/driver"
	"github.com/braid-gpu/braid/internal/errs"
)

// An Image is a loaded PTX text, cubin or fatbin.
type Image struct {
	device *Device
	handle driver.Module
	ticket int
	names  []string // of its kernels, sorted
}

// An Entry is a kernel of an image, and what its launches must obey.
type Entry struct {
	Function       driver.Function
	ParamSizes     []int
	MaxThreads     int
	MaxSharedBytes int
}

// LoadImage takes an image that is not cut short, as the driver is not told its length.
func (d *Device) LoadImage(image []byte) (*Image, error) {
	if err := d.version.Require("loading a module", driver.InspectVersion); err != nil {
		return nil, err
	}
	m := &Image{device: d}
	attempt := func() (err error) {
		if m.handle, err = d.ctx.LoadModule(string(image)); err != nil {
			return err
		}
		if m.names, err = d.ctx.FunctionNames(m.handle); err != nil {
			return errors.Join(err, d.ctx.UnloadModule(m.handle))
		}
		return nil
	}
	err := withAssembler(func() error { return d.card.pausedWithRoom(attempt) })
	switch driver.Code(err) {
	case driver.ErrInvalidImage, driver.ErrInvalidPTX, driver.ErrInvalidSource:
		return nil, fmt.Errorf("%w: the driver refuses the module: %w", errs.ErrInvalid, err)
	case driver.ErrNoBinaryForGPU:
		gpu := fmt.Sprintf("%s, which is sm_%d%d", d.info.Name, d.info.Capability.Major, d.info.Capability.Minor)
		return nil, &errs.UnsupportedError{Feature: "the module", Needs: "a GPU that it was compiled for", Found: gpu}
	case driver.ErrPTXVersion:
		return nil, &errs.UnsupportedError{Feature: "the module", Needs: "a driver as new as its PTX version", Found: d.version.String()}
	}
	if err != nil {
		return nil, err
	}
	m.ticket = d.owned.add(func() error { return d.ctx.UnloadModule(m.handle) })
	slices.Sort(m.names)
	return m, nil
}

// Unload needs all work that uses the image to have ended.
func (m *Image) Unload() { m.device.bury(m.ticket) }

// Entry finds a kernel.
func (m *Image) Entry(name string) (e Entry, err error) {
	if !slices.Contains(m.names, name) {
		const shown = 10
		list := strings.Join(m.names[:min(len(m.names), shown)], ", ")
		return e, errs.Invalid(`the module has no kernel %q among its %d [%s]; C++ changes names that are not extern "C"`, name, len(m.names), list)
	}
	ctx := m.device.ctx
	err = m.device.card.pausedWithRoom(func() (err error) { // the driver may have put off loading it until now
		if e.Function, err = ctx.Function(m.handle, name); err != nil {
			return err
		}
		var failures [3]error
		e.ParamSizes, failures[0] = ctx.ParamSizes(e.Function)
		e.MaxThreads, failures[1] = ctx.MaxThreads(e.Function)
		e.MaxSharedBytes, failures[2] = ctx.AllowShared(e.Function)
		return errors.Join(failures[:]...)
	})
	return e, err
}
