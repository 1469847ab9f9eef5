package suite

import (
	"errors"
	"math"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/flow"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/kernel"
)

// Each of these kernels is one line, so that lineOf gives the line of its fault.

//braid:kernel
func gather(i kernel.Index, y, x []int, from []int32) { y[i] = x[from[i]] }

//braid:kernel
func strided(i kernel.Index, x []int, stride int) { x[i*stride] = 1 }

//braid:kernel
func shifted(i, j kernel.Index, dst, src kernel.Mat[int], by int) { dst.Set(i, j, src.At(i, j+by)) }

//braid:kernel
func peek(x kernel.Mat[int], i, j int, out *int) { *out = x.At(i, j) }

//braid:kernel
func hugeIndex(x []int, at uint64) { x[at] = 1 }

//braid:kernel
func cut(x []int, lo, hi int) { x[0] = len(x[lo:hi]) }

//braid:kernel
func quotient(i kernel.Index, x []int) { x[i] = 100 / x[i] }

//braid:kernel
func shift(x *int, by int8) { *x <<= by }

func refuse() { panic("50% of `this` is \"text\"; é\n") }

//braid:kernel
func refuseAt(i kernel.Index, at int) {
	if i == at {
		refuse()
	}
}

func lineOf[F any](f F) int {
	fn := runtime.FuncForPC(reflect.ValueOf(f).Pointer())
	_, line := fn.FileLine(fn.Entry())
	return line
}

func TestFaultsNameTheirPlace(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		const large = 400_000
		x, mat, one := Zeros[int](t, dev, 4), Zeros[int](t, dev, 3, 5), Zeros[int](t, dev)
		from := make([]int32, large)
		from[large-777] = -9
		divisors := slices.Repeat([]int{1}, 1024)
		divisors[600] = 0
		wide, short := Zeros[int](t, dev, 800, 500), Zeros[int](t, dev, 799, 500)
		fault := func(kernel string, line int, reason string, index ...int) *braid.Fault {
			return &braid.Fault{Kernel: kernel, File: "fault_test.go", Line: line, Index: index, Reason: reason}
		}
		for _, c := range []struct {
			made string
			op   braid.Op
			want *braid.Fault
		}{
			{Here(), gatherOp(braid.Span(0, large), Zeros[int](t, dev, large), x, Array(t, dev, from)),
				fault("gather", lineOf(gather), "index out of range [-9]", large-777)},
			{Here(), stridedOp(braid.Span(0, 5), x, 1), fault("strided", lineOf(strided), "index out of range [4] with length 4", 4)},
			{Here(), stridedOp(braid.Span(0, 2), x, 1<<62), fault("strided", lineOf(strided), "index out of range [4611686018427387904] with length 4", 1)},
			{Here(), shiftedOp(braid.Box(braid.Span(2, 3), braid.Span(0, 5)), Zeros[int](t, dev, 3, 5), mat, 1),
				fault("shifted", lineOf(shifted), "index out of range [5] with length 5", 2, 4)},
			{Here(), peekOp(mat, 0, 5, one), fault("peek", lineOf(peek), "index out of range [5] with length 5")},
			{Here(), peekOp(mat, 3, 9, one), fault("peek", lineOf(peek), "index out of range [3] with length 3")},
			{Here(), hugeIndexOp(x, math.MaxUint64), fault("hugeIndex", lineOf(hugeIndex), "index out of range [18446744073709551615] with length 4")},
			{Here(), cutOp(x, 0, 5), fault("cut", lineOf(cut), "slice bounds out of range [:5] with capacity 4")},
			{Here(), cutOp(x, 3, 2), fault("cut", lineOf(cut), "slice bounds out of range [3:2]")},
			{Here(), cutOp(x, -1, 2), fault("cut", lineOf(cut), "slice bounds out of range [-1:]")},
			{Here(), quotientOp(braid.Span(0, 1024), Array(t, dev, divisors)), fault("quotient", lineOf(quotient), "integer divide by zero", 600)},
			{Here(), shiftOp(one, -1), fault("shift", lineOf(shift), "negative shift amount")},
			{Here(), refuseAtOp(braid.Span(0, 100), 42), fault("refuseAt", lineOf(refuse), "50% of `this` is \"text\"; é\n", 42)},
		} {
			s := dev.NewStream()
			s.Do(c.op)
			err := s.Sync(Context(t))
			if got := wantFault(t, err); !strings.HasPrefix(got.Error(), c.want.Error()) || !strings.HasPrefix(err.Error(), "braid: "+c.made) {
				t.Errorf("got  %v\nwant braid: %s: %v", err, c.made, c.want)
			}
			s.Do(braid.Fill(one, 0), bumpOp(one, 3))
			OK(t, s.Sync(Context(t)))
			Holds(t, dev, one, 3)
		}

		got := wantFault(t, Run(t, dev, shiftedOp(wide.Range(), wide, short, 0)))
		if got.Index[0] != 799 || got.Reason != "index out of range [799] with length 799" {
			t.Errorf("a whole row is out of range, and the fault is %v", got)
		}
	})
}

//braid:kernel
func previous(i kernel.Index, y, x []int) {
	if i > 0 {
		y[i] = x[i-1]
	}
}

func TestGuardedAccessDoesNotFault(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		x, y := Array(t, dev, []int{1, 2, 3}), Zeros[int](t, dev, 3)
		OK(t, Run(t, dev, previousOp(y.Range(), y, x)))
		Holds(t, dev, y, 0, 1, 2)
	})
}

//braid:kernel
func sumGathered(i kernel.Index, x []int, total *kernel.Sum[int]) { total.Add(x[i]) }

func TestFaultLeavesReductionsUsable(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		x, total, s := Array(t, dev, slices.Repeat([]int{2}, 5000)), Zeros[int](t, dev), dev.NewStream()
		s.Do(sumGatheredOp(braid.Span(0, 9000), x, total))
		wantFault(t, s.Sync(Context(t)))
		s.Do(sumGatheredOp(x.Range(), x, total))
		OK(t, s.Sync(Context(t)))
		Holds(t, dev, total, 10000)
	})
}

func TestFaultSkipsWhatTheHostWouldSee(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		x, slice, called := Array(t, dev, []int{5}), []int{1}, false
		g := braid.NewGraph(dev)
		bad := g.Add(faulting(t, dev))
		bad.Then(braid.Download(slice, x))
		bad.Then(do(func() { called = true }))
		wantFault(t, Launch(t, dev, Instantiate(t, g), 2))
		wantFault(t, Run(t, dev, faulting(t, dev), braid.Download(slice, x), do(func() { called = true })))
		if slice[0] != 1 || called {
			t.Errorf("after a fault, the slice is %v and called is %v", slice, called)
		}
	})
}

//braid:kernel
func pokeAt(x []int, at *int) { x[*at] = 1 }

func TestFaultEndsEnclosingLoops(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		forever, pass, x := Array(t, dev, []bool{true}), Zeros[int](t, dev), Zeros[int](t, dev, 3)
		g := braid.NewGraph(dev)
		_, added := g.Add(braid.While(forever, braid.Repeat(math.MaxInt, pokeAtOp(x, pass), bumpOp(pass, 1)))), Here()
		e := Instantiate(t, g)
		for range 2 { // on two streams
			OK(t, Run(t, dev, braid.Fill(pass, 0)))
			err := Launch(t, dev, e, 1)
			if wantFault(t, err).Reason != "index out of range [3] with length 3" || !strings.Contains(err.Error(), added) {
				t.Errorf("got %v, want the fault of the fourth pass at %s", err, added)
			}
		}
	})
}

func TestTheFirstErrorWins(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		invalid := braid.Fill[int](nil, 0)
		wantFault(t, Run(t, dev, faulting(t, dev), invalid))
		Fails(t, Run(t, dev, invalid, faulting(t, dev)), braid.ErrInvalid)
	})
}

func TestRefusedWorkFailsItsEvents(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		closedStream, closedFlow := dev.NewStream(), flow.New(dev)
		OK(t, errors.Join(closedStream.Close(), closedFlow.Close()))
		var (
			nilStream *braid.Stream
			nilFlow   *flow.Flow
		)
		closedGraph := func(op braid.Op) *braid.Graph {
			g := GraphOf(dev, op)
			OK(t, g.Close())
			return g
		}
		for name, c := range map[string]struct {
			submit func(braid.Op)
			kind   error
		}{
			"closed stream": {func(op braid.Op) { closedStream.Do(op) }, braid.ErrClosed},
			"closed flow":   {func(op braid.Op) { closedFlow.Do(op) }, braid.ErrClosed},
			"closed graph":  {func(op braid.Op) { closedGraph(op).Submit(dev.NewStream()) }, braid.ErrClosed},
			"closed child":  {func(op braid.Op) { dev.NewStream().Do(braid.Child(closedGraph(op))) }, braid.ErrClosed},
			"closed executable": {func(op braid.Op) {
				e := Instantiate(t, GraphOf(dev, op))
				OK(t, e.Close())
				e.Launch(dev.NewStream())
			}, braid.ErrClosed},
			"nil stream":            {func(op braid.Op) { nilStream.Do(op) }, braid.ErrInvalid},
			"nil flow":              {func(op braid.Op) { nilFlow.Do(op) }, braid.ErrInvalid},
			"graph on a nil stream": {func(op braid.Op) { GraphOf(dev, op).Submit(nil) }, braid.ErrInvalid},
			"closed graph on nil":   {func(op braid.Op) { closedGraph(op).Submit(nil) }, braid.ErrClosed},
		} {
			t.Run(name, func(t *testing.T) {
				x, e, out := Zeros[int](t, dev), dev.NewEvent(), []int{-1}
				c.submit(braid.Seq(braid.Fill(x, 7), braid.Record(e)))
				Fails(t, Run(t, dev, braid.Wait(e), braid.Download(out, x)), c.kind)
				Equal(t, out, []int{-1})
			})
		}
	})
}
