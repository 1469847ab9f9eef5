package suite

import (
	"context"
	"errors"
	"runtime"
	"testing"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
)

func TestGraphKeepsItsInputAlive(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		out := Zeros[int](t, dev, 1)
		e := Instantiate(t, GraphOf(dev, scaleOp(out.Range(), out, Array(t, dev, []int{21}), 2)))
		for range 5 {
			runtime.GC()
			Array(t, dev, []int{-1})
		}
		OK(t, Launch(t, dev, e, 1))
		Holds(t, dev, out, 42)

		in, made := braid.MakeOn[int](dev.NewStream(), 1), Here()
		e = Instantiate(t, GraphOf(dev, scaleOp(out.Range(), out, in, 2)))
		OK(t, in.Close())
		Fails(t, Launch(t, dev, e, 1), braid.ErrClosed, "argument src", made)
	})
}

func TestClosingTakesEffectAfterSubmittedWork(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		a, result := Array(t, dev, []int{4}), []int{0}
		first, second, event := dev.NewStream(), dev.NewStream(), dev.NewEvent()
		hold, open := blocked()
		first.Do(hold, bumpOp(a, 1), braid.Record(event))
		second.Do(braid.Wait(event), braid.Download(result, a))
		OK(t, errors.Join(a.Close(), event.Close(), first.Close()))
		if live := liveBytes(t, dev); live != 8 {
			t.Errorf("%d bytes are live while work waits to use 8", live)
		}
		open()
		OK(t, second.Sync(Context(t)))
		Equal(t, result, []int{5})
		Eventually(t, "the array to be freed", func() bool { return liveBytes(t, dev) == 0 })
	})
}

func TestClosingWaitsForLaunches(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		x, result, s := Zeros[int](t, dev), []int{0}, dev.NewStream()
		g := GraphOf(dev, slowSetOp(x, 7), braid.Download(result, x))
		e := Instantiate(t, g)
		g.Submit(s)
		OK(t, g.Close())
		Equal(t, result, []int{7})
		result[0] = 0
		e.Launch(s)
		OK(t, e.Close())
		Equal(t, result, []int{7})
	})
}

func TestGraphTemporariesAreReleased(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		out, rounds := Zeros[int](t, dev, 1), 100
		if !IsGPU(dev) {
			rounds = 5 // each clears 256 MiB
		}
		start := liveBytes(t, dev)
		for range rounds {
			temp := braid.Temp[int](8 << 20)
			e := Instantiate(t, GraphOf(dev, pokeOp(temp, 0), scaleOp(out.Range(), out, temp, 9)))
			OK(t, errors.Join(Launch(t, dev, e, 3), e.Close()))
			if live := liveBytes(t, dev); live != start {
				t.Fatalf("%d bytes are live, want %d", live, start)
			}
		}
		Holds(t, dev, out, 9)
	})
}

func TestTheCollectorReleasesWhatNobodyCloses(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		func() {
			var e *braid.Exec
			a, temp := Zeros[int](t, dev, 1000), braid.Temp[int](1000)
			e = Instantiate(t, GraphOf(dev, braid.Fill(temp, 1), braid.Copy(a, temp), do(func() { runtime.KeepAlive(e) })))
			OK(t, Launch(t, dev, e, 1))
		}()
		Eventually(t, "memory to be released", func() bool { runtime.GC(); return liveBytes(t, dev) == 0 })
	})
}

func TestDeviceCloseEndsALoop(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		loop, running := endless(t, dev)
		s, follower, event := dev.NewStream(), dev.NewStream(), dev.NewEvent()
		a, e := Zeros[int](t, dev), Instantiate(t, GraphOf(dev, loop))
		e.Launch(s)
		s.Do(braid.Record(event))
		follower.Do(braid.Wait(event))
		waits := []func(context.Context) error{s.Sync, follower.Sync, event.Sync, dev.Sync}
		results := make(chan error)
		for _, wait := range waits {
			go func() { results <- wait(Context(t)) }()
		}
		running()
		OK(t, dev.Close())
		for range waits {
			Fails(t, <-results, braid.ErrClosed)
		}
		OK(t, errors.Join(dev.Close(), a.Close(), e.Close(), s.Close()))
		_, err := braid.Make[int](dev)
		Fails(t, err, braid.ErrClosed)
		Fails(t, Run(t, dev, loop), braid.ErrClosed)
	})
}

func TestIdleDeviceHasNoGoroutines(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		g := braid.NewGraph(dev)
		for range 8 {
			g.Add(sumIndicesOp(braid.Span(0, 1e6), 1, Zeros[int](t, dev))).Then(do(func() {}))
		}
		OK(t, Launch(t, dev, Instantiate(t, g), 3))
		GoroutinesEnd(t)
	})
}
