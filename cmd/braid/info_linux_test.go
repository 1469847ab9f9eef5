package main

import (
	"strings"
	"testing"

	"github.com/braid-gpu/braid/internal/backend/cuda/driver"
	"github.com/braid-gpu/braid/internal/backend/cuda/driver/standin"
)

func TestInfoSaysWhatAGPULacks(t *testing.T) {
	t.Setenv("BRAID_DEVICE", "")
	for name, c := range map[string]struct {
		config standin.Config
		want   []string
	}{
		"nothing": {standin.Config{}, []string{
			"cuda:0: Stand-in", "80.0 GiB", "capability 9.0", "driver CUDA 13.0", "usable yes", "loops on the device",
			"Switch and else one node", "loops of any size", "from a pool", "page-locked", "watchdog no", "cuda.Load yes", "opens cuda:0",
		}},
		"12.0": {standin.Config{Version: 12000}, []string{"usable yes", "steered by the host", "of one block"}},
		"12.3": {standin.Config{Version: 12030}, []string{"an If for each case", "cuda.Compile no: needs a driver for CUDA 12.4"}},
		"a virtual GPU": {
			standin.Config{Attributes: standin.Attributes{driver.HasMemoryPools: 0, driver.HasHostRegistration: 0}},
			[]string{"allocation plain", "MakePinned ordinary memory"},
		},
		"a display":   {standin.Config{Attributes: standin.Attributes{driver.HasWatchdog: 1}}, []string{"watchdog yes", "until the process ends"}},
		"a compiler":  {standin.Config{NoCompiler: true}, []string{"usable no: needs the NVIDIA driver's PTX compiler, libnvidia-ptxjitcompiler.so.1"}},
		"an old chip": {standin.Config{Attributes: standin.Attributes{driver.CapabilityMajor: 6}}, []string{"usable no: needs compute capability 7.0"}},
	} {
		t.Run(name, func(t *testing.T) {
			standin.Install(t, c.config)
			var out strings.Builder
			if err := run([]string{"info"}, &out); err != nil {
				t.Fatal(err)
			}
			mentions(t, words(&out), c.want...)
		})
	}
}
