package suite

import (
	"context"
	"errors"
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/flow"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/kernel"
)

//braid:kernel
func slowAddTen(in, out *int) { slowSet(out, *in+10) }

func TestFlowOrdersAnArrayPassedTwice(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		f, result := flow.New(dev), []int{0}
		x := flow.Bind(f, []int{1})
		f.Do(slowAddTenOp(x, x), braid.Copy(flow.Bind(f, result), x))
		OK(t, f.Finish(Context(t)))
		Equal(t, result, []int{11})
	})
}

//braid:kernel
func nineAtEven(i kernel.Index, x []int) {
	if i%2 == 0 {
		x[i] = 9
	}
}

func TestFlowKeepsWhatIsNotWritten(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		f, partly, never, filled := flow.New(dev), []int{1, 2, 3, 4}, []int{1, 2, 3, 4}, []int{1, 2}
		a, b, no := flow.Bind(f, partly), flow.Bind(f, never), flow.Make[bool](f)
		f.Do(nineAtEvenOp(a.Range(), a))
		f.Do(braid.If(no, braid.Seq(nineAtEvenOp(b.Range(), b), braid.Fill(b, 0)), braid.Op{}))
		f.Do(braid.Fill(flow.Bind(f, filled).View(braid.Span(0, 1)), 7))
		OK(t, f.Finish(Context(t)))
		Equal(t, partly, []int{9, 2, 9, 4})
		Equal(t, never, []int{1, 2, 3, 4})
		Equal(t, filled, []int{7, 2})
		if live := liveBytes(t, dev); live != 0 {
			t.Errorf("%d bytes are live after Finish", live)
		}
	})
}

func TestFlowsShareASliceThatTheyOnlyRead(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		shared, totals := []int{1, 2, 3}, make([]int, 2)
		OK(t, inParallel(2, func(i int) error {
			f := flow.New(dev)
			x := flow.Bind(f, shared)
			f.Do(sumGatheredOp(x.Range(), x, flow.Bind(f, totals[i:i+1])))
			return f.Finish(Context(t))
		}))
		Equal(t, totals, []int{6, 6})
	})
}

func TestFailedFlowWritesNothingBack(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		slice := []int{5, 5}
		start := func(then ...braid.Op) *flow.Flow {
			f := flow.New(dev)
			f.Do(braid.Fill(flow.Bind(f, slice), 1))
			f.Do(then...)
			return f
		}
		f := flow.New(dev)
		f.Do(stridedOp(braid.Span(0, 3), flow.Bind(f, slice), 1))
		wantFault(t, f.Finish(Context(t)))

		hold, _ := blocked()
		Fails(t, start(hold).Finish(cancelled()), context.Canceled)
		f = start(hold)
		OK(t, errors.Join(f.Close(), f.Close(), dev.Sync(Context(t))))
		Fails(t, f.Finish(Context(t)), braid.ErrClosed)
		Equal(t, slice, []int{5, 5})
	})
}

func TestFlowOverlapsIndependentOps(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		f, slice := flow.New(dev), []int{0, 0, 0}
		next := 0
		f.Do(meeting(len(slice), func(meet func(context.Context) error) braid.Op {
			next++
			return braid.Update(flow.Bind(f, slice[next-1:next]), func(ctx context.Context, v []int) error { v[0]++; return meet(ctx) })
		})...)
		OK(t, f.Finish(Context(t)))
		Equal(t, slice, []int{1, 1, 1})
	})
}

func TestFlowMisuse(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		f := flow.New(dev)
		_, where := flow.Bind(f, make([]int, 5), 2, 3), Here()
		Fails(t, f.Finish(Context(t)), braid.ErrInvalid, where, "5 elements cannot have shape 2×3")

		f = flow.New(dev)
		a := flow.Make[int](f)
		OK(t, f.Finish(Context(t)))
		Fails(t, Run(t, dev, bumpOp(a, 1)), braid.ErrClosed)
		Fails(t, Run(t, dev, bumpOp(flow.Make[int](f), 1)), braid.ErrClosed, "flow")

		for _, f := range []*flow.Flow{nil, new(flow.Flow), flow.New(nil)} {
			f.Do(bumpOp(flow.Make[int](f), 1))
			Fails(t, f.Finish(Context(t)), braid.ErrInvalid)
			Fails(t, f.Close(), braid.ErrInvalid)
		}
	})
}
