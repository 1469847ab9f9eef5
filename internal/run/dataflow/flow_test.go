package dataflow

import (
	"context"
	"testing"
	"time"

	"github.com/braid-gpu/braid/internal/backend/cpu"
	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/run/runner"
)

// The gate can shut between a submission's making the flow active and its looking at the gate.
func TestAFlowCancelledAsItBecomesActiveLetsTheDeviceClose(t *testing.T) {
	host, err := cpu.Open()
	if err != nil {
		t.Fatal(err)
	}
	defer host.Close()
	d := runner.NewDevice(host, new(runner.Settings), nil)
	f := New(d)
	f.mu.Lock()
	f.activate(0)
	f.mu.Unlock()
	f.gate.Stop(context.Canceled)
	f.Submit(&plan.Host{Func: func(context.Context, []byte) error { return nil }}, false, nil, errs.Caller())

	closed := make(chan error)
	go func() {
		d.Clients.Close()
		closed <- d.Clients.Gates().ErrorsForClose()
	}()
	select {
	case err := <-closed:
		if err != nil {
			t.Fatal(err)
		}
	case <-time.After(time.Minute):
		t.Fatal("Close hangs")
	}
}
