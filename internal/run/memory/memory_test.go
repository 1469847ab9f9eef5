package memory

import (
	"errors"
	"testing"

	"github.com/braid-gpu/braid/internal/backend"
	"github.com/braid-gpu/braid/internal/backend/cpu"
	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/run/client"
)

// A shortDevice refuses its first allocations.
type shortDevice struct {
	backend.Device
	refusals int
}

func (d *shortDevice) Alloc(bytes int) (plan.Memory, error) {
	if d.refusals > 0 {
		d.refusals--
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
		clients := client.NewRegistry()
		m := NewManager(&shortDevice{host, refusals}, host.Info().Memory, clients)
		b := &plan.Buffer{Bytes: 8}
		m.Adopt(b)
		err = m.Allocate(b)
		clients.Close()
		if err := errors.Join(err, host.Close()); !errors.Is(err, want) {
			t.Errorf("after %d refusals got error %v, want %v", refusals, err, want)
		}
	}
}
