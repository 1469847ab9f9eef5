package cuda

import (
	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/internal/backend"
	gpu "github.com/braid-gpu/braid/internal/backend/cuda"
	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/run/core"
	"github.com/braid-gpu/braid/internal/run/engine"
)

// onGPU calls f if dev is an open GPU, which stays open meanwhile.
func onGPU(dev *braid.Device, feature string, f func(*engine.Device, *gpu.Device) error) error {
	e, err := (*core.Device)(dev).Engine()
	if err != nil {
		return err
	}
	return e.WithBackend(func(b backend.Device) error {
		if d, ok := b.(*gpu.Device); ok {
			return f(e, d)
		}
		return errs.NeedsGPU(feature)
	})
}

// Within calls fn at once, on a thread where the GPU's primary context is
// current. Use it to make and destroy a library's handles and memory. A panic
// comes back as a [*braid.HostPanic]. The function must not close the device.
func Within(dev *braid.Device, fn func() error) error {
	return errs.Caller().Wrap(onGPU(dev, "cuda.Within", func(_ *engine.Device, d *gpu.Device) error {
		if fn == nil {
			return errNilFunc
		}
		return d.Within(fn)
	}))
}

var errNilFunc = errs.Invalid("the function is nil")
