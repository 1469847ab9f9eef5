package engine

import (
	"errors"
	"fmt"
	"os"

	"github.com/braid-gpu/braid/internal/backend"
	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/inspect/trace"
	"github.com/braid-gpu/braid/internal/plan"
)

// OpenTraced is Open, and traces the device if BRAID_TRACE names a file.
func OpenTraced(b backend.Device) (*Device, error) {
	path := os.Getenv("BRAID_TRACE")
	if path == "" {
		return Open(b), nil
	}
	recorder, err := trace.Open(path, b.Info())
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%w: cannot write the file in BRAID_TRACE: %w", errs.ErrInvalid, err), b.Close())
	}
	d := Open(b)
	d.recorder, d.compiler = recorder, recorder.Compiler(d.compiler)
	return d, nil
}

func (d *Device) newQueue(priority int) (backend.Queue, error) {
	q, err := d.backend.NewQueue(priority)
	if err != nil {
		return nil, err
	}
	return d.recorder.Queue(q)
}

// copy carries out a transfer on the lane's queue. The reading of a condition is not traced.
func (l *lane) copy(t *plan.Transfer, site errs.Site) error {
	if t == &l.reading {
		return l.queue.Transfer(t)
	}
	return l.device.recorder.Time(l.gate.Owner, t, site, func() error { return l.move(t) })
}
