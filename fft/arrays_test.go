package fft_test

// This file checks views, arguments that overlap, and arguments that are wrong.

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/fft"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
)

// A layout says where a matrix lies in some memory, in elements.
type layout struct{ offset, gap int }

func viewIn[T number, F realNumber](memory *braid.Array[F], l layout, shape []int) *braid.Array[T] {
	rows, cols := shape[0], shape[1]
	all := braid.Reinterpret[T](memory).View(braid.Span(l.offset, l.offset+rows*(cols+l.gap)))
	return all.Reshape(rows, cols+l.gap).View(braid.Box(braid.Span(0, rows), braid.Span(0, cols)))
}

// checkViews runs a transform between two views of one array, and checks that it changes nothing outside dst.
func checkViews[F realNumber, D, S number](t *testing.T, dev *braid.Device, f transform[D, S], axes []int, in, want grid, to, from layout) {
	t.Helper()
	size := 2 * (max(to.offset, from.offset) + in.shape[0]*max(in.shape[1], want.shape[1]) + 2*want.shape[0]*(1+max(to.gap, from.gap)) + len(want.data))
	memory := Array(t, dev, Sequence(size, func(i int) F { return F(i) }))
	defer memory.Close()
	dst, src := viewIn[D](memory, to, want.shape), viewIn[S](memory, from, in.shape)
	OK(t, Run(t, dev, braid.Upload(src, elements[S](in))))
	before, dstBefore := Get(t, dev, memory), Get(t, dev, dst)

	OK(t, Run(t, dev, f(dst, src, fft.Axes(axes...))))
	isClose(t, dev, fmt.Sprintf("%v at %+v to %v at %+v over %v", in.shape, from, want.shape, to, axes), dst, want)
	OK(t, Run(t, dev, braid.Upload(dst, dstBefore)))
	Equal(t, Get(t, dev, memory), before)
}

func checkAllViews[C complexNumber, F realNumber](t *testing.T, dev *braid.Device, r *rand.Rand, p problem, to, from layout) {
	t.Helper()
	in, half := noise(r, p.shape), noise(r, p.halfShape())
	checkViews[F](t, dev, fft.Forward[C], p.axes, in, in.forward(p.axes), to, from)
	checkViews[F](t, dev, fft.Inverse[C], p.axes, in, in.inverse(p.axes), to, from)
	checkViews[F](t, dev, fft.ForwardReal[C, F], p.axes, in, in.forwardReal(p.axes), to, from)
	checkViews[F](t, dev, fft.InverseReal[F, C], p.axes, half, half.inverseReal(p.axes, p.halvedLength()), to, from)
}

func TestViewsAndOverlaps(t *testing.T) {
	// Between them these have no step, one and several, with and without one that needs a second array.
	problems := []problem{
		whole(2, 4), whole(2, 1).only(1), whole(3, 8).only(1), whole(4, 3).only(1, 0), whole(2, 11).only(1), whole(11, 2),
		whole(2, 64).only(1), whole(16, 16), whole(2, 67).only(1), whole(2, 13*22).only(1), whole(1200, 5).only(0),
	}
	Each(t, func(t *testing.T, dev *braid.Device) {
		r := seeded()
		for i, p := range problems[:effort(dev, 1, len(problems), len(problems))] {
			apart := 2 * product(p.shape)
			for j, l := range [][2]layout{
				{{0, 0}, {0, 0}},
				{{1, 0}, {0, 0}},
				{{0, 0}, {1, 0}},
				{{2, 1}, {2, 1}},
				{{0, 2}, {3, 0}},
				{{apart, 0}, {0, 1}},
			} {
				if (i+j)%2 == 0 || RunsIR(dev) && !IsGPU(dev) {
					checkAllViews[complex64, float32](t, dev, r, p, l[0], l[1])
				} else {
					checkAllViews[complex128, float64](t, dev, r, p, l[0], l[1])
				}
			}
		}
	})
}

func TestErrorsNameTheUsersLine(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		other, err := braid.Open("cpu")
		OK(t, err)
		defer other.Close()
		a, wide, closed := Zeros[complex64](t, dev, 4, 6), Zeros[complex64](t, dev, 6, 4), Zeros[complex64](t, dev, 4, 6)
		samples, doubles, half := Zeros[float32](t, dev, 4, 6), Zeros[float64](t, dev, 4, 6), Zeros[complex64](t, dev, 4, 4)
		foreign, foreignEmpty := Zeros[complex64](t, other, 4, 6), Zeros[float32](t, other, 0, 6)
		OK(t, closed.Close())
		huge := braid.Temp[complex64](1<<58 + 1)
		var none *braid.Array[complex64]
		const submitted = "helpers.go" // what only a device can know is found where Run submits the op

		for _, c := range []struct {
			op         braid.Op
			line       string
			kind       error
			name, text string
		}{
			{fft.Forward(a, wide), Here(), braid.ErrInvalid, "Forward", "dst is 4×6 and src is 6×4"},
			{fft.Inverse(a, a.Reshape(-1)), Here(), braid.ErrInvalid, "Inverse", "src is 24"},
			{fft.Forward(huge, huge), Here(), braid.ErrInvalid, "Forward", "takes at most"},
			{fft.Forward(none, a), Here(), braid.ErrInvalid, "Forward", "argument dst"},
			{fft.Inverse(a, closed), Here(), braid.ErrClosed, "Inverse", "argument src"},
			{fft.Forward(a, a.Sub(9)), Here(), braid.ErrInvalid, "Forward", "argument src"},
			{fft.Forward(a, a, fft.Axes(2)), Here(), braid.ErrInvalid, "Forward", "no axis 2 in an array of rank 2"},
			{fft.Forward(a, a, fft.Axes(-3)), Here(), braid.ErrInvalid, "Forward", "no axis -3"},
			{fft.Forward(a, a, fft.Axes(1, -1)), Here(), braid.ErrInvalid, "Forward", "dimension 1 twice"},
			{fft.Forward(a, foreign), submitted, braid.ErrInvalid, "Forward", "device"},
			{fft.Forward(foreign, foreign, fft.Axes()), submitted, braid.ErrInvalid, "Forward", "device"},
			{fft.ForwardReal(a, samples), Here(), braid.ErrInvalid, "ForwardReal", "dst must have the extent 4 in dimension 1"},
			{fft.ForwardReal(half, samples, fft.Axes(1, 0)), Here(), braid.ErrInvalid, "ForwardReal", "extent 3 in dimension 0"},
			{fft.ForwardReal(half, samples, fft.Axes()), Here(), braid.ErrInvalid, "ForwardReal", "needs an axis"},
			{fft.ForwardReal(half, doubles), Here(), braid.ErrInvalid, "ForwardReal", "complex64 goes with float32"},
			{fft.ForwardReal(none, samples), Here(), braid.ErrInvalid, "ForwardReal", "argument dst"},
			{fft.InverseReal(samples, a), Here(), braid.ErrInvalid, "InverseReal", "src must have the extent 4"},
			{fft.InverseReal(samples, closed), Here(), braid.ErrClosed, "InverseReal", "argument src"},
			{fft.InverseReal(foreignEmpty, Zeros[complex64](t, dev, 0, 4)), submitted, braid.ErrInvalid, "InverseReal", "device"},
		} {
			Fails(t, Run(t, dev, c.op), c.kind, c.line, "fft."+c.name, c.text)
		}

		op := fft.Forward(a, a)
		OK(t, a.Close())
		Fails(t, Run(t, dev, op), braid.ErrClosed, submitted, "fft.Forward")
	})
}
