package suite

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
)

// This file covers what can happen in the middle of a capture.

func TestCapturedHostFunctionRunsAtLaunch(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		l, g, calls := newLab(t, dev), braid.NewGraph(dev), 0
		OK(t, l.capture(g, braid.Relaxed, nil, func() { l.main.Do(do(func() { calls++ })) }))
		e := Instantiate(t, g)
		for want := range 6 {
			if calls != want {
				t.Fatalf("%d calls after %d launches", calls, want)
			}
			runtime.GC()
			OK(t, Launch(t, dev, e, 1))
		}
	})
}

func TestCapturedLaunchesZeroTheirTemps(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		total, scratch := Zeros[int](t, dev), braid.Temp[int]()
		e := Instantiate(t, GraphOf(dev, braid.Seq(bumpOp(scratch, 1), addIntoOp(total, scratch))))
		s, g := dev.NewStream(), braid.NewGraph(dev)
		OK(t, s.BeginCapture(g, braid.Relaxed))
		e.Launch(s)
		e.Launch(s)
		_, err := s.EndCapture()
		OK(t, errors.Join(err, Run(t, dev, braid.Child(g))))
		Holds(t, dev, total, 2)
	})
}

func TestCaptureIgnoresOtherGoroutines(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		x, l := Zeros[int](t, dev), newLab(t, dev)
		OK(t, inParallel(2, func(role int) error {
			for range 30 {
				if role == 0 {
					closed, err := braid.Make[int](dev, 100)
					_, dropped := braid.Make[int](dev, 100)
					err = errors.Join(err, dropped, closed.Close())
					if err != nil {
						return err
					}
					runtime.GC()
					continue
				}
				g := braid.NewGraph(dev)
				err := l.capture(g, braid.Relaxed, nil, func() {
					for range 3 {
						l.main.Do(bumpOp(x, 1))
						time.Sleep(100 * time.Microsecond)
					}
				})
				if n := len(g.Nodes()); err != nil || n != 3 {
					return fmt.Errorf("captured %d nodes: %w", n, err)
				}
			}
			return nil
		}))
	})
}

func TestManyGoroutinesCaptureAndLaunch(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		counts := make([]int, 64)
		OK(t, inParallel(len(counts), func(i int) error {
			s, g := dev.NewStream(), braid.NewGraph(dev)
			x, err := braid.Make[int](dev)
			err = errors.Join(err, s.BeginCapture(g, braid.Relaxed))
			s.Do(bumpOp(x, 2), bumpOp(x, -1))
			_, ended := s.EndCapture()
			for range quick(100) {
				g.Submit(s)
				runtime.Gosched()
			}
			s.Do(braid.Download(counts[i:i+1], x))
			return errors.Join(err, ended, s.Sync(Context(t)))
		}))
		Equal(t, counts, slices.Repeat([]int{quick(100)}, 64))
	})
}

func TestWhatInvalidatesACapture(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		ctx, x := Context(t), Zeros[int](t, dev)
		refused := func(err error) { t.Helper(); Fails(t, err, braid.ErrCapture) }
		for _, c := range []struct {
			cause string
			kind  error
			spoil func(l *lab)
		}{
			{"Sync on a stream", braid.ErrCapture, func(l *lab) { refused(l.main.Sync(ctx)) }},
			{"Sync on a stream", braid.ErrCapture, func(l *lab) { refused(l.side.Sync(ctx)) }},
			{"Close on a stream", braid.ErrCapture, func(l *lab) { OK(t, l.side.Close()) }},
			{"did not begin it", braid.ErrCapture, func(l *lab) { _, err := l.side.EndCapture(); refused(err) }},
			{"Make is not allowed", braid.ErrCapture, func(*lab) { _, err := braid.Make[int](dev); refused(err) }},
			{"Device.Sync is not allowed", braid.ErrCapture, func(*lab) { refused(dev.Sync(ctx)) }},
			{"array is nil", braid.ErrInvalid, func(l *lab) { l.side.Do(bumpOp(nil, 1)) }},
			{"Sync of an event", braid.ErrCapture, func(l *lab) {
				e := dev.NewEvent()
				l.main.Do(braid.Record(e))
				refused(e.Sync(ctx))
			}},
			{"outside the capture", braid.ErrCapture, func(l *lab) { l.link(dev.NewStream(), l.main) }},
			{"another capture", braid.ErrCapture, func(l *lab) {
				other := dev.NewStream()
				OK(t, other.BeginCapture(braid.NewGraph(dev), braid.Relaxed))
				l.link(l.main, other)
				_, err := other.EndCapture()
				refused(err)
			}},
		} {
			l, g := newLab(t, dev), braid.NewGraph(dev)
			kept := g.Add(bumpOp(x, 1))
			var lost *braid.Node
			Fails(t, l.capture(g, braid.Global, nil, func() {
				l.uploadOnTwoStreams()
				lost = g.Add(bumpOp(x, 100))
				OK(t, g.AddEdge(lost, kept))
				c.spoil(l)
				if l.main.CaptureInfo().Status != braid.Invalidated {
					t.Errorf("%s: the capture is still valid", c.cause)
				}
			}), c.kind, c.cause)
			Equal(t, g.Roots(), []*braid.Node{kept})
			Fails(t, lost.Set(braid.Op{}), braid.ErrInvalid, "removed")

			OK(t, l.capture(g, braid.Global, g.Nodes(), func() { l.main.Do(bumpOp(x, 1)) }))
			OK(t, errors.Join(Run(t, dev, braid.Fill(x, 0)), Launch(t, dev, Instantiate(t, g), 1)))
			Holds(t, dev, x, 2)
		}
	})
}

func TestClosingTheOriginEndsItsCapture(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		l, g := newLab(t, dev), braid.NewGraph(dev)
		OK(t, l.main.BeginCapture(g, braid.Global))
		l.uploadOnTwoStreams()
		OK(t, errors.Join(l.main.Close(), l.side.Sync(Context(t)), dev.Sync(Context(t))))
		Equal(t, g.Nodes(), nil)
	})
}

func TestRelaxedCaptureAllowsOtherCalls(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		l, g := newLab(t, dev), braid.NewGraph(dev)
		var x *braid.Array[int]
		OK(t, l.capture(g, braid.Relaxed, nil, func() {
			x = Array(t, dev, []int{1})
			OK(t, dev.Sync(Context(t)))
			l.main.Do(braid.Wait(dev.NewEvent()), digitOp(x, 2))
		}))
		OK(t, Launch(t, dev, Instantiate(t, g), 1))
		Holds(t, dev, x, 12)
	})
}

func TestCapturedEventIsUselessOutsideItsCapture(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		l, e := newLab(t, dev), dev.NewEvent()
		OK(t, l.capture(braid.NewGraph(dev), braid.Relaxed, nil, func() { l.main.Do(braid.Record(e)) }))
		Fails(t, Run(t, dev, braid.Wait(e)), braid.ErrCapture)
		OK(t, Run(t, dev, braid.Record(e), braid.Wait(e)))
	})
}

func TestEditingACaptureByHand(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		x, aside, g, s := Zeros[int](t, dev), Zeros[int](t, dev), braid.NewGraph(dev), dev.NewStream()
		inner := Instantiate(t, GraphOf(dev, digitOp(x, 4)))
		Fails(t, s.SetCaptureDeps(), braid.ErrCapture)
		OK(t, s.BeginCapture(g, braid.Relaxed))
		s.Do(slowSetOp(x, 1))
		info := s.CaptureInfo()
		loop := info.Graph.Add(braid.Repeat(2, digitOp(x, 2)), info.Deps...)
		side := g.Add(slowSetOp(aside, 3))
		Fails(t, s.AddCaptureDeps(braid.NewGraph(dev).Root()), braid.ErrInvalid)
		OK(t, errors.Join(s.SetCaptureDeps(loop), s.AddCaptureDeps(side, side)))
		Equal(t, s.CaptureInfo().Deps, []*braid.Node{loop, side})
		s.Do(addIntoOp(x, aside))
		inner.Launch(s)
		tail, err := s.EndCapture()
		OK(t, err)
		tail.Then(digitOp(x, 5))
		OK(t, Launch(t, dev, Instantiate(t, g), 1))
		Holds(t, dev, x, 12545)
	})
}

func TestDroppedNodesNeedNoJoin(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		l, g := newLab(t, dev), braid.NewGraph(dev)
		OK(t, l.capture(g, braid.Relaxed, nil, func() {
			l.link(l.main, l.side)
			l.side.Do(braid.Upload(l.a, l.inA))
			OK(t, l.side.SetCaptureDeps())
		}))
		OK(t, Launch(t, dev, Instantiate(t, g), 1))
		Holds(t, dev, l.a, l.inA...)
	})
}

func TestAllocationInACaptureBelongsToTheGraph(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		l, g, total := newLab(t, dev), braid.NewGraph(dev), Zeros[int](t, dev)
		start := liveBytes(t, dev)
		OK(t, l.capture(g, braid.Global, nil, func() {
			a := braid.MakeOn[int](l.main)
			l.main.Do(bumpOp(a, 5))
			l.main.Do(addIntoOp(total, a))
			OK(t, a.Close())
			Fails(t, Run(t, dev, bumpOp(a, 1)), braid.ErrClosed)
		}))
		e := Instantiate(t, g)
		OK(t, errors.Join(Launch(t, dev, e, 3), e.Close()))
		Holds(t, dev, total, 15)
		if liveBytes(t, dev) > start {
			t.Error("the graph's array outlived its executable")
		}
		runtime.KeepAlive(l)
	})
}

func TestOneDoCanRunOpsAndThenJoinACapture(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		l, g, x := newLab(t, dev), braid.NewGraph(dev), Zeros[int](t, dev)
		fork, event := dev.NewEvent(), dev.NewEvent()
		OK(t, l.capture(g, braid.Relaxed, nil, func() {
			l.main.Do(braid.Record(fork))
			l.side.Do(digitOp(x, 1), braid.Record(event), braid.Wait(fork), digitOp(x, 2), braid.Record(event))
			l.main.Do(braid.Wait(event), digitOp(x, 3))
		}))
		OK(t, errors.Join(l.side.Sync(Context(t)), Launch(t, dev, Instantiate(t, g), 1)))
		Holds(t, dev, x, 123)
	})
}

func TestClosingTheGraphFailsItsCapture(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		l, g := newLab(t, dev), braid.NewGraph(dev)
		Fails(t, l.capture(g, braid.Global, nil, func() {
			OK(t, g.Close())
			l.uploadOnTwoStreams()
		}), braid.ErrClosed, "the graph")
		OK(t, errors.Join(l.main.Sync(Context(t)), l.side.Sync(Context(t)), dev.Sync(Context(t))))
	})
}
