// Package devicetest runs a test on every device present.
package devicetest

import (
	"errors"
	"os"
	"sync"
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/internal/run/core"
	"github.com/braid-gpu/braid/internal/run/engine"
)

// Interpreter names a device that runs kernels' IR, after the proofs and passes
// that a GPU would get. It checks the compiler on machines without a GPU.
const Interpreter = "interp"

// Each runs test as a subtest on the CPU, the interpreter and the GPU. It skips
// the GPU only if the machine has none. If BRAID_DEVICE is set, it runs on that
// device alone, which must then exist.
func Each(t *testing.T, test func(*testing.T, *braid.Device)) {
	t.Helper()
	each(t, []string{"cpu", Interpreter, "cuda"}, test)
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
	only := os.Getenv("BRAID_DEVICE")
	if only != "" {
		names = []string{only}
	}
	for _, name := range names {
		t.Run(name, func(t *testing.T) {
			dev, err := open(name)
			if only == "" && errors.Is(err, braid.ErrNoGPU) {
				t.Skip(err)
			}
			if err != nil {
				t.Fatal(err)
			}
			t.Cleanup(func() {
				if err := dev.Close(); err != nil {
					t.Errorf("closing the device: %v", err)
				}
			})
			test(t, dev)
		})
	}
}

// anchors holds one device of each name open, since making a GPU's context is slow.
var anchors sync.Map

func open(name string) (*braid.Device, error) {
	switch name {
	case Interpreter:
		return openInterpreter()
	case Laggard:
		return openLaggard()
	}
	if _, held := anchors.Load(name); !held {
		anchor, err := braid.Open(name)
		if err != nil {
			return nil, err
		}
		anchors.Store(name, anchor)
	}
	return braid.Open(name)
}

func deviceOf(e *engine.Device) (_ *braid.Device, err error) {
	if e.Settings, err = engine.DefaultSettings(); err != nil {
		return nil, errors.Join(err, e.Close())
	}
	return (*braid.Device)(core.NewDevice(e)), nil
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

// IsGPU reports whether dev is one.
func IsGPU(dev *braid.Device) bool { return dev.Info().Driver != braid.Version{} }
