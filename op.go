package braid

import (
	"cmp"
	"context"

	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/run/core"
)

// An Op is an immutable description of work. Making one does nothing, and it can
// be run any number of times. The zero Op does nothing.
//
// An op made from bad arguments fails when it is run.
type Op core.Op

// newOp returns the op for a task, which the user's latest call is making.
func newOp(t plan.Task, parts ...core.Op) Op {
	plan.SetMade(t, errs.Above(1))
	return Op(core.NewOp(t, parts...))
}

// failed returns an op whose error names the line that called the function that calls failed.
func failed(err error) Op { return Op(core.Failed(errs.Above(1), err)) }

// Fail returns an op that fails with err, for a function that builds ops and finds
// its arguments wrong. If err is nil, the op does nothing.
func Fail(err error) Op { return failed(err) }

// Upload copies src, in row-major order, to an array of as many elements. It
// reads the slice each time it runs.
func Upload[T any](dst *Array[T], src []T) Op { return transfer(dst, src, false) }

// Download copies an array, in row-major order, to a slice of as many elements.
// It is skipped if work that it follows has failed.
func Download[T any](dst []T, src *Array[T]) Op { return transfer(src, dst, true) }

// transfer returns the op for an Upload or a Download.
func transfer[T any](a *Array[T], slice []T, download bool) Op {
	v, err := a.inside().View()
	if err == nil && v.Len() != len(slice) {
		err = errs.Invalid("the slice has %d elements and %v has %d", len(slice), v.Buffer, v.Len())
	}
	if err != nil {
		return Op(core.Failed(errs.Above(1), err))
	}
	return newOp(&plan.Transfer{View: v, Slice: core.Bytes(slice), Download: download})
}

// Copy copies src to an array of the same shape. Like Go's copy, it allows them to overlap.
func Copy[T any](dst, src *Array[T]) Op {
	to, dstErr := dst.inside().View()
	from, srcErr := src.inside().View()
	if err := cmp.Or(dstErr, srcErr); err != nil {
		return failed(err)
	}
	if to.Box() != from.Box() {
		return failed(errs.Invalid("cannot copy shape %s to shape %s", from.Shape(), to.Shape()))
	}
	if to.Overlaps(from) { // a back end copies in any order, so the elements go through a temporary
		between := from.Packed(nil)
		return Seq(newOp(&plan.Copy{Dst: between, Src: from}), newOp(&plan.Copy{Dst: to, Src: between}))
	}
	return newOp(&plan.Copy{Dst: to, Src: from})
}

// Fill sets every element of dst to v.
func Fill[T any](dst *Array[T], v T) Op {
	view, err := dst.inside().View()
	if err != nil {
		return failed(err)
	}
	return newOp(&plan.Fill{Dst: view, Value: core.Bytes([]T{v})})
}

var errNilFunc = errs.Invalid("the host function is nil")

// Host calls fn on a goroutine of its own. In a [Seq] or a flow it runs after
// everything before it and before everything after it.
//
// An error from fn, a panic or a Goexit fails the work. The context ends if the
// work is cancelled or fails elsewhere. The function may call Braid. A wait that gets
// the context, and includes the function or work that follows it, fails with [ErrInvalid].
// Such a wait with another context, or closing its own executable or device, never ends.
func Host(fn func(context.Context) error) Op {
	if fn == nil {
		return failed(errNilFunc)
	}
	return newOp(&plan.Host{Func: func(ctx context.Context, _ []byte) error { return fn(ctx) }})
}

// Read is like [Host], but passes fn a copy of a's elements, which it may keep.
// In a [Seq] or a flow it is ordered only against what writes them.
func Read[T any](a *Array[T], fn func(context.Context, []T) error) Op {
	return hostOp(a, fn, false)
}

// Update is like [Read], and then writes the elements back unless fn failed.
// Changing them after the function has returned does nothing to the array.
func Update[T any](a *Array[T], fn func(context.Context, []T) error) Op {
	return hostOp(a, fn, true)
}

// hostOp returns the op for a Read or an Update.
func hostOp[T any](a *Array[T], fn func(context.Context, []T) error, update bool) Op {
	v, err := a.inside().View()
	if err == nil && fn == nil {
		err = errNilFunc
	}
	if err != nil {
		return Op(core.Failed(errs.Above(1), err))
	}
	typed := func(ctx context.Context, b []byte) error { return fn(ctx, core.Elements[T](b)) }
	return newOp(&plan.Host{Func: typed, View: v, Update: update})
}
