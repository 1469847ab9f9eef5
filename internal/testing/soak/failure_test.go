package soak

// This file has the scenarios that fault, are cancelled or run out of memory.

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/flow"
)

// endlessPasses take seconds on any device. Only a loop that nothing stopped runs them all.
const endlessPasses = 1 << 26

func (r *round) fault() error {
	data := r.data()
	at, got := r.IntN(len(data)), slices.Clone(data)
	faulty := func(x *braid.Array[int]) braid.Op {
		op := braid.Seq(stepOp(x.Range(), x, x, 1), strayOp(x.Range(), x, at))
		if r.toss() {
			return loop(1000, op)
		}
		return op
	}
	faults := func(what string, err error) error {
		if f, ok := errors.AsType[*braid.Fault](err); !ok || f.Kernel != "stray" || !slices.Equal(f.Index, []int{at}) {
			return errors.Join(fmt.Errorf("%s did not report the fault of stray for index %d", what, at), err)
		}
		return same("a slice after the fault", got, data)
	}
	s := r.newStream()
	if r.IntN(3) == 0 {
		f := own(r, flow.New(r.dev))
		f.Do(faulty(flow.Bind(f, got)))
		s.Do(braid.Wait(own(r, f.Fence())))
		return errors.Join(faults("the flow", f.Finish(r.ctx)), faults("its follower", s.Sync(r.ctx)), r.works(s))
	}
	x, follower, done := array[int](r, len(data)), r.newStream(), r.newEvent()
	r.submit(s, faulty(x), braid.Record(done), braid.Download(got, x))
	follower.Do(braid.Wait(done))
	return errors.Join(faults("the follower", follower.Sync(r.ctx)), faults("the stream", s.Sync(r.ctx)), r.works(s))
}

// endless returns an op that only cancelling ends, and that counts any passes.
func (r *round) endless(passes *braid.Array[int]) braid.Op {
	again := braid.Temp[bool]()
	count := tickOp(passes, endlessPasses, again)
	switch r.IntN(4) {
	case 0:
		return braid.Host(func(ctx context.Context) error { <-ctx.Done(); return ctx.Err() })
	case 1:
		return braid.DoWhile(again, count, braid.Host(func(context.Context) error { return nil }))
	case 2:
		return loop(2, braid.DoWhile(again, count))
	}
	return braid.DoWhile(again, count)
}

// soon returns a context that ends within a few milliseconds.
func (r *round) soon() (context.Context, context.CancelFunc) {
	return context.WithTimeout(r.ctx, time.Duration(r.IntN(4000))*time.Microsecond)
}

func (r *round) cancel() error {
	data := r.data()
	got := slices.Clone(data)
	if r.IntN(3) == 0 {
		f := own(r, flow.New(r.dev))
		x := flow.Bind(f, got)
		f.Do(stepOp(x.Range(), x, x, 1))
		f.Do(r.endless(flow.Make[int](f)))
		fence := own(r, f.Fence())
		ctx, stop := r.soon()
		defer stop()
		if r.toss() {
			<-ctx.Done()
			return errors.Join(f.Close(), fails("the fence", fence.Sync(r.ctx), braid.ErrClosed), same("the slice", got, data))
		}
		return errors.Join(fails("Finish", f.Finish(ctx), context.DeadlineExceeded),
			fails("the fence", fence.Sync(r.ctx), context.DeadlineExceeded), same("the slice", got, data))
	}
	s, x, passes, made := r.newStream(), array[int](r, len(data)), array[int](r), []int{0}
	r.submit(s, r.endless(passes), braid.Host(func(context.Context) error { return nil }), braid.Download(got, x))
	ctx, stop := r.soon()
	defer stop()
	err := fails("Sync", s.Sync(ctx), context.DeadlineExceeded)
	s.Do(braid.Download(made, passes))
	err = errors.Join(err, r.works(s), same("the slice", got, data))
	if made[0] >= endlessPasses {
		return errors.Join(err, errors.New("the cancelled loop ran to its end"))
	}
	return err
}

func (r *round) failedAllocation() error {
	// The device's whole memory passes the first check, so the allocator itself must refuse it.
	n, s := int(r.dev.Info().Memory)/8, r.newStream()
	if r.IntN(8) > 0 {
		n *= 2
	}
	few := braid.Temp[int](100)
	use := func(huge *braid.Array[int]) braid.Op {
		return braid.Seq(braid.Fill(few, 1), stepOp(few.Range(), huge, few, 1), sumOp(huge.Range(), huge, braid.Temp[int]()))
	}
	var err error
	way := []string{"Make", "MakeOn", "Temp", "Instantiate", "flow.Make"}[r.IntN(5)]
	switch way {
	case "Make":
		_, err = braid.Make[int](r.dev, n)
	case "MakeOn":
		s.Do(use(own(r, braid.MakeOn[int](s, n))))
		err = s.Sync(r.ctx)
	case "Temp":
		s.Do(use(braid.Temp[int](n)))
		err = s.Sync(r.ctx)
	case "Instantiate":
		_, err = r.graphOf(use(braid.Temp[int](n))).Instantiate()
	default:
		f := own(r, flow.New(r.dev))
		f.Do(use(flow.Make[int](f, n)))
		err = f.Finish(r.ctx)
	}
	return errors.Join(fails(way, err, braid.ErrOutOfMemory), r.works(s))
}
