// Package devicetest runs a test on every device present, and has the helpers that such tests share.
//
// Beside the CPU and a GPU there are two devices that only tests have. The [Interpreter] checks
// the code that a GPU would get, and the [Laggard] the order in which it would be told to run that.
package devicetest

import (
	"errors"
	"os"
	"sync"
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/internal/backend"
	"github.com/braid-gpu/braid/internal/run/core"
	"github.com/braid-gpu/braid/internal/run/engine"
	"github.com/braid-gpu/braid/internal/target"
)

// Each runs test as a subtest on the CPU, the [Interpreter] and the GPU. It skips
// the GPU only if the machine has none. If BRAID_DEVICE is set, it runs on that
// device alone, which must then exist.
func Each(t *testing.T, test func(*testing.T, *braid.Device)) {
	t.Helper()
	each(t, []string{"cpu", Interpreter, "cuda"}, test)
}

// EachUnblocked is Each with devices that are [Unblocked].
func EachUnblocked(t *testing.T, test func(*testing.T, *braid.Device)) {
	t.Helper()
	Each(t, func(t *testing.T, dev *braid.Device) { test(t, Unblocked(t, dev)) })
}

// EachThatBlocks is Each without the devices that never block a loop in time.
func EachThatBlocks(t *testing.T, test func(*testing.T, *braid.Device)) {
	t.Helper()
	each(t, []string{Interpreter, "cuda"}, test)
}

// Real is Each without the interpreter, for tests that are large or not about kernels.
func Real(t *testing.T, test func(*testing.T, *braid.Device)) {
	t.Helper()
	each(t, []string{"cpu", "cuda"}, test)
}

// Ordering is Real with the [Laggard] too, for tests of what runs before what.
func Ordering(t *testing.T, test func(*testing.T, *braid.Device)) {
	t.Helper()
	each(t, []string{"cpu", Laggard, "cuda"}, test)
}

// All is Each with the [Laggard] too.
func All(t *testing.T, test func(*testing.T, *braid.Device)) {
	t.Helper()
	each(t, []string{"cpu", Interpreter, Laggard, "cuda"}, test)
}

// GPU runs test on the GPU alone. It skips if the machine has none, or if BRAID_DEVICE names another device.
func GPU(t *testing.T, test func(*testing.T, *braid.Device)) {
	t.Helper()
	each(t, []string{"cuda"}, func(t *testing.T, dev *braid.Device) {
		if !IsGPU(dev) {
			t.Skip("needs a GPU")
		}
		test(t, dev)
	})
}

func each(t *testing.T, names []string, test func(*testing.T, *braid.Device)) {
	t.Helper()
	if only := os.Getenv("BRAID_DEVICE"); only != "" {
		names = []string{only}
	}
	for _, name := range names {
		t.Run(name, func(t *testing.T) { test(t, open(t, name)) })
	}
}

// open returns a device that is closed when the test ends.
// It skips the test if the machine has no GPU, unless BRAID_DEVICE asks for one.
func open(t *testing.T, name string) *braid.Device {
	t.Helper()
	switch name {
	case Interpreter:
		return Limited(t, func(*target.Target) {})
	case Laggard:
		return openLaggard(t)
	}
	dev, err := openReal(name)
	if errors.Is(err, braid.ErrNoGPU) && os.Getenv("BRAID_DEVICE") == "" {
		t.Skip(err)
	}
	OK(t, err)
	closeAtEnd(t, dev)
	return dev
}

// keptOpen holds one device of each name open, since making a GPU's context is slow.
var keptOpen sync.Map

func openReal(name string) (*braid.Device, error) {
	if _, ok := keptOpen.Load(name); !ok {
		kept, err := braid.Open(name)
		if err != nil {
			return nil, err
		}
		keptOpen.Store(name, kept)
	}
	return braid.Open(name)
}

// deviceOn returns a device that runs on a back end, and is closed when the test ends.
func deviceOn(t *testing.T, b backend.Device) *braid.Device {
	t.Helper()
	return deviceOf(t, engine.Open(b))
}

// deviceOf is deviceOn for an engine that is open already.
func deviceOf(t *testing.T, e *engine.Device) *braid.Device {
	t.Helper()
	settings, err := engine.DefaultSettings()
	e.Settings = settings
	dev := (*braid.Device)(core.NewDevice(e))
	closeAtEnd(t, dev)
	OK(t, err)
	return dev
}

func closeAtEnd(t *testing.T, dev *braid.Device) {
	t.Cleanup(func() {
		if err := dev.Close(); err != nil {
			t.Errorf("closing the device: %v", err)
		}
	})
}

// Optimising reports whether devices are opened with the optimiser on.
func Optimising() bool {
	s, _ := engine.DefaultSettings() // opening a device reports the error
	return s.Optimises
}

// OnAndOff runs test with the optimiser on and with it off, unless BRAID_OPT says which.
func OnAndOff(t *testing.T, test func(*testing.T)) {
	t.Helper()
	if os.Getenv("BRAID_OPT") != "" {
		test(t)
		return
	}
	for _, setting := range []string{"1", "0"} {
		t.Run("BRAID_OPT="+setting, func(t *testing.T) {
			t.Setenv("BRAID_OPT", setting)
			test(t)
		})
	}
}

// RunsIR reports whether dev runs kernels from their IR, so that the optimiser has all its passes.
func RunsIR(dev *braid.Device) bool { return IsGPU(dev) || dev.Info().Name == Interpreter }

// IsGPU reports whether dev is a real GPU.
func IsGPU(dev *braid.Device) bool { return dev.Info().Driver != braid.Version{} }
