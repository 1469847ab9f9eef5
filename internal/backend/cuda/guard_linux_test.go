package cuda_test

import (
	"errors"
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/internal/backend"
	"github.com/braid-gpu/braid/internal/backend/cuda"
	"github.com/braid-gpu/braid/internal/backend/cuda/driver/standin"
	"github.com/braid-gpu/braid/internal/plan"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
)

func TestTheHostWaitsBeforeACallOnlyIfAKernelMayFault(t *testing.T) {
	r := newRig(t, standin.Config{})
	q := QueueOf(t, r.dev)
	tracks := q.(backend.Tracks)
	var ended []int // how many kernels had, at each call
	call := &plan.Foreign{Enqueue: func(uintptr, []uint64) error {
		ended = append(ended, len(r.driver.Launches()))
		return nil
	}}
	unproved := Distinct(t, gatherOp(r.x.Range(), r.x, r.x))
	OK(t, errors.Join(q.Issue(r.newChurn(), 0), q.Issue(call, 0)))
	OK(t, errors.Join(q.Issue(unproved, 0), q.Issue(call, 0)))
	OK(t, errors.Join(tracks.IssueOn(1, unproved, 0), tracks.Mark(1, 0), tracks.Follow(2, 0), tracks.IssueOn(2, call, 0)))
	OK(t, errors.Join(tracks.IssueOn(1, unproved, 0), tracks.Join(), q.Issue(call, 0)))
	OK(t, q.Wait())
	Equal(t, ended, []int{0, 2, 3, 4})
}

func TestForeignWorkIsSkippedUntilAFaultIsTaken(t *testing.T) {
	r := newRig(t, standin.Config{})
	q := QueueOf(t, r.dev)
	calls := 0
	call := &plan.Foreign{Enqueue: func(uintptr, []uint64) error {
		calls++
		return nil
	}}
	p := r.compile(plan.GraphOf(call))
	calls = 0
	launch := Distinct(t, gatherOp(r.x.Range(), r.x, r.x))
	OK(t, q.Issue(launch, 0))
	cuda.ReportFault(q, launch)
	OK(t, errors.Join(q.Issue(call, 0), p.Launch(q)))
	if _, ok := errors.AsType[*braid.Fault](q.Wait()); !ok || calls+r.driver.Calls("cuGraphLaunch") != 0 {
		t.Errorf("there is a fault: %v; after it came %d calls and %d graphs", ok, calls, r.driver.Calls("cuGraphLaunch"))
	}
	OK(t, errors.Join(q.Issue(call, 0), p.Launch(q), q.Wait()))
	if calls != 1 || r.driver.Calls("cuGraphLaunch") != 1 {
		t.Error("foreign work is still skipped once the fault is taken")
	}
}
