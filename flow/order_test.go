package flow_test

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/flow"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
)

func value(t *testing.T, f *flow.Flow, a *braid.Array[int], want int) {
	t.Helper()
	got, err := flow.Value(Context(t), f, a)
	OK(t, err)
	if got != want {
		t.Errorf("the value is %d, want %d", got, want)
	}
}

// meeting returns a host function that ends only once n calls of it have begun.
func meeting(n int32) func(context.Context, []int) error {
	var arrived atomic.Int32
	all := newLatch()
	return func(ctx context.Context, _ []int) error {
		if arrived.Add(1) == n {
			all.open()
		}
		return all.wait(ctx)
	}
}

func TestReadersAndDisjointWritersOverlap(t *testing.T) {
	Ordering(t, func(t *testing.T, dev *braid.Device) {
		ops := func(a *braid.Array[int]) []braid.Op {
			meet := meeting(5)
			return []braid.Op{
				braid.Fill(a, 1),
				braid.Update(tile(a, 0, 2, 0, 2), meet), braid.Update(tile(a, 0, 2, 2, 4), meet), braid.Update(tile(a, 2, 4, 0, 1), meet),
				braid.Read(tile(a, 2, 4, 1, 3), meet), braid.Read(tile(a, 2, 4, 2, 4), meet),
			}
		}
		f, shared := flow.New(dev), Zeros[int](t, dev, 4, 4)
		for _, a := range []*braid.Array[int]{shared, flow.Make[int](f, 4, 4), flow.Bind(f, make([]int, 16), 4, 4)} {
			for _, op := range ops(a) {
				f.Do(op)
			}
		}
		OK(t, f.Finish(Context(t)))
		OK(t, Run(t, dev, braid.Seq(ops(shared)...), braid.Repeat(1, ops(shared)...)))
	})
}

func TestSlowWorkHoldsUpOnlyWhatNeedsIt(t *testing.T) {
	Ordering(t, func(t *testing.T, dev *braid.Device) {
		f, slow, yes := flow.New(dev), newLatch(), Array(t, dev, []bool{true})
		defer f.Close()
		held, free, spinning := flow.Make[int](f), flow.Make[int](f), flow.Make[int](f)
		scratch := braid.Temp[int]()
		f.Do(bumpOp(scratch), braid.Copy(free, scratch), braid.Update(held, slow.hold), bumpOp(held))
		f.Do(braid.While(yes, bumpOp(spinning)))
		for range 1000 {
			f.Do(bumpOp(free))
		}
		value(t, f, free, 1001)
		slow.open()
		value(t, f, held, 1)
	})
}

func TestDeviceGoesOnWhileReadHasItsCopy(t *testing.T) {
	Ordering(t, func(t *testing.T, dev *braid.Device) {
		for _, own := range []bool{false, true} {
			f, slow, x := flow.New(dev), newLatch(), Zeros[int](t, dev)
			if own {
				x = flow.Make[int](f)
			}
			var seen []int
			// The kernel after the Read faults, and that is what ends the Read.
			f.Do(bumpOp(x), braid.Read(x, slow.hold), pokeOp(x, 5), braid.Read(x, into(&seen)))
			isFault(t, f.Finish(Context(t)))
			Equal(t, seen, nil)
		}
	})
}

func TestHostFunctionsKeepTheOrderOfTheirData(t *testing.T) {
	Ordering(t, func(t *testing.T, dev *braid.Device) {
		f := flow.New(dev)
		x, y := flow.Make[int](f, 1), flow.Make[int](f, 1)
		var seen []int
		slowly := func(ctx context.Context, v []int) error { time.Sleep(time.Millisecond); return into(&seen)(ctx, v) }
		for range 3 {
			f.Do(bumpOp(x), braid.Read(x, slowly), bumpOp(x), doubleOp(y.Range(), y, x), braid.Read(y, into(&seen)), braid.Fill(y, 0), addOp(x.Range(), x, y))
		}
		OK(t, f.Finish(Context(t)))
		Equal(t, seen, []int{1, 4, 3, 8, 5, 12})

		f, late, failure := flow.New(dev), []int{7}, errors.New("disk full")
		x = flow.Make[int](f, 1)
		f.Do(braid.Read(x, func(context.Context, []int) error { time.Sleep(5 * time.Millisecond); return failure }), bumpOp(x), braid.Download(late, x))
		Fails(t, f.Finish(Context(t)), failure)
		Equal(t, late, []int{7})
	})
}

func TestChildKeepsItsOwnEdges(t *testing.T) {
	Ordering(t, func(t *testing.T, dev *braid.Device) {
		f, g, meet := flow.New(dev), braid.NewGraph(dev), meeting(2)
		x := flow.Bind(f, []int{1})
		host := braid.Host(func(ctx context.Context) error { return meet(ctx, nil) })
		g.WhenAll(g.Add(host), g.Add(host)).Then(bumpOp(x))
		f.Do(bumpOp(x), braid.Child(g), bumpOp(x))
		value(t, f, x, 4)
		OK(t, f.Finish(Context(t)))
	})
}

func TestFenceJoinsStreams(t *testing.T) {
	Ordering(t, func(t *testing.T, dev *braid.Device) {
		f, s, slow, back := flow.New(dev), dev.NewStream(), newLatch(), dev.NewEvent()
		x := Array(t, dev, []int{1})
		start := f.Fence()
		f.Do(braid.Update(x, slow.hold), bumpOp(x))
		stop := f.Fence()
		s.Do(braid.Wait(stop), doubleOp(x.Range(), x, x), braid.Record(back))
		f.Do(braid.Wait(back), bumpOp(x))

		OK(t, start.Sync(Context(t)))
		const pause = 5 * time.Millisecond
		time.Sleep(pause)
		if stop.Done() {
			t.Error("the fence did not wait")
		}
		slow.open()
		elapsed, err := braid.Elapsed(Context(t), start, stop)
		OK(t, errors.Join(err, f.Finish(Context(t))))
		if elapsed < pause*9/10 {
			t.Errorf("%v elapsed around a pause of %v", elapsed, pause)
		}
		Holds(t, dev, x, 5)
		Fails(t, f.Fence().Sync(Context(t)), braid.ErrClosed)
	})
}

func TestErrorsCrossFences(t *testing.T) {
	Ordering(t, func(t *testing.T, dev *braid.Device) {
		f, x := flow.New(dev), Zeros[int](t, dev)
		f.Do(pokeOp(x, 1))
		isFault(t, Run(t, dev, braid.Wait(f.Fence())))
		isFault(t, f.Fence().Sync(Context(t)))
		_, err := flow.Value(Context(t), f, x)
		isFault(t, err)
		isFault(t, dev.Sync(Context(t)))
		isFault(t, f.Finish(Context(t)))
		OK(t, dev.Sync(Context(t)))

		f, s, e := flow.New(dev), dev.NewStream(), dev.NewEvent()
		s.Do(pokeOp(x, 1), braid.Record(e))
		f.Do(braid.Wait(e))
		isFault(t, f.Finish(Context(t)))
	})
}

func TestFirstFaultIsReported(t *testing.T) {
	Ordering(t, func(t *testing.T, dev *braid.Device) {
		f := flow.New(dev)
		a := flow.Make[int](f, 20)
		for i := range 20 {
			f.Do(bumpOp(cell(a, i)))
		}
		f.Do(pokeOp(cell(a, 13), 1).Named("first"))
		for i := range 20 {
			f.Do(addOp(braid.Span(0, 2), cell(a, i), cell(a, 13)))
		}
		if err, _ := errors.AsType[*braid.Error](f.Finish(Context(t))); err == nil || err.Op != "first" {
			t.Errorf("got error %v", err)
		}
	})
}

func TestGetStopsWaitingWithItsContext(t *testing.T) {
	Ordering(t, func(t *testing.T, dev *braid.Device) {
		f, slow := flow.New(dev), newLatch()
		a := flow.Bind(f, []int{1, 2})
		f.Do(braid.Update(a, slow.hold), addOp(a.Range(), a, a))
		ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		_, err := flow.Get(ctx, f, a)
		Fails(t, err, context.DeadlineExceeded)
		_, err = flow.Value(Context(t), f, a)
		Fails(t, err, braid.ErrInvalid, "one element")

		slow.open()
		got, err := flow.Get(Context(t), f, a)
		OK(t, errors.Join(err, f.Finish(Context(t))))
		Equal(t, got, []int{2, 4})
		_, err = flow.Get(Context(t), f, Zeros[int](t, dev))
		Fails(t, err, braid.ErrClosed, "flow")
		_, err = flow.Get(Context(t), f, a)
		Fails(t, err, braid.ErrClosed, "the flow has been finished")
	})
}

func TestFullFlowBlocksUntilItEnds(t *testing.T) {
	expired, cancel := context.WithCancel(t.Context())
	cancel()
	for name, end := range map[string]func(*flow.Flow, *braid.Device) error{
		"Close":        func(f *flow.Flow, _ *braid.Device) error { return f.Close() },
		"Device.Close": func(_ *flow.Flow, dev *braid.Device) error { return dev.Close() },
		"Finish": func(f *flow.Flow, _ *braid.Device) error {
			if err := f.Finish(expired); !errors.Is(err, context.Canceled) {
				return errors.Join(err, errors.New("want context.Canceled"))
			}
			return nil
		},
	} {
		t.Run(name, func(t *testing.T) {
			Ordering(t, func(t *testing.T, dev *braid.Device) {
				const tasks = 20_000
				var (
					submitted atomic.Int64
					submitter sync.WaitGroup
				)
				f, slice := flow.New(dev), []int{0}
				x := flow.Bind(f, slice)
				f.Do(braid.While(Array(t, dev, []bool{true}), bumpOp(x)))
				submitter.Go(func() {
					for submitted.Load() < tasks {
						f.Do(bumpOp(x))
						submitted.Add(1)
					}
				})
				Eventually(t, "the flow to fill", func() bool { return submitted.Load() > 4000 })
				time.Sleep(20 * time.Millisecond)
				if submitted.Load() == tasks {
					t.Error("Do never blocked")
				}
				OK(t, end(f, dev))
				submitter.Wait()
				Fails(t, f.Finish(Context(t)), braid.ErrClosed)
				Equal(t, slice, []int{0})
			})
		})
	}
}

func TestManyGoroutinesShareAFlow(t *testing.T) {
	Ordering(t, func(t *testing.T, dev *braid.Device) {
		const goroutines, rounds = 8, 50
		f, counts := flow.New(dev), make([]int, goroutines+1)
		a := flow.Bind(f, counts)
		var all sync.WaitGroup
		for i := range goroutines {
			all.Go(func() {
				for round := range rounds {
					f.Do(bumpOp(cell(a, i)), bumpOp(cell(a, goroutines)), braid.Update(cell(a, i), increment))
					if got, err := flow.Value(t.Context(), f, cell(a, i)); got != 2*round+2 || err != nil {
						t.Errorf("round %d gives %d, %v", round, got, err)
					}
				}
			})
		}
		all.Wait()
		OK(t, f.Finish(Context(t)))
		Equal(t, counts, append(Sequence(goroutines, func(int) int { return 2 * rounds }), goroutines*rounds))
	})
}

// A long chain that is all waiting when it starts is launched as compiled graphs.
func TestLongChainOfDifferentKernels(t *testing.T) {
	Ordering(t, func(t *testing.T, dev *braid.Device) {
		const n, steps = 300, 1200
		for _, faulty := range []bool{false, true} {
			f, start := flow.New(dev), newLatch()
			got, want := make([]int, n), make([]int, n)
			a, first := flow.Bind(f, got, 1, n), func(a *braid.Array[int], n int) *braid.Array[int] { return tile(a, 0, 1, 0, n) }
			f.Do(braid.Fill(a, 0), braid.Host(start.wait))
			for step := range steps {
				width := 2 + step*7%(n-1)
				switch rest := tile(a, 0, 1, 1, width); {
				case faulty && step == 1000:
					f.Do(pokeOp(a, n).Named("late"))
				case step%5 == 0:
					f.Do(sumOp(rest.Range(), rest, first(a, 1)))
					want[0] = 0
					for _, v := range want[1:width] {
						want[0] += v
					}
				default:
					f.Do(spreadOp(a, width, step))
					spread(want, width, step)
				}
			}
			start.open()
			err := f.Finish(Context(t))
			if named, _ := errors.AsType[*braid.Error](err); !faulty {
				OK(t, err)
				Equal(t, got, want)
			} else if named == nil || named.Op != "late" {
				t.Errorf("got error %v", err)
			}
		}
	})
}

//braid:kernel
func spread(a []int, width, by int) {
	for i := range a[:width] {
		a[i] += a[0]*3 + by
	}
}
