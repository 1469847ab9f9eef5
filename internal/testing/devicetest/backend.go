package devicetest

// This file is for tests that drive a back end themselves.

import (
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/internal/backend"
	"github.com/braid-gpu/braid/internal/compile/passes"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/run/core"
	"github.com/braid-gpu/braid/internal/target"
)

// BackendOf returns the back end of an open device.
func BackendOf(t testing.TB, dev *braid.Device) (b backend.Device) {
	t.Helper()
	e, err := (*core.Device)(dev).Engine()
	OK(t, err)
	OK(t, e.WithBackend(func(reached backend.Device) error {
		b = reached
		return nil
	}))
	return b
}

// TargetOf returns what a device's optimiser plans for. A test may change it before it uses the device.
func TargetOf(t testing.TB, dev *braid.Device) *target.Target {
	t.Helper()
	e, err := (*core.Device)(dev).Engine()
	OK(t, err)
	return e.Target()
}

// BlockingOf returns the part of that by which it blocks loops in time.
func BlockingOf(t testing.TB, dev *braid.Device) *target.Blocking {
	t.Helper()
	return &TargetOf(t, dev).Blocking
}

// Unblocked keeps a device that has not been used from blocking loops in time, so that they get the other rewrites. It returns the device.
func Unblocked(t testing.TB, dev *braid.Device) *braid.Device {
	t.Helper()
	*BlockingOf(t, dev) = target.Blocking{}
	return dev
}

// MayBlock reports whether a device blocks the loops that allow it.
func MayBlock(t testing.TB, dev *braid.Device) bool {
	t.Helper()
	return BlockingOf(t, dev).MaxSweeps > 0
}

// QueueOf returns a new queue of a device's back end, which the engine knows nothing of.
func QueueOf(t testing.TB, dev *braid.Device) backend.Queue {
	t.Helper()
	q, err := BackendOf(t, dev).NewQueue(0)
	OK(t, err)
	q.SetGate(backend.NewGate())
	return q
}

// Distinct returns the launch of a kernel's op, as if the kernel had never been seen before.
func Distinct(t testing.TB, op braid.Op) *plan.Launch {
	t.Helper()
	task, err := core.Op(op).Task()
	OK(t, err)
	launch := *task.(*plan.Launch)
	launch.Code = plan.NewCode(passes.Specialise(launch.Code.IR, "", false), launch.Code.Native)
	return &launch
}
