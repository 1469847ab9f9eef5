package views

// This file checks From and Get.

import (
	"context"
	"errors"
	"testing"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
)

func TestFromCopiesAndGetWaits(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		data := counting(6)
		a, err := braid.From(dev, data, 2, 3)
		OK(t, err)
		clear(data)
		s := dev.NewStream()
		s.Do(plus(a, 10))
		got, err := braid.Get(Context(t), s, tile(a, 0, 2, 1, 3))
		OK(t, err)
		Equal(t, got, []int32{11, 12, 14, 15})

		empty, err := braid.From[float32](dev, nil)
		OK(t, err)
		Equal(t, empty.Shape(), []int{0})
		none, err := braid.Get(Context(t), s, empty)
		OK(t, err)
		Equal(t, none, nil)
	})
}

func TestFromAndGetRefuseMistakes(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		errOf := func(_ *braid.Array[int32], err error) error { return err }
		Fails(t, errOf(braid.From(dev, counting(5), 2, 3)), braid.ErrInvalid, Here(), "5 elements cannot have shape 2×3")
		Fails(t, errOf(braid.From(dev, counting(6), -2, -3)), braid.ErrInvalid, Here(), "negative")
		Fails(t, errOf(braid.From(nil, counting(6))), braid.ErrInvalid, Here(), "device")
		_, err := braid.From(dev, []string{"a"})
		Fails(t, err, braid.ErrInvalid, "must be numbers")
		stats, err := dev.MemoryStats()
		OK(t, err)
		if stats.Live != 0 {
			t.Errorf("%d bytes are live", stats.Live)
		}

		ctx, s, a := Context(t), dev.NewStream(), Zeros[int32](t, dev, 2)
		get := func(_ []int32, err error) error { return err }
		Fails(t, get(braid.Get(ctx, nil, a)), braid.ErrInvalid, Here(), "stream")
		Fails(t, get(braid.Get(nil, s, a)), braid.ErrInvalid, Here(), "context") //nolint:staticcheck // the mistake is the point
		Fails(t, get(braid.Get[int32](ctx, s, nil)), braid.ErrInvalid, Here(), "nil")
		Fails(t, get(braid.Get(ctx, s, braid.Temp[int32](2))), braid.ErrInvalid, Here(), "Temp")
		OK(t, get(braid.Get(ctx, s, a)))
		OK(t, a.Close())
		Fails(t, get(braid.Get(ctx, s, a)), braid.ErrClosed, Here())
	})
}

func TestGetReportsAndClearsTheStreamsError(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		s, a := dev.NewStream(), Zeros[int32](t, dev, 2, 2)
		s.Do(addToGridOp(braid.Box(braid.Span(0, 3), braid.Span(0, 2)), a, 1))
		got, err := braid.Get(Context(t), s, a)
		if _, isFault := errors.AsType[*braid.Fault](err); !isFault || got != nil {
			t.Fatalf("got %v and error %v, want only a fault", got, err)
		}
		OK(t, s.Sync(Context(t)))
	})
}

func TestGetEndsWithItsContext(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		s, a := dev.NewStream(), Array(t, dev, counting(2))
		ctx, cancel := context.WithCancel(Context(t))
		s.Do(braid.Host(func(work context.Context) error {
			cancel()
			<-work.Done()
			return nil
		}))
		_, err := braid.Get(ctx, s, a)
		Fails(t, err, context.Canceled)
		got, err := braid.Get(Context(t), s, a)
		OK(t, err)
		Equal(t, got, counting(2))
	})
}

// Whichever wait reports the failure, Get must not return elements that were never downloaded.
func TestGetBesideAnotherSync(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		ctx, s, a := Context(t), dev.NewStream(), Array(t, dev, []int32{7})
		failure := errors.New("failure")
		for range 200 {
			s.Do(braid.Fail(failure))
			synced := make(chan error)
			go func() { synced <- s.Sync(ctx) }()
			got, err := braid.Get(ctx, s, a)
			if !errors.Is(errors.Join(err, <-synced), failure) {
				t.Fatal("the failure is lost")
			}
			if err == nil {
				Equal(t, got, []int32{7})
			}
		}
	})
}

func TestFromAndGetDuringACapture(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		s := dev.NewStream()
		OK(t, s.BeginCapture(braid.NewGraph(dev), braid.Relaxed))
		a, err := braid.From(dev, counting(2))
		OK(t, err)
		Holds(t, dev, a, 0, 1)
		_, err = braid.Get(Context(t), s, a)
		Fails(t, err, braid.ErrCapture, "slice_test.go", "Get on a stream that is capturing")
		_, err = s.EndCapture()
		Fails(t, err, braid.ErrCapture)

		OK(t, s.BeginCapture(braid.NewGraph(dev), braid.Global))
		_, err = braid.From(dev, counting(2))
		Fails(t, err, braid.ErrCapture, "From is not allowed")
		_, err = s.EndCapture()
		Fails(t, err, braid.ErrCapture)
	})
}
