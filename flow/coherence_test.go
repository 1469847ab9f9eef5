package flow_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/flow"
	"github.com/braid-gpu/braid/internal/backend"
	"github.com/braid-gpu/braid/internal/backend/cpu"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/run/core"
	"github.com/braid-gpu/braid/internal/run/engine"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
)

// A meter is the CPU, counting the elements that are transferred.
type meter struct {
	*cpu.Device
	up, down atomic.Int64
}

type meteredQueue struct {
	backend.Queue
	meter *meter
}

func (m *meter) NewQueue(priority int) (backend.Queue, error) {
	q, err := m.Device.NewQueue(priority)
	return meteredQueue{q, m}, err
}

func (q meteredQueue) Transfer(t *plan.Transfer) error {
	switch {
	case t.View.Elem == 1: // a condition
	case t.Download:
		q.meter.down.Add(int64(t.View.Len()))
	default:
		q.meter.up.Add(int64(t.View.Len()))
	}
	return q.Queue.Transfer(t)
}

func TestOnlyStaleElementsMove(t *testing.T) {
	type (
		array = *braid.Array[int]
		ops   = []braid.Op
	)
	no := braid.Temp[bool]()
	look := func(a array) braid.Op { return braid.Read(a, func(context.Context, []int) error { return nil }) }
	change := func(a array) braid.Op { return braid.Update(a, increment) }
	read := func(a array) braid.Op { return sumOp(a.Range(), a, braid.Temp[int]()) }
	write := func(a array) braid.Op { return numberOp(a.Range(), a, 5) }
	for name, c := range map[string]struct {
		ops      func(array) ops
		up, down int64
	}{
		"unused":          {func(array) ops { return nil }, 0, 0},
		"read twice":      {func(a array) ops { return ops{read(a), read(a)} }, 100, 0},
		"views read":      {func(a array) ops { return ops{read(tile(a, 0, 2, 0, 2)), read(tile(a, 1, 3, 1, 3))} }, 7, 0},
		"overwritten":     {func(a array) ops { return ops{write(a), read(a)} }, 0, 100},
		"view filled":     {func(a array) ops { return ops{braid.Fill(tile(a, 1, 3, 2, 5), 1), read(a)} }, 94, 6},
		"partly written":  {func(a array) ops { return ops{markDiagonalOp(a.Range(), a)} }, 100, 100},
		"inner written":   {func(a array) ops { return ops{numberOp(a.Range().Inner(1), a, 0)} }, 100, 100},
		"perhaps written": {func(a array) ops { return ops{braid.Fill(no, false), braid.If(no, write(a), braid.Op{})} }, 100, 100},
		"host only":       {func(a array) ops { return ops{look(a), change(a), change(a), look(a)} }, 0, 0},
		"looked at":       {func(a array) ops { return ops{write(a), look(a), read(a), look(tile(a, 1, 2, 1, 9))} }, 0, 100},
		"back and forth":  {func(a array) ops { return ops{write(a), change(a), change(a), read(a), read(a)} }, 100, 100},
		"change undone":   {func(a array) ops { return ops{change(a), write(a)} }, 0, 100},
	} {
		t.Run(name, func(t *testing.T) {
			host, err := cpu.Open()
			OK(t, err)
			m := &meter{Device: host}
			dev := (*braid.Device)(core.NewDevice(engine.Open(m)))
			defer dev.Close()
			slice := Sequence(100, func(i int) int { return i * i })
			before, f := slices.Clone(slice), flow.New(dev)
			f.Do(c.ops(flow.Bind(f, slice, 10, 10))...)
			OK(t, f.Finish(Context(t)))
			if up, down := m.up.Load(), m.down.Load(); up != c.up || down != c.down {
				t.Errorf("%d elements went up and %d came down, want %d and %d", up, down, c.up, c.down)
			}
			want := Array(t, dev, before, 10, 10)
			OK(t, Run(t, dev, c.ops(want)...))
			Equal(t, slice, Get(t, dev, want))
		})
	}
}

// So many views pass every bound on what the flow and its tracker keep count of.
func TestManyScatteredViews(t *testing.T) {
	Ordering(t, func(t *testing.T, dev *braid.Device) {
		const n = 60
		for seed := range uint64(6) {
			random := rand.New(rand.NewPCG(seed, 0))
			got := Sequence(n*n, func(i int) int { return i })
			want, f := slices.Clone(got), flow.New(dev)
			a := flow.Bind(f, got, n, n)
			for step := range 400 {
				height, width := 1+random.IntN(3), 1+random.IntN(3)
				if step > 300 && random.IntN(20) == 0 {
					height, width = n/2, n/2
				}
				top, left := random.IntN(n-height+1), random.IntN(n-width+1)
				v, kind := tile(a, top, top+height, left, left+width), random.IntN(1+int(seed%3))
				f.Do([]braid.Op{braid.Fill(v, step), braid.Update(v, increment), markDiagonalOp(v.Range(), v)}[kind])
				for at := range height * width {
					i, j := at/width, at%width
					switch p := &want[(top+i)*n+left+j]; {
					case kind == 0:
						*p = step
					case kind == 1:
						*p++
					case i == j:
						*p = -1
					}
				}
			}
			OK(t, f.Finish(Context(t)))
			Equal(t, got, want)
		}
	})
}

func TestFailedFlowUndoesUpdates(t *testing.T) {
	Ordering(t, func(t *testing.T, dev *braid.Device) {
		f, slice := flow.New(dev), []int{1, 2}
		a := flow.Bind(f, slice)
		f.Do(braid.Update(a, increment))
		value(t, f, cell(a, 0), 2)
		f.Do(pokeOp(flow.Make[int](f), 1))
		isFault(t, f.Finish(Context(t)))
		Equal(t, slice, []int{1, 2})
	})
}

func TestMisuseLosesNothing(t *testing.T) {
	Ordering(t, func(t *testing.T, dev *braid.Device) {
		f, slice := flow.New(dev), []int{1, 2, 3}
		f.Do(braid.Fill(flow.Bind(f, slice[:2]).Named("left"), 8), braid.Fill(flow.Bind(f, slice[1:]).Named("right"), 9))
		Fails(t, f.Finish(Context(t)), braid.ErrInvalid, `"left"`, `"right"`, "same memory")

		f = flow.New(dev)
		a := flow.Bind(f, slice).Named("x")
		f.Do(braid.Fill(a, 0))
		Fails(t, Run(t, dev, braid.Fill(a, 1)), braid.ErrInvalid, `"x"`, "belongs to a flow")
		other := flow.New(dev)
		other.Do(braid.Read(a, increment))
		Fails(t, other.Finish(Context(t)), braid.ErrInvalid, "belongs to a flow")
		Fails(t, errors.Join(a.Close(), f.Finish(Context(t))), braid.ErrClosed, `"x"`)

		f = flow.New(dev)
		huge := flow.Make[int](f, 1<<50)
		f.Do(braid.Fill(flow.Bind(f, slice), 0), braid.Fill(huge, 1))
		Fails(t, f.Finish(Context(t)), braid.ErrOutOfMemory)
		Equal(t, slice, []int{1, 2, 3})
	})
}

func TestEmptyArrays(t *testing.T) {
	Ordering(t, func(t *testing.T, dev *braid.Device) {
		calls, total := 0, []int{7}
		build := func(f *flow.Flow) {
			for _, a := range []*braid.Array[int]{flow.Bind[int](f, nil, 0, 3), flow.Make[int](f, 3, 0), tile(flow.Bind(f, []int{1}, 1, 1), 0, 0, 0, 1)} {
				f.Do(sumOp(a.Range(), a, flow.Make[int](f)), braid.Read(a, func(context.Context, []int) error { return nil }))
				f.Do(braid.Host(func(context.Context) error { calls++; return nil }))
			}
			a := flow.Make[int](f, 0, 0)
			f.Do(sumOp(a.Range(), a, flow.Bind(f, total)))
		}
		f := flow.New(dev)
		build(f)
		OK(t, f.Finish(Context(t)))
		g, err := flow.Record(dev, build)
		OK(t, err)
		OK(t, Run(t, dev, braid.Child(g)))
		Equal(t, []int{calls, total[0]}, []int{6, 0})
	})
}
