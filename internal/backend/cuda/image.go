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
	attempt := func() error { return m.load(image) }
	err := withAssembler(func() error { return d.card.pausedWithRetry(attempt) })
	if err != nil {
		return nil, d.explainLoadError(err)
	}
	m.ticket = d.resources.add(func() error { return d.ctx.UnloadModule(m.handle) })
	slices.Sort(m.names)
	return m, nil
}

// load sets the image's handle and names. Loops must be paused.
func (m *Image) load(image []byte) (err error) {
	ctx := m.device.ctx
	m.handle, err = ctx.LoadModule(string(image))
	if err != nil {
		return err
	}
	m.names, err = ctx.FunctionNames(m.handle)
	if err != nil {
		return errors.Join(err, ctx.UnloadModule(m.handle))
	}
	return nil
}

// explainLoadError turns the driver's reason for refusing an image into one of Braid's kinds of error.
func (d *Device) explainLoadError(err error) error {
	switch driver.Code(err) {
	case driver.ErrInvalidImage, driver.ErrInvalidPTX, driver.ErrInvalidSource:
		return fmt.Errorf("%w: the driver refuses the module: %w", errs.ErrInvalid, err)
	case driver.ErrNoBinaryForGPU:
		gpu := fmt.Sprintf("%s, which is sm_%d%d", d.info.Name, d.info.Capability.Major, d.info.Capability.Minor)
		return &errs.UnsupportedError{Feature: "the module", Needs: "a GPU that it was compiled for", Found: gpu}
	case driver.ErrPTXVersion:
		return &errs.UnsupportedError{Feature: "the module", Needs: "a driver as new as its PTX version", Found: d.version.String()}
	}
	return err
}

// Unload needs all work that uses the image to have ended.
func (m *Image) Unload() { m.device.releaseLater(m.ticket) }

// Entry finds a kernel.
func (m *Image) Entry(name string) (entry Entry, err error) {
	if !slices.Contains(m.names, name) {
		const shown = 10
		list := strings.Join(m.names[:min(len(m.names), shown)], ", ")
		return Entry{}, errs.Invalid(`the module has no kernel %q among its %d [%s]; C++ changes names that are not extern "C"`, name, len(m.names), list)
	}
	err = m.device.card.pausedWithRetry(func() (err error) { // the driver may have put off loading it until now
		entry, err = m.inspect(name)
		return err
	})
	return entry, err
}

// inspect asks the driver about a kernel of the image, and lets it have as much shared memory as it can.
func (m *Image) inspect(name string) (Entry, error) {
	ctx := m.device.ctx
	function, err := ctx.Function(m.handle, name)
	if err != nil {
		return Entry{}, err
	}
	sizes, sizesErr := ctx.ParamSizes(function)
	threads, threadsErr := ctx.MaxThreads(function)
	sharedBytes, sharedErr := ctx.AllowShared(function)
	entry := Entry{Function: function, ParamSizes: sizes, MaxThreads: threads, MaxSharedBytes: sharedBytes}
	return entry, errors.Join(sizesErr, threadsErr, sharedErr)
}
