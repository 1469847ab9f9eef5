package soak

// This file has the scenarios that close what is in use, or close nothing.

import (
	"errors"
	"io"
	"slices"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/flow"
)

func (r *round) closeBesideLaunches() error {
	data, s := r.data(), r.newStream()
	x, got := array[int](r, len(data)), make([]int, len(data))
	e := r.instantiate(r.graphOf(braid.Upload(x, data), loop(3, stepOp(x.Range(), x, x, 2)), braid.Download(got, x)))
	victim, closed := []io.Closer{x, e, s}[r.IntN(3)], make(chan error)
	e.Launch(s)
	go func() { closed <- victim.Close() }()
	for range r.IntN(8) {
		e.Launch(s)
	}
	closeErr := <-closed
	e.Launch(s)
	// The first launch came before the Close, and the last after it.
	return errors.Join(closeErr, fails("the last launch", s.Sync(r.ctx), braid.ErrClosed), same("x", got, stepped(data, 3, 2)))
}

func (r *round) closeFlowBesideDo() error {
	data, f, closed := r.data(), flow.New(r.dev), make(chan error)
	bound := slices.Clone(data)
	x := flow.Bind(f, bound)
	go func() { closed <- f.Close() }()
	for range 1 + r.IntN(8) {
		f.Do(stepOp(x.Range(), x, x, 2))
	}
	return errors.Join(<-closed, fails("Finish", f.Finish(r.ctx), braid.ErrClosed), same("the slice", bound, data))
}

// abandon leaves everything to the garbage collector.
func (r *round) abandon() error {
	data, s, g := r.data(), r.dev.NewStream(), braid.NewGraph(r.dev)
	x, got := braid.MakeOn[int](s, len(data)), make([]int, len(data))
	g.Add(braid.Seq(braid.Upload(x, data), loop(2, stepOp(x.Range(), x, x, 4)), braid.Download(got, x)))
	g.Submit(s)
	f := flow.New(r.dev)
	y := flow.Bind(f, slices.Clone(data))
	f.Do(stepOp(y.Range(), y, y, 1))
	if err := s.Sync(r.ctx); err != nil {
		return err
	}
	return same("x", got, stepped(data, 2, 4))
}

// closeDevice closes a second device of the same kind in the midst of its work.
func (r *round) closeDevice() error {
	dev, err := braid.Open(r.dev.Info().ID)
	if err != nil {
		return err
	}
	s, f, done, follower := dev.NewStream(), flow.New(dev), dev.NewEvent(), r.newStream()
	err = r.works(s)
	s.Do(r.endless(braid.MakeOn[int](s)), braid.Record(done))
	f.Do(r.endless(flow.Make[int](f)))
	follower.Do(braid.Wait(done))
	ctx, stop := r.soon()
	defer stop()
	<-ctx.Done()
	return errors.Join(err, dev.Close(),
		fails("the stream", s.Sync(r.ctx), braid.ErrClosed),
		fails("the flow", f.Finish(r.ctx), braid.ErrClosed),
		fails("a follower on another device", follower.Sync(r.ctx), braid.ErrClosed), r.works(follower))
}
