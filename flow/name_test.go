package flow_test

import (
	"context"
	"errors"
	"runtime"
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/flow"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
)

func TestErrorsNameTheOp(t *testing.T) {
	Ordering(t, func(t *testing.T, dev *braid.Device) {
		x, event := Zeros[int](t, dev, 1), dev.NewEvent()
		fail := func(context.Context, []int) error { runtime.GC(); return errors.New("no") }
		for want, op := range map[string]func(a *braid.Array[int]) braid.Op{
			"outer":        func(a *braid.Array[int]) braid.Op { return braid.Seq(bumpOp(a).Named("fine"), pokeOp(a, 1)) },
			"outer/kernel": func(a *braid.Array[int]) braid.Op { return braid.Repeat(2, bumpOp(a), pokeOp(a, 1).Named("kernel")) },
			"outer/read":   func(a *braid.Array[int]) braid.Op { return braid.Read(a, fail).Named("read") },
			"outer/made":   func(a *braid.Array[int]) braid.Op { return braid.Upload(a, nil).Named("made") },
			"outer/late":   func(a *braid.Array[int]) braid.Op { return braid.Seq(braid.Record(event), pokeOp(a, 1).Named("late")) },
			"outer/node": func(a *braid.Array[int]) braid.Op {
				g := braid.NewGraph(dev)
				g.Add(pokeOp(a, 1).Named("node"))
				return braid.Child(g)
			},
		} {
			build := func(f *flow.Flow) { f.Do(op(flow.Make[int](f, 1)).Named("outer")) }
			f := flow.New(dev)
			build(f)
			g, err := flow.Record(dev, build)
			if err == nil {
				err = Run(t, dev, braid.Child(g))
			}
			for i, err := range []error{f.Finish(Context(t)), err, Run(t, dev, op(x).Named("outer"))} {
				if named, ok := errors.AsType[*braid.Error](err); !ok || named.Op != want {
					t.Errorf("way %d gives %v, want an error of op %q", i, err, want)
				}
			}
		}
	})
}

func TestErrorsNameTheArrayAndTheLine(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		f := flow.New(dev)
		rhs := flow.Make[int](f, 1).Named("rhs")
		op := addOp(rhs.Range(), flow.Make[int](f, 1), cell(rhs, 0)).Named("residual")
		OK(t, rhs.Close())
		where := func() string { f.Do(op); return Here() }()
		Fails(t, f.Finish(Context(t)), braid.ErrClosed, where+`: op "residual": argument src of kernel add, the array "rhs" made at`)
		Fails(t, Run(t, dev, braid.Read(braid.Temp[int]().Named("work"), increment)), braid.ErrInvalid, `"work"`)
	})
}
