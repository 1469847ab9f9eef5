package waiting

import (
	"context"
	"errors"
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/flow"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
)

// A probe is a host function that makes one wait, once the test has submitted all its work.
type probe struct {
	wait   chan func(context.Context) error
	result chan error
}

func newProbe() probe { return probe{make(chan func(context.Context) error, 1), make(chan error, 1)} }

func (p probe) run(ctx context.Context) error {
	p.result <- (<-p.wait)(ctx)
	return nil
}

func (p probe) op() braid.Op { return braid.Host(p.run) }

// try has the function make a wait with its own context, and returns the result.
func (p probe) try(t *testing.T, wait func(context.Context) error) error {
	t.Helper()
	p.wait <- wait
	select {
	case err := <-p.result:
		return err
	case <-Context(t).Done():
		t.Fatal("the wait does not end")
		return nil
	}
}

func valueOf(f *flow.Flow, x *braid.Array[int]) func(context.Context) error {
	return func(ctx context.Context) error {
		_, err := flow.Value(ctx, f, x)
		return err
	}
}

func TestAHostFunctionCannotWaitForWhatFollowsIt(t *testing.T) {
	type scene struct {
		dev      *braid.Device
		s, other *braid.Stream
		f        *flow.Flow
		e        *braid.Event
		x        *braid.Array[int]
		host     braid.Op
	}
	cases := map[string]func(scene) func(context.Context) error{
		"its device": func(c scene) func(context.Context) error { c.s.Do(c.host); return c.dev.Sync },
		"its stream": func(c scene) func(context.Context) error { c.s.Do(c.host); return c.s.Sync },
		"its flow":   func(c scene) func(context.Context) error { c.f.Do(c.host); return c.f.Finish },
		"a value":    func(c scene) func(context.Context) error { c.f.Do(c.host); return valueOf(c.f, c.x) },
		"a fence":    func(c scene) func(context.Context) error { c.f.Do(c.host); return c.f.Fence().Sync },
		"an event of its graph": func(c scene) func(context.Context) error {
			GraphOf(c.dev, c.host, braid.Record(c.e)).Submit(c.s)
			return c.e.Sync
		},
		"a flow behind an event": func(c scene) func(context.Context) error {
			c.s.Do(c.host, braid.Record(c.e))
			c.other.Do(braid.Wait(c.e), braid.Record(c.e))
			c.f.Do(braid.Wait(c.e))
			return valueOf(c.f, c.x)
		},
		"the next launch": func(c scene) func(context.Context) error {
			g := braid.NewGraph(c.dev)
			n := g.Add(c.host)
			g.Submit(c.s)
			_ = n.Set(braid.Op{}) // the node and the op are valid
			g.Submit(c.other)
			return c.other.Sync
		},
	}
	everywhere(t, func(t *testing.T, dev *braid.Device) {
		for name, submit := range cases {
			t.Run(name, func(t *testing.T) {
				p := newProbe()
				c := scene{dev, dev.NewStream(), dev.NewStream(), flow.New(dev), dev.NewEvent(), Zeros[int](t, dev), p.op()}
				Fails(t, p.try(t, submit(c)), braid.ErrInvalid, "cannot wait for itself")
				OK(t, errors.Join(dev.Sync(Context(t)), c.f.Finish(Context(t))))
			})
		}
	})
}

func TestAHostFunctionCanWaitForOtherWork(t *testing.T) {
	everywhere(t, func(t *testing.T, dev *braid.Device) {
		t.Run("another array of its flow", func(t *testing.T) {
			p, f := newProbe(), flow.New(dev)
			x, y := flow.Make[int](f, 1), flow.Make[int](f, 1)
			f.Do(braid.Read(x, func(ctx context.Context, _ []int) error { return p.run(ctx) }))
			f.Do(slowSet(t, dev, y, 0, 9))
			OK(t, p.try(t, valueOf(f, y)))
			OK(t, f.Finish(Context(t)))
		})
		t.Run("another branch of its graph", func(t *testing.T) {
			p, s, e, g := newProbe(), dev.NewStream(), dev.NewEvent(), braid.NewGraph(dev)
			g.Add(p.op())
			g.Add(slowSet(t, dev, Zeros[int](t, dev, 1), 0, 9)).Then(braid.Record(e))
			g.Submit(s)
			OK(t, p.try(t, e.Sync))
			OK(t, s.Sync(Context(t)))
		})
		t.Run("after it has returned", func(t *testing.T) {
			var kept context.Context
			s := dev.NewStream()
			s.Do(braid.Host(func(ctx context.Context) error { kept = ctx; return nil }))
			OK(t, s.Sync(Context(t)))
			s.Do(braid.Fill(Zeros[int](t, dev), 1))
			OK(t, s.Sync(kept))
		})
	})
}

func TestTwoHostFunctionsCannotWaitForEachOther(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		p, q, s, other := newProbe(), newProbe(), dev.NewStream(), dev.NewStream()
		s.Do(p.op())
		other.Do(q.op())
		p.wait <- other.Sync
		second := q.try(t, s.Sync)
		Fails(t, errors.Join(<-p.result, second), braid.ErrInvalid, "cannot wait for itself")
		OK(t, dev.Sync(Context(t)))
	})
}
