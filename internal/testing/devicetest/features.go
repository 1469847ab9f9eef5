package devicetest

// This file lets tests adapt to a GPU or a driver that lacks something. To take a
// feature away from one that has it, set BRAID_CUDA_PRETEND.

import (
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/internal/backend/cuda"
)

// Features returns what a GPU offers. Any other device lacks nothing.
func Features(t testing.TB, dev *braid.Device) cuda.Features {
	t.Helper()
	if gpu, ok := BackendOf(t, dev).(*cuda.Device); ok {
		return gpu.Features()
	}
	return cuda.Features{Conditionals: true, Switches: true, GridBarriers: true, Pools: true, HostRegistration: true, Modules: true}
}

// NeedsConditionals skips the test on a GPU whose branches and loops the host must steer.
func NeedsConditionals(t testing.TB, dev *braid.Device) {
	t.Helper()
	if !Features(t, dev).Conditionals {
		t.Skip("needs conditional nodes")
	}
}

// NeedsGridBarriers skips the test on a GPU where only a loop of one block can be persistent.
func NeedsGridBarriers(t testing.TB, dev *braid.Device) {
	t.Helper()
	if !Features(t, dev).GridBarriers {
		t.Skip("needs cooperative kernels in loops")
	}
}

// NeedsModules skips the test on a GPU that cannot load foreign kernels.
func NeedsModules(t testing.TB, dev *braid.Device) {
	t.Helper()
	if !Features(t, dev).Modules {
		t.Skip("needs a driver that can list a module's kernels")
	}
}
