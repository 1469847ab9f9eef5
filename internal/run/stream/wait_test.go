package stream

import (
	"context"
	"errors"
	"testing"

	"github.com/braid-gpu/braid/internal/backend/cpu"
	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/run/runner"
)

func TestEveryWaiterIsToldOfAnErrorOnce(t *testing.T) {
	host, err := cpu.Open()
	if err != nil {
		t.Fatal(err)
	}
	defer host.Close()
	s := New(runner.NewDevice(host, new(runner.Settings), nil), 0)
	defer s.device.Clients.Close()

	failure := errors.New("failure")
	fail := make(chan struct{})
	failWhenTold := func(context.Context, []byte) error {
		<-fail
		return failure
	}
	s.Submit(&plan.Host{Func: failWhenTold}, false, nil, errs.Caller())
	waiting := []*waiter{s.addWaiter(true), s.addWaiter(true), s.addWaiter(false)}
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
