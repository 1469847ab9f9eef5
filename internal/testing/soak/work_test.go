package soak

// This file has the scenarios that succeed.

import (
	"context"
	"errors"
	"slices"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/flow"
)

// length returns a number of kernels, which is sometimes enough to be compiled as a chain.
func (r *round) length(data []int) int {
	if len(data) < 300 && r.IntN(8) == 0 {
		return 300 + r.IntN(500)
	}
	return 1 + r.IntN(10)
}

func (r *round) stream() error {
	data, s, other, done := r.data(), r.newStream(), r.newStream(), r.newEvent()
	n, by := r.length(data), r.Int()
	x, total := own(r, braid.MakeOn[int](s, len(data))), array[int](r)
	got, gotSum := make([]int, len(data)), []int{0}
	s.Do(braid.Upload(x, data))
	for range n {
		s.Do(stepOp(x.Range(), x, x, by))
	}
	s.Do(braid.Record(done), braid.Download(got, x))
	other.Do(braid.Wait(done), sumOp(x.Range(), x, total), braid.Download(gotSum, total))
	if err := errors.Join(x.Close(), done.Close(), other.Sync(r.ctx), s.Sync(r.ctx)); err != nil {
		return err
	}
	want := stepped(data, n, by)
	return errors.Join(same("x", got, want), same("the sum", gotSum, sumOf(want)))
}

func (r *round) sharedExec() error {
	streams := []*braid.Stream{r.newStream(), r.newStream()}
	for range 1 + r.IntN(8) {
		r.counter.Launch(streams[r.IntN(2)])
		r.launches.Add(1)
	}
	return errors.Join(streams[0].Sync(r.ctx), streams[1].Sync(r.ctx))
}

func (r *round) graph() error {
	data, s, g := r.data(), r.newStream(), own(r, braid.NewGraph(r.dev))
	x, next, total, choice := array[int](r, len(data)), braid.Temp[int](len(data)), braid.Temp[int](), braid.Temp[int]()
	got, gotSum, passes := make([]int, len(data)), []int{0}, 1+r.IntN(12)
	sweeps := func(by int) braid.Op { return loop(passes, stepOp(x.Range(), next, x, by), braid.Copy(x, next)) }
	node := g.Add(sweeps(0), g.Add(braid.Upload(x, data)))
	node.Then(braid.Download(got, x))
	summed := g.Add(braid.Switch(choice, braid.Fill(total, -1), sumOp(x.Range(), x, total)), node, g.Add(braid.Fill(choice, 1)))
	summed.Then(braid.Download(gotSum, total))
	e := r.instantiate(g)
	for by := range 1 + r.IntN(3) {
		if by > 0 {
			if err := e.Set(node, sweeps(by)); err != nil {
				return err
			}
		}
		e.Launch(s)
		if err := s.Sync(r.ctx); err != nil {
			return err
		}
		want := stepped(data, passes, by)
		if err := errors.Join(same("x", got, want), same("the sum", gotSum, sumOf(want))); err != nil {
			return err
		}
	}
	return nil
}

func (r *round) capture() error {
	data, g := r.data(), own(r, braid.NewGraph(r.dev))
	s, side, fork, join := r.newStream(), r.newStream(), r.newEvent(), r.newEvent()
	left, right, got := array[int](r), array[int](r), []int{0}
	record := func(spoil func()) error {
		if err := s.BeginCapture(g, braid.Relaxed); err != nil {
			return err
		}
		x, y := braid.MakeOn[int](s, len(data)), braid.Temp[int](len(data))
		s.Do(braid.Upload(x, data), braid.Record(fork), sumOp(x.Range(), x, left))
		side.Do(braid.Wait(fork), stepOp(x.Range(), y, x, 1), sumOp(y.Range(), y, right), braid.Record(join))
		spoil()
		s.Do(braid.Wait(join), addOp(left, right, 0), braid.Download(got, left))
		_, err := s.EndCapture()
		return err
	}
	if r.toss() {
		if err := fails("a capture with a Sync", record(func() { _ = side.Sync(r.ctx) }), braid.ErrCapture); err != nil {
			return err
		}
	}
	if err := record(func() {}); err != nil {
		return err
	}
	g.Submit(s)
	g.Submit(side)
	if err := errors.Join(s.Sync(r.ctx), side.Sync(r.ctx)); err != nil {
		return err
	}
	return same("the sum", got, sumOf(slices.Concat(data, stepped(data, 1, 1))))
}

func (r *round) flow() error {
	var (
		data      = r.data()
		n, passes = r.length(data), 1 + r.IntN(12)
		got, seen = slices.Clone(data), []int(nil)
		gotSum    = []int{0}
	)
	build := func(f *flow.Flow) {
		x, next := flow.Bind(f, got), flow.Make[int](f, len(data))
		halves := []*braid.Array[int]{x.View(braid.Span(0, len(data)/2)), x.View(braid.Span(len(data)/2, len(data)))}
		for _, half := range halves {
			for range n {
				f.Do(stepOp(half.Range(), half, half, 5))
			}
		}
		f.Do(braid.Read(x, func(_ context.Context, elements []int) error { seen = elements; return nil }))
		f.Do(loop(passes, stepOp(x.Range(), next, x, 5), braid.Copy(x, next)))
		f.Do(sumOp(x.Range(), x, flow.Bind(f, gotSum)))
	}
	var err error
	if r.IntN(4) > 0 {
		f := own(r, flow.New(r.dev))
		build(f)
		err = f.Finish(r.ctx)
	} else if g, recordErr := flow.Record(r.dev, build); recordErr != nil {
		err = recordErr
	} else {
		s := r.newStream()
		own(r, g).Submit(s)
		err = s.Sync(r.ctx)
	}
	if err != nil {
		return err
	}
	want := stepped(data, n+passes, 5)
	return errors.Join(same("what Read saw", seen, stepped(data, n, 5)), same("x", got, want), same("the sum", gotSum, sumOf(want)))
}

func (r *round) pinAndTrim() error {
	data, s := r.data(), r.newStream()
	pinned, err := braid.MakePinned[int](r.dev, len(data))
	if err != nil {
		return err
	}
	copy(pinned.Data, data)
	x := array[int](r, len(data))
	s.Do(braid.Upload(x, pinned.Data), stepOp(x.Range(), x, x, 7), braid.Download(pinned.Data, x))
	if err := errors.Join(r.dev.Trim(), pinned.Close(), s.Sync(r.ctx)); err != nil {
		return err
	}
	return same("x", pinned.Data, stepped(data, 1, 7))
}
