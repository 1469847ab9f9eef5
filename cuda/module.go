package cuda

import (
	"github.com/braid-gpu/braid"
	gpu "github.com/braid-gpu/braid/internal/backend/cuda"
	"github.com/braid-gpu/braid/internal/backend/cuda/nvrtc"
	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/run/engine"
	"github.com/braid-gpu/braid/internal/run/memory"
)

// A Module is kernels that are loaded on one device.
type Module struct {
	_      [0]func() // so that == on values does not become part of the API
	device *braid.Device
	image  *gpu.Image

	// life is a view of no elements. Ops hold it as they do arrays, and the image is unloaded where an array would be freed.
	life *plan.View
}

// A CompileError holds the Log of CUDA C++ that did not compile. It matches [braid.ErrInvalid].
type CompileError = errs.CompileError

// Load loads PTX text, a cubin or a fatbin. It needs a driver for CUDA 12.4. If
// the PTX is wrong, the error holds a [*braid.DriverError] with the assembler's log.
func Load(dev *braid.Device, image []byte) (*Module, error) {
	return load(dev, "cuda.Load", errs.Caller(), func() ([]byte, error) { return image, checkImage(image) })
}

// Compile compiles CUDA C++ for the device and loads it. The options are NVRTC's,
// such as "-DN=4". Declare kernels extern "C" to keep their names.
//
// It needs an NVRTC library of the driver's major version or an earlier one, and
// returns a [*braid.UnsupportedError] without it.
func Compile(dev *braid.Device, source string, options ...string) (*Module, error) {
	return load(dev, "cuda.Compile", errs.Caller(), func() ([]byte, error) {
		info := dev.Info()
		target := nvrtc.Target{DriverMajor: info.Driver.Major, Architecture: 10*info.Capability.Major + info.Capability.Minor}
		return nvrtc.Compile(target, source, options)
	})
}

// load calls obtain for an image if dev is an open GPU, and loads that.
func load(dev *braid.Device, feature string, site errs.Site, obtain func() ([]byte, error)) (*Module, error) {
	m := &Module{device: dev, life: &plan.View{Buffer: &plan.Buffer{Made: site}, Elem: 1, Rank: 1}}
	err := onGPU(dev, feature, func(e *engine.Device, d *gpu.Device) error {
		image, err := obtain()
		if err != nil {
			return err
		}
		m.image, err = d.LoadImage(image)
		if err != nil {
			return err
		}
		e.Memory().Lend(m.life.Buffer, plan.Memory{}, m.image.Unload)
		return nil
	})
	if err != nil {
		return nil, site.Wrap(err)
	}
	return m, nil
}

var errNilModule = errs.Invalid("the module is nil or did not come from Load or Compile")

// Kernel finds a kernel by the name that it has in the module.
func (m *Module) Kernel(name string) (*Kernel, error) {
	site := errs.Caller()
	if m == nil || m.image == nil {
		return nil, site.Wrap(errNilModule)
	}
	k := &Kernel{name: name, module: m.life}
	err := onGPU(m.device, "Module.Kernel", func(*engine.Device, *gpu.Device) (err error) {
		isOpen := memory.Of(m.life.Buffer).WhileHeld(func() { k.entry, err = m.image.Entry(name) })
		if !isOpen {
			return errs.Closed("the module")
		}
		return err
	})
	if err != nil {
		return nil, site.Wrap(err)
	}
	return k, nil
}

// Close unloads the module once the work already submitted has ended. Later
// launches of its kernels fail.
func (m *Module) Close() error {
	if m == nil || m.image == nil {
		return errs.Caller().Wrap(errNilModule)
	}
	memory.Of(m.life.Buffer).Close()
	return nil
}
