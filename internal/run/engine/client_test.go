package engine

import (
	"context"
	"errors"
	"runtime"
	"testing"
	"time"

	"github.com/braid-gpu/braid/internal/backend/cpu"
	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
)

func openCPU(t *testing.T) *Device {
	t.Helper()
	b, err := cpu.Open()
	if err != nil {
		t.Fatal(err)
	}
	return Open(b)
}

func TestAFlowCancelledAsItEntersLetsTheDeviceClose(t *testing.T) {
	for range 20 {
		d := openCPU(t)
		f, closed := d.NewFlow(), make(chan error)
		d.mu.Lock() // which holds Submit up as it enters
		go func() {
			f.Submit(&plan.Host{Func: func(context.Context, []byte) error { return nil }}, false, nil, errs.Caller())
			closed <- d.Close()
		}()
		for f.mu.TryLock() {
			f.mu.Unlock()
			runtime.Gosched()
		}
		f.gate.stop(context.Canceled)
		d.mu.Unlock()
		select {
		case err := <-closed:
			if err != nil {
				t.Fatal(err)
			}
		case <-time.After(time.Minute):
			t.Fatal("Close hangs")
		}
	}
}

func TestEveryWaiterIsToldOfAnErrorOnce(t *testing.T) {
	d := openCPU(t)
	defer d.Close()
	s, failure, fail := d.NewStream(0), errors.New("failure"), make(chan struct{})
	s.Submit(&plan.Host{Func: func(context.Context, []byte) error { <-fail; return failure }}, false, nil, errs.Caller())
	waiting := []*waiter{s.await(true), s.await(true), s.await(false)}
	close(fail)
	for i, w := range waiting {
		if err := <-w.result; !errors.Is(err, failure) {
			t.Errorf("waiter %d gets %v", i, err)
		}
	}
	if err := s.Sync(t.Context()); err != nil {
		t.Errorf("a later Sync gets %v", err)
	}
}
