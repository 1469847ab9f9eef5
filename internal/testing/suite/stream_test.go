package suite

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
)

func TestStreamKeepsOrder(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		x, slice := Zeros[int](t, dev), []int{0}
		OK(t, Run(t, dev,
			slowSetOp(x, 1), digitOp(x, 2), braid.Op{}, braid.Download(slice, x),
			do(func() { slice[0] = slice[0]*10 + 3 }), braid.Upload(x, slice),
			braid.Update(x, func(_ context.Context, v []int) error { v[0] = v[0]*10 + 4; return nil }),
			braid.Read(x, func(_ context.Context, v []int) error { v[0] = -1; return nil }),
			braid.Seq(digitOp(x, 5), braid.Seq(), braid.Seq(digitOp(x, 6), digitOp(x, 7))),
		))
		Holds(t, dev, x, 1234567)
	})
}

func TestManyHostFunctionsRunInOrder(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		const n = 10_000
		total, last := 0, 0
		ops := Sequence(n, func(i int) braid.Op {
			return do(func() {
				if last == i {
					total, last = total+i+1, i+1
				}
			})
		})
		OK(t, errors.Join(Run(t, dev, ops...), Run(t, dev, do(func() { last = 0 })), Launch(t, dev, Instantiate(t, GraphOf(dev, ops...)), 1)))
		if total != 2*50005000 {
			t.Errorf("two runs sum to %d", total)
		}
	})
}

func TestHostFunctionsAreContained(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		s, mine := dev.NewStream(), errors.New("mine")
		run := func(f func(context.Context) error) error { s.Do(braid.Host(f)); return s.Sync(Context(t)) }

		Fails(t, run(func(context.Context) error { return mine }), mine)
		err := run(func(context.Context) error { panic(mine) })
		Fails(t, err, mine, "panicked")
		if !strings.Contains(fmt.Sprintf("%+v", err), "goroutine") {
			t.Errorf("%%+v does not add the stack: %+v", err)
		}
		err = run(func(context.Context) error { runtime.Goexit(); return nil })
		if p, ok := errors.AsType[*braid.HostPanic](err); !ok || p.Value != nil {
			t.Errorf("Goexit gives %v", err)
		}
		OK(t, run(func(ctx context.Context) error {
			a, err := braid.Make[int](dev, 1000)
			other := dev.NewStream()
			other.Do(braid.Fill(a, 1))
			return errors.Join(err, other.Sync(ctx))
		}))
		Fails(t, run(func(context.Context) error {
			ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
			defer cancel()
			return s.Sync(ctx)
		}), context.DeadlineExceeded)
		OK(t, run(func(context.Context) error { return nil }))
	})
}

func TestErrorsReachOnlyStreamsThatWait(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		s := Sequence(4, func(int) *braid.Stream { return dev.NewStream() })
		before, after, x := dev.NewEvent(), dev.NewEvent(), Zeros[int](t, dev)
		s[0].Do(slowSetOp(x, 1), braid.Record(before), faulting(t, dev), braid.Record(after))
		s[1].Do(braid.Wait(after))
		s[2].Do(sumIndicesOp(braid.Span(0, 10), 1, Zeros[int](t, dev)))
		s[3].Do(braid.Wait(before), digitOp(x, 2))
		wantFault(t, after.Sync(Context(t)))
		wantFault(t, dev.Sync(Context(t)))
		for i, stream := range s {
			if i < 2 {
				wantFault(t, stream.Sync(Context(t)))
				stream.Do(digitOp(x, 3+i))
			}
			OK(t, stream.Sync(Context(t)))
		}
		OK(t, dev.Sync(Context(t)))
		Holds(t, dev, x, 1234)

		s[0].Do(braid.Seq(braid.Fill[int](nil, 0), braid.Record(after)))
		s[1].Do(braid.Wait(after))
		Fails(t, s[1].Sync(Context(t)), braid.ErrInvalid)
	})
}

func TestCancellingAnEndlessLoop(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		for _, together := range []bool{false, true} {
			loop, running := endless(t, dev)
			x, slice, s := Array(t, dev, []int{5}), []int{1}, dev.NewStream()
			if together {
				g := braid.NewGraph(dev)
				g.Add(loop).Then(braid.Download(slice, x))
				g.Submit(s)
			} else {
				s.Do(loop, braid.Download(slice, x))
			}
			s.Do(bumpOp(x, 100))
			running()
			Fails(t, s.Sync(cancelled()), context.Canceled)

			s.Do(braid.Repeat(3, bumpOp(x, 1)))
			OK(t, s.Sync(Context(t)))
			Holds(t, dev, x, 8)
			Equal(t, slice, []int{1})
		}
	})
}

func TestCancellingDoesNotWaitForHostFunctions(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		s, event := dev.NewStream(), dev.NewEvent()
		started, told, release := make(chan struct{}), make(chan struct{}), make(chan struct{})
		s.Do(braid.Host(func(ctx context.Context) error {
			close(started)
			<-ctx.Done()
			close(told)
			<-release
			return nil
		}), braid.Record(event))
		<-started
		Fails(t, event.Sync(cancelled()), context.Canceled)
		Fails(t, dev.Sync(cancelled()), context.Canceled)
		if event.Done() {
			t.Error("giving up on an event or the device cancelled the work")
		}
		Fails(t, s.Sync(cancelled()), context.Canceled)
		<-told
		Fails(t, event.Sync(Context(t)), context.Canceled)
		close(release)
		OK(t, s.Sync(Context(t)))
	})
}

func TestWorkGoesOnBesideAnEndlessLoop(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		loop, running := endless(t, dev)
		s := dev.NewStream()
		s.Do(loop)
		running()
		// Each has a queue of its own, and is the first to need some kernel or memory.
		var ready sync.WaitGroup
		ready.Add(40)
		OK(t, inParallel(40, func(i int) error {
			other := dev.NewStream()
			total := braid.MakeOn[int](other)
			other.Do(sumIndicesOp(braid.Span(0, 1000), i, total), do(func() { ready.Done(); ready.Wait() }), braid.Repeat(2, digitOp(total, 1)))
			return errors.Join(other.Sync(Context(t)), total.Close())
		}))
		Fails(t, s.Sync(cancelled()), context.Canceled)
	})
}

func TestFullQueueBlocksDo(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		n := max(quick(20_000), 5000)
		s, x := dev.NewStream(), Zeros[int](t, dev)
		hold, open := blocked()
		s.Do(hold)
		var submitted atomic.Int64
		var submitter sync.WaitGroup
		submitter.Go(func() {
			for range n {
				s.Do(bumpOp(x, 1))
				submitted.Add(1)
			}
		})
		Eventually(t, "the queue to fill", func() bool { return submitted.Load() > 500 })
		time.Sleep(50 * time.Millisecond)
		if submitted.Load() == int64(n) {
			t.Error("a blocked stream took every op")
		}
		open()
		submitter.Wait()
		OK(t, s.Sync(Context(t)))
		Holds(t, dev, x, n)
	})
}

func TestEvents(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		first, second, x := dev.NewStream(), dev.NewStream(), Zeros[int](t, dev)
		start, stop := dev.NewEvent(), dev.NewEvent()
		OK(t, errors.Join(stop.Sync(Context(t)), Run(t, dev, braid.Wait(stop))))
		_, err := braid.Elapsed(Context(t), start, stop)
		Fails(t, err, braid.ErrInvalid, "not been recorded")

		hold, open := blocked()
		never, _ := blocked()
		began := time.Now()
		first.Do(braid.Record(start), hold, digitOp(x, 1), braid.Record(stop))
		second.Do(braid.Wait(stop), digitOp(x, 2))
		OK(t, start.Sync(Context(t)))
		if !start.Done() || stop.Done() || first.Done() || second.Done() {
			t.Error("work behind a blocked host function is done")
		}
		const pause = 20 * time.Millisecond
		time.Sleep(pause)
		open()
		elapsed, err := braid.Elapsed(Context(t), start, stop)
		OK(t, err)
		if elapsed < pause*9/10 || elapsed > time.Since(began)*11/10 {
			t.Errorf("%v elapsed around a pause of %v", elapsed, pause)
		}
		OK(t, second.Sync(Context(t)))
		Holds(t, dev, x, 12)
		if !second.Done() {
			t.Error("the stream is not done after Sync")
		}

		hold, open = blocked()
		first.Do(hold, braid.Record(stop))
		second.Do(braid.Wait(stop))
		first.Do(never, braid.Record(stop)) // too late for the wait
		open()
		OK(t, second.Sync(Context(t)))
	})
}

func TestEventsCrossDevices(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		host, err := braid.Open("cpu")
		OK(t, err)
		defer host.Close()
		x, y, slice, event := Zeros[int](t, dev), Zeros[int](t, host), []int{0}, dev.NewEvent()
		dev.NewStream().Do(slowSetOp(x, 6), braid.Download(slice, x), braid.Record(event))
		OK(t, Run(t, host, braid.Wait(event), braid.Upload(y, slice)))
		Holds(t, host, y, 6)
		Fails(t, Run(t, host, braid.Record(event)), braid.ErrInvalid, "another device")
	})
}

func TestPriorities(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		if IsGPU(dev) != (dev.MaxPriority() > 0) {
			t.Errorf("%v has priorities up to %d", dev, dev.MaxPriority())
		}
		x := Zeros[int](t, dev)
		for _, level := range []int{-5, 0, dev.MaxPriority(), 1000} {
			s := dev.NewStream(braid.Priority(level), braid.StreamOption{})
			s.Do(bumpOp(x, 1))
			OK(t, s.Sync(Context(t)))
		}
		Holds(t, dev, x, 4)
	})
}

// meeting returns n host ops that succeed only if they all run at the same time.
func meeting(n int, wrap func(func(context.Context) error) braid.Op) []braid.Op {
	var arrived atomic.Int64
	everyone := make(chan struct{})
	return Sequence(n, func(int) braid.Op {
		return wrap(func(ctx context.Context) error {
			if arrived.Add(1) == int64(n) {
				close(everyone)
			}
			select {
			case <-everyone:
			case <-ctx.Done():
			}
			return ctx.Err()
		})
	})
}

func TestIndependentWorkOverlaps(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		const n = 50
		for _, op := range meeting(n, braid.Host) {
			dev.NewStream().Do(op)
		}
		OK(t, dev.Sync(Context(t)))

		g := braid.NewGraph(dev)
		for _, op := range meeting(n, braid.Host) {
			g.Root().Then(bumpOp(Zeros[int](t, dev), 1)).Then(op)
		}
		OK(t, Launch(t, dev, Instantiate(t, g), 1))

		x := Zeros[int](t, dev)
		readers := meeting(n, func(f func(context.Context) error) braid.Op {
			return braid.Read(x, func(ctx context.Context, _ []int) error { return f(ctx) })
		})
		OK(t, Run(t, dev, braid.Seq(bumpOp(x, 1), braid.Seq(readers...))))
	})
}

func TestWaitSeesARecordInTheSameDo(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		for _, x := range []*braid.Array[int]{Zeros[int](t, dev), braid.Temp[int]()} {
			event := dev.NewEvent()
			wantFault(t, Run(t, dev, faulting(t, dev), braid.Record(event)))
			OK(t, Run(t, dev, bumpOp(x, 1), braid.Record(event), braid.Wait(event)))
		}
	})
}

func TestClosingAnEventDoesNotMakeItDone(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		s, event := dev.NewStream(), dev.NewEvent()
		hold, open := blocked()
		s.Do(hold, braid.Record(event))
		OK(t, event.Close())
		if event.Done() {
			t.Error("the event is done before its work")
		}
		open()
		OK(t, s.Sync(Context(t)))
		if !event.Done() {
			t.Error("the event is not done after its work")
		}
	})
}

func TestSeqOrdersSlicesAndEvents(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		x, y, slice, event := Zeros[int](t, dev), Zeros[int](t, dev), []int{0}, dev.NewEvent()
		GraphOf(dev, slowSetOp(x, 4), braid.Download(slice, x), braid.Upload(y, slice), braid.Record(event)).Submit(dev.NewStream())
		OK(t, event.Sync(Context(t)))
		Holds(t, dev, y, 4)
	})
}
