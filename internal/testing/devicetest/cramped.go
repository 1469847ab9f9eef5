package devicetest

import (
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/internal/backend/cpu"
	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
)

// Cramped returns a CPU device that has only some bytes of memory. It is closed when the test ends.
func Cramped(t *testing.T, bytes int64) *braid.Device {
	t.Helper()
	host, err := cpu.Open()
	OK(t, err)
	return deviceOn(t, cramped{Device: host, bytes: bytes})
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
