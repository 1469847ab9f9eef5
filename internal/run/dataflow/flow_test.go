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

func openCPU(t *testing.T) *runner.Device {
	t.Helper()
	host, err := cpu.Open()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := host.Close(); err != nil {
			t.Error(err)
		}
	})
	return runner.NewDevice(host, new(runner.Settings), nil)
}

func TestHoldingANodesArraysAllocatesOnlyTheirList(t *testing.T) {
	f := New(openCPU(t))
	view, err := plan.NewView(0, 8, nil)
	if err != nil {
		t.Fatal(err)
	}
	f.Adopt(view.Buffer, nil)
	n := f.kernelNode(&plan.Fill{Dst: view}, 0)
	allocs := testing.AllocsPerRun(100, func() {
		n.operands = nil
		if err := f.hold(n); err != nil {
			t.Error(err)
		}
		n.release(nil)
	})
	if allocs != 1 {
		t.Errorf("holding one array allocates %v times, want 1", allocs)
	}
}

// The gate can shut between a submission's making the flow active and its looking at the gate.
func TestAFlowCancelledAsItBecomesActiveLetsTheDeviceClose(t *testing.T) {
	d := openCPU(t)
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
