package suite

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync/atomic"
	"testing"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
)

// This file has goroutines share objects, mostly for the race detector to watch.

// A commons is a set of objects that several goroutines use, close and replace.
// Its ops write only temporaries, so they cannot race with each other.
type commons struct {
	dev     *braid.Device
	input   atomic.Pointer[braid.Array[int]]
	streams [3]atomic.Pointer[braid.Stream]
	event   atomic.Pointer[braid.Event]
	graph   atomic.Pointer[braid.Graph]
	exec    atomic.Pointer[braid.Exec]
}

// call makes one call at random.
func (c *commons) call(ctx context.Context, r *rand.Rand) error {
	slot := &c.streams[r.IntN(len(c.streams))]
	s, event, g, e, temp := slot.Load(), c.event.Load(), c.graph.Load(), c.exec.Load(), braid.Temp[int]()
	work := braid.Seq(addIntoOp(temp, c.input.Load()), braid.Repeat(2, bumpOp(temp, 1)), do(func() {}))
	op := []braid.Op{work, work, braid.Record(event), braid.Wait(event), {}}[r.IntN(5)]
	node := func() *braid.Node {
		nodes := append(g.Nodes(), g.Root())
		return nodes[r.IntN(len(nodes))]
	}
	calls := []func() error{
		func() error { s.Do(op, work); return nil },
		func() error { e.Launch(s); return nil },
		func() error { g.Submit(s); return nil },
		func() error { s.Do(braid.Child(g.Clone())); return nil },
		func() error { node().Then(op); return nil },
		func() error { s.Done(); event.Done(); s.CaptureInfo(); g.Edges(); return nil },
		func() error { return s.Sync(ctx) },
		func() error { return s.Sync(cancelled()) },
		func() error { return event.Sync(ctx) },
		func() error { return c.dev.Sync(ctx) },
		func() error { return second(c.dev.MemoryStats()) },
		func() error { return node().Set(op) },
		func() error { return g.RemoveEdge(node(), node()) },
		func() error { return e.Set(node(), op) },
		func() error { return e.SetEnabled(node(), r.IntN(2) == 0) },
		func() error { return e.Update(g) },
		func() error {
			if err := s.BeginCapture(g, braid.CaptureMode(r.IntN(2)), node()); err != nil {
				return err
			}
			s.Do(op, braid.Record(event))
			c.streams[0].Load().Do(braid.Wait(event))
			return errors.Join(s.AddCaptureDeps(node()), second(s.EndCapture()))
		},
		func() error { return slot.Swap(c.dev.NewStream()).Close() },
		func() error { return c.event.Swap(c.dev.NewEvent()).Close() },
		func() error { return c.graph.Swap(GraphOf(c.dev, work)).Close() },
		func() error { return c.input.Swap(braid.MakeOn[int](s)).Close() },
		func() error {
			fresh, err := g.Instantiate()
			if err != nil {
				return err
			}
			return c.exec.Swap(fresh).Close()
		},
	}
	return calls[r.IntN(len(calls))]()
}

// isExpected reports whether err is nil, or a misuse that random calls can make.
func isExpected(err error) bool {
	_, sited := errors.AsType[*braid.Error](err)
	known := errors.Is(err, braid.ErrInvalid) || errors.Is(err, braid.ErrClosed) || errors.Is(err, braid.ErrCapture) || errors.Is(err, context.Canceled)
	return err == nil || sited && known
}

// crowd has goroutines make random calls, and returns any error that is not of an expected kind.
func (c *commons) crowd(ctx context.Context, seed uint64, halfway func() error) error {
	const calls = 400
	return inParallel(6, func(i int) error {
		r := rand.New(rand.NewPCG(seed, uint64(i)))
		for n := range calls {
			err := c.call(ctx, r)
			if i == 0 && n == calls/2 {
				err = errors.Join(err, halfway())
			}
			if !isExpected(err) {
				return fmt.Errorf("seed %d: %w", seed, err)
			}
		}
		return nil
	})
}

func TestAnyGoroutineMayCallAnything(t *testing.T) {
	for _, closing := range []bool{false, true} {
		Real(t, func(t *testing.T, dev *braid.Device) {
			c := &commons{dev: dev}
			c.input.Store(Zeros[int](t, dev))
			c.event.Store(dev.NewEvent())
			c.graph.Store(braid.NewGraph(dev))
			c.exec.Store(Instantiate(t, c.graph.Load()))
			for i := range c.streams {
				c.streams[i].Store(dev.NewStream())
			}
			OK(t, c.crowd(Context(t), rand.Uint64(), func() error {
				if closing {
					return dev.Close()
				}
				return nil
			}))
			OK(t, errors.Join(c.input.Load().Close(), c.graph.Load().Close(), c.exec.Load().Close()))
			if !closing {
				Eventually(t, "all memory to be released", func() bool { return liveBytes(t, dev) == 0 })
			}
			if err := dev.Close(); !isExpected(err) {
				t.Errorf("closing the device: %v", err)
			}
		})
	}
}

func TestSetBesideLaunchesLosesNone(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		const goroutines, launches = 8, 50
		x, g := Zeros[int](t, dev), braid.NewGraph(dev)
		n, e := g.Add(bumpOp(x, 1)), Instantiate(t, g)
		OK(t, inParallel(goroutines, func(i int) (err error) {
			s, temp := dev.NewStream(), braid.Temp[int](i+1).View(braid.Span(i, i+1))
			for range launches {
				err = errors.Join(err, e.Set(n, braid.Seq(bumpOp(temp, 1), addIntoOp(x, temp))))
				e.Launch(s)
			}
			return errors.Join(err, s.Sync(Context(t)))
		}))
		Holds(t, dev, x, goroutines*launches)
	})
}

func TestAFullQueueLetsGoOfDo(t *testing.T) {
	for _, how := range []string{"cancel", "close"} {
		t.Run(how, func(t *testing.T) {
			Real(t, func(t *testing.T, dev *braid.Device) {
				s, done := dev.NewStream(), make(chan struct{})
				hold, _ := blocked()
				s.Do(hold)
				var submitted atomic.Int64
				go func() {
					defer close(done)
					for range 5000 {
						s.Do(do(func() {}))
						submitted.Add(1)
					}
				}()
				Eventually(t, "the queue to fill", func() bool { return submitted.Load() > 1000 })
				if how == "close" {
					OK(t, dev.Close())
					<-done
					Fails(t, s.Sync(Context(t)), braid.ErrClosed)
					return
				}
				Fails(t, s.Sync(cancelled()), context.Canceled)
				<-done
				OK(t, s.Sync(Context(t)))
			})
		})
	}
}

// A GPU can fail on a loop whose body is one or two kernels, the more often the busier it is.
func TestTheShortestLoopsSurviveACrowd(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		rounds := quick(100)
		OK(t, inParallel(8, func(int) error {
			s := dev.NewStream()
			x, y, got := braid.MakeOn[int](s), braid.MakeOn[int](s), []int{0}
			for range rounds {
				g := GraphOf(dev, braid.Repeat(9), braid.Repeat(7, bumpOp(x, 1)), braid.Repeat(9, braid.Copy(y, y)), slowSetOp(y, 1))
				g.Submit(s)
				if err := errors.Join(s.Sync(Context(t)), g.Close()); err != nil {
					return err
				}
			}
			s.Do(braid.Download(got, x))
			if err := s.Sync(Context(t)); err != nil || got[0] == 7*rounds {
				return err
			}
			return fmt.Errorf("%d passes ran, want %d", got[0], 7*rounds)
		}))
	})
}
