package engine

import (
	"errors"
	"testing"

	"github.com/braid-gpu/braid/internal/backend"
	"github.com/braid-gpu/braid/internal/backend/cpu"
	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
)

// A short device refuses its first allocations.
type short struct {
	backend.Device
	refusals int
}

func (d *short) Alloc(bytes int) (plan.Memory, error) {
	if d.refusals--; d.refusals >= 0 {
		return plan.Memory{}, errs.ErrOutOfMemory
	}
	return d.Device.Alloc(bytes)
}

// Other goroutines' allocations can hide what a collection releases, so the count of live bytes need not fall.
func TestAllocationIsTriedAgainAfterACollection(t *testing.T) {
	for refusals, want := range []error{nil, nil, errs.ErrOutOfMemory} {
		host, err := cpu.Open()
		if err != nil {
			t.Fatal(err)
		}
		d, b := Open(&short{host, refusals}), &plan.Buffer{Bytes: 8}
		d.Adopt(b)
		if err := errors.Join(d.Allocate(b), d.Close()); !errors.Is(err, want) {
			t.Errorf("after %d refusals got error %v, want %v", refusals, err, want)
		}
	}
}
