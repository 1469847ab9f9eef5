package waiting

import (
	"context"
	"runtime"
	"testing"
	"time"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/flow"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
)

func TestAFlowFollowsEarlierWorkOnItsArrays(t *testing.T) {
	everywhere(t, func(t *testing.T, dev *braid.Device) {
		for name, submit := range map[string]func(...braid.Op) (wait func(context.Context) error){
			"stream": func(ops ...braid.Op) func(context.Context) error {
				s := dev.NewStream()
				s.Do(ops...)
				return s.Sync
			},
			"graph": func(ops ...braid.Op) func(context.Context) error {
				s, g := dev.NewStream(), braid.NewGraph(dev)
				g.Add(ops[0]).Then(ops[1])
				g.Submit(s)
				return s.Sync
			},
			"flow": func(ops ...braid.Op) func(context.Context) error {
				f := flow.New(dev)
				f.Do(ops...)
				return f.Finish
			},
		} {
			t.Run(name, func(t *testing.T) {
				x := Zeros[int](t, dev, 3)
				wait := submit(slowSet(t, dev, x, 0, 9), braid.Upload(x, []int{1, 2, 3}))
				got, err := inNewFlow(Context(t), dev, x)
				OK(t, err)
				Equal(t, got, []int{1, 2, 3})
				OK(t, wait(Context(t)))
			})
		}
	})
}

func TestAFlowWritesAfterAStreamHasRead(t *testing.T) {
	everywhere(t, func(t *testing.T, dev *braid.Device) {
		x, before := Array(t, dev, []int{1, 2}), make([]int, 2)
		s, f := dev.NewStream(), flow.New(dev)
		s.Do(slowSet(t, dev, Zeros[int](t, dev, 1), 0, 9), braid.Download(before, x))
		f.Do(braid.Fill(x, 7))
		OK(t, f.Finish(Context(t)))
		OK(t, s.Sync(Context(t)))
		Equal(t, before, []int{1, 2})
		Holds(t, dev, x, 7, 7)
	})
}

func TestAFlowFailsWithTheWorkThatItNeeds(t *testing.T) {
	everywhere(t, func(t *testing.T, dev *braid.Device) {
		for _, alreadyFailed := range []bool{false, true} {
			x, s := Zeros[int](t, dev, 2), dev.NewStream()
			s.Do(slowSet(t, dev, Zeros[int](t, dev, 1), 1, 9), braid.Fill(x, 7))
			if alreadyFailed {
				Eventually(t, "the stream to end", s.Done)
			}
			_, err := inNewFlow(Context(t), dev, x)
			wantFault(t, err)

			// Once the error is known, the array is the user's to judge.
			wantFault(t, s.Sync(Context(t)))
			_, err = inNewFlow(Context(t), dev, x)
			OK(t, err)
		}
	})
}

func TestAFlowDoesNotFollowALoopThatItDoesNotRace(t *testing.T) {
	OnAndOff(t, func(t *testing.T) {
		Real(t, func(t *testing.T, dev *braid.Device) {
			x, flag, more := Zeros[int](t, dev, 4), Zeros[int64](t, dev), Zeros[bool](t, dev)
			s, f := dev.NewStream(), flow.New(dev)
			s.Do(braid.DoWhile(more, addOp(braid.Span(0, 2), x, 0), isLoweredOp(flag, more)))
			f.Do(addOp(braid.Span(2, 4), x, 5))
			f.Do(raiseOp(flag))
			OK(t, f.Finish(Context(t)))
			OK(t, s.Sync(Context(t)))
			Holds(t, dev, x, 0, 0, 5, 5)
		})
	})
}

func TestAHostFunctionCanRunAFlowOnArraysOfLaterWork(t *testing.T) {
	everywhere(t, func(t *testing.T, dev *braid.Device) {
		x, e := Zeros[int](t, dev, 1), dev.NewEvent()
		s, other, outer := dev.NewStream(), dev.NewStream(), flow.New(dev)
		submitted := make(chan struct{})
		host := braid.Host(func(context.Context) error {
			<-submitted
			f := flow.New(dev)
			f.Do(braid.Fill(x, 100))
			return f.Finish(Context(t))
		})
		s.Do(host, addOp(x.Range(), x, 1), braid.Record(e))
		other.Do(braid.Wait(e), addOp(x.Range(), x, 10), braid.Record(e))
		outer.Do(braid.Wait(e), addOp(x.Range(), x, 1000))
		close(submitted)
		OK(t, outer.Finish(Context(t)))
		Holds(t, dev, x, 1111)
	})
}

func TestAFlowOutlastsAHostFunctionThatWaitsForIt(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		x, s := Zeros[int](t, dev, 1), dev.NewStream()
		host, _, open := blocked()
		s.Do(slowSet(t, dev, x, 0, 9), host, braid.Fill(x, 7))
		got, err := inNewFlow(Context(t), dev, x)
		OK(t, err)
		Equal(t, got, []int{9})
		open()
		OK(t, s.Sync(Context(t)))
	})
}

func TestNewWorkFollowsACancelledKernel(t *testing.T) {
	type runner func(context.Context, *braid.Device, braid.Op) error
	inFlow := func(ctx context.Context, dev *braid.Device, op braid.Op) error {
		f := flow.New(dev)
		f.Do(op)
		return f.Finish(ctx)
	}
	inStream := func(ctx context.Context, dev *braid.Device, op braid.Op) error {
		s := dev.NewStream()
		s.Do(op)
		return s.Sync(ctx)
	}
	besideHost := func(ctx context.Context, dev *braid.Device, op braid.Op) error {
		s, g := dev.NewStream(), GraphOf(dev, op)
		g.Add(braid.Host(func(ctx context.Context) error { <-ctx.Done(); time.Sleep(20 * time.Millisecond); return nil }))
		g.Submit(s)
		return s.Sync(ctx)
	}
	everywhere(t, func(t *testing.T, dev *braid.Device) {
		for _, pair := range [][2]runner{{inFlow, inFlow}, {inFlow, inStream}, {inStream, inFlow}, {besideHost, inStream}} {
			x := Zeros[int](t, dev, 1)
			slow := slowSet(t, dev, x, 0, 111)
			if err := pair[0](timeout(t, 5*time.Millisecond), dev, slow); err != nil {
				Fails(t, err, context.DeadlineExceeded)
			}
			OK(t, pair[1](Context(t), dev, braid.Fill(x, 7)))
			OK(t, dev.Sync(Context(t)))
			Holds(t, dev, x, 7)
		}
	})
}

func TestAFaultNamesThePassOfALoopThatTheHostDrives(t *testing.T) {
	everywhere(t, func(t *testing.T, dev *braid.Device) {
		x, at := Zeros[int](t, dev, 11), Zeros[int](t, dev)
		look := braid.Host(func(context.Context) error { return nil })
		fault := wantFault(t, Run(t, dev, braid.Repeat(3, braid.Repeat(8, look, pokeNextOp(x, at)))))
		if fault.Pass != 4 {
			t.Errorf("the fault is in pass %d, want 4", fault.Pass)
		}
	})
}

func TestAFlowFailsIfTheWorkThatItNeedsIsCancelled(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		x, s, f := Zeros[int](t, dev, 1), dev.NewStream(), flow.New(dev)
		yes := Array(t, dev, []bool{true})
		s.Do(braid.While(yes, braid.Fill(Zeros[int](t, dev), 1)))
		s.Do(braid.Fill(x, 7))
		f.Do(braid.Download(make([]int, 1), x))
		Fails(t, s.Sync(timeout(t, time.Millisecond)), context.DeadlineExceeded)
		s.Do(braid.Fill(yes, false))
		Fails(t, f.Finish(Context(t)), context.DeadlineExceeded)
	})
}

func TestAFlowFollowsWorkThatWasQueuedBehindAFailure(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		x, s, synced := Zeros[int](t, dev, 1), dev.NewStream(), make(chan error)
		host, running, open := blocked()
		slow := slowSet(t, dev, x, 0, 9)
		s.Do(host, faulting(t, dev))
		<-running
		go func() { synced <- s.Sync(Context(t)) }()
		time.Sleep(20 * time.Millisecond)
		s.Do(slow) // which runs if that Sync came first, and is skipped otherwise
		open()
		wantFault(t, <-synced)

		got, err := inNewFlow(Context(t), dev, x)
		OK(t, err)
		OK(t, s.Sync(Context(t)))
		Holds(t, dev, x, got...)
	})
}

func TestValueDoesNotHideLaterWorkFromOtherFlows(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		x, f, g := Zeros[int](t, dev, 1), flow.New(dev), flow.New(dev)
		for i := range 3000 {
			OK(t, valueOf(f, x)(t.Context()))
			f.Do(braid.Upload(x, []int{i}))
			got, err := flow.Value(t.Context(), g, x)
			OK(t, err)
			Equal(t, []int{got}, []int{i})
		}
	})
}

func TestAFailureSpoilsAnArrayOnlyUntilItIsOverwrittenOrReported(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		x := Zeros[int](t, dev, 1)
		fail(t, flow.New(dev), pokeOp(x, 1))
		runtime.GC()
		wantFault(t, dev.Sync(Context(t)))
		_, err := inNewFlow(Context(t), dev, x)
		OK(t, err)

		s, f := dev.NewStream(), flow.New(dev)
		s.Do(pokeOp(x, 1))
		Eventually(t, "the stream to end", s.Done)
		f.Do(braid.Fill(x, 7), addOp(x.Range(), x, 1))
		OK(t, f.Finish(Context(t)))
		Holds(t, dev, x, 8)
		wantFault(t, s.Sync(Context(t)))
	})
}
