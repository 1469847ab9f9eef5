package devicetest

// This file opens devices that lack something, for tests of how the optimiser does without it.

import (
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/internal/backend"
	"github.com/braid-gpu/braid/internal/backend/cpu"
	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/run/engine"
	"github.com/braid-gpu/braid/internal/target"
)

// GPUTarget returns the target of a GPU that lacks nothing, and has some multiprocessors of so many threads each.
func GPUTarget(multiprocessors, threads int) target.Target {
	properties := target.Properties{Multiprocessors: multiprocessors, ThreadsPerMultiprocessor: threads, CacheBytes: 1 << 10}
	return target.GPU(properties, target.Capabilities{
		Conditionals: true, Switches: true, PersistentLoops: true, GridBarriers: true, Folding: true, FusesIR: true,
		SubgroupWidth: plan.WarpWidth, SharedBytes: ir.MaxSharedBytes, Float64: true,
	})
}

type limitedInterpreter struct {
	interpreter
	limit func(*target.Target)
}

func (d limitedInterpreter) Target() target.Target {
	limited := d.interpreter.Target()
	d.limit(&limited)
	return limited
}

// Limited returns an interpreter whose target limit has changed, as for an older driver. It is closed when the test ends.
func Limited(t *testing.T, limit func(*target.Target)) *braid.Device {
	t.Helper()
	return openWrapped(t, func(host *cpu.Device) backend.Device { return limitedInterpreter{interpreter{host}, limit} })
}

// A cramped is the CPU back end with little memory.
type cramped struct {
	*cpu.Device
	bytes int64
}

func (d cramped) Alloc(bytes int) (plan.Memory, error) {
	live, err := d.Reserved()
	if err != nil {
		return plan.Memory{}, err
	}
	if live+int64(bytes) > d.bytes {
		return plan.Memory{}, errs.ErrOutOfMemory
	}
	return d.Device.Alloc(bytes)
}

// Cramped returns a CPU device that has only some bytes of memory. It is closed when the test ends.
func Cramped(t *testing.T, bytes int64) *braid.Device {
	t.Helper()
	return openWrapped(t, func(host *cpu.Device) backend.Device { return cramped{host, bytes} })
}

func openWrapped(t *testing.T, wrap func(*cpu.Device) backend.Device) *braid.Device {
	t.Helper()
	host, err := cpu.Open()
	OK(t, err)
	dev, err := deviceOf(engine.Open(wrap(host)))
	OK(t, err)
	t.Cleanup(func() { OK(t, dev.Close()) })
	return dev
}
