package fft_test

// This file has what the tests share: gonum's transforms of whole arrays, and a way to hold an op against them.

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/dsp/fourier"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/fft"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
)

// A grid is an array on the host.
type grid struct {
	shape []int
	data  []complex128
}

func product(factors []int) int {
	p := 1
	for _, factor := range factors {
		p *= factor
	}
	return p
}

// noise returns numbers that float32 holds exactly.
func noise(r *rand.Rand, shape []int) grid {
	return grid{shape, Sequence(product(shape), func(int) complex128 {
		return complex128(complex(r.Float32()-0.5, r.Float32()-0.5))
	})}
}

func (g grid) realPart() grid {
	return grid{g.shape, Sequence(len(g.data), func(i int) complex128 { return complex(real(g.data[i]), 0) })}
}

// mapLines replaces each line along a dimension with one of some length.
func (g grid) mapLines(dimension, length int, f func(line []complex128) []complex128) grid {
	shape := slices.Clone(g.shape)
	shape[dimension] = length
	result := grid{shape, make([]complex128, product(shape))}
	inner := product(shape[dimension+1:])
	line := make([]complex128, g.shape[dimension])
	for outer := range product(shape[:dimension]) {
		for i := range inner {
			for j := range line {
				line[j] = g.data[(outer*len(line)+j)*inner+i]
			}
			for j, v := range f(line)[:length] {
				result.data[(outer*length+j)*inner+i] = v
			}
		}
	}
	return result
}

func (g grid) forward(axes []int) grid {
	for _, axis := range axes {
		plan := fourier.NewCmplxFFT(g.shape[axis])
		g = g.mapLines(axis, plan.Len(), func(line []complex128) []complex128 { return plan.Coefficients(line, line) })
	}
	return g
}

func (g grid) inverse(axes []int) grid {
	for _, axis := range axes {
		plan := fourier.NewCmplxFFT(g.shape[axis])
		g = g.mapLines(axis, plan.Len(), func(line []complex128) []complex128 {
			for j := range line {
				line[j] /= complex(float64(len(line)), 0)
			}
			return plan.Sequence(line, line)
		})
	}
	return g
}

func (g grid) forwardReal(axes []int) grid {
	last := len(axes) - 1
	plan := fourier.NewFFT(g.shape[axes[last]])
	return g.mapLines(axes[last], plan.Len()/2+1, func(line []complex128) []complex128 {
		return plan.Coefficients(nil, Sequence(len(line), func(j int) float64 { return real(line[j]) }))
	}).forward(axes[:last])
}

// inverseReal gives the halved dimension n elements. Gonum ignores the same imaginary parts as NumPy.
func (g grid) inverseReal(axes []int, n int) grid {
	last := len(axes) - 1
	plan := fourier.NewFFT(n)
	return g.inverse(axes[:last]).mapLines(axes[last], n, func(line []complex128) []complex128 {
		samples := plan.Sequence(nil, line)
		return Sequence(n, func(j int) complex128 { return complex(samples[j]/float64(n), 0) })
	})
}

type number interface {
	float32 | float64 | complex64 | complex128
}

// elements converts a grid's data. It drops the imaginary parts if T is real.
func elements[T number](g grid) []T {
	result := make([]T, len(g.data))
	for i, v := range g.data {
		switch p := any(&result[i]).(type) {
		case *float32:
			*p = float32(real(v))
		case *float64:
			*p = real(v)
		case *complex64:
			*p = complex64(v)
		case *complex128:
			*p = v
		}
	}
	return result
}

func widened[T number](v T) complex128 {
	switch p := any(&v).(type) {
	case *float32:
		return complex(float64(*p), 0)
	case *float64:
		return complex(*p, 0)
	case *complex64:
		return complex128(*p)
	}
	return *any(&v).(*complex128)
}

// relativeError returns ‖got − want‖ / ‖want‖.
func relativeError[T number](got []T, want []complex128) float64 {
	var errors, norm float64
	for i, w := range want {
		e := widened(got[i]) - w
		errors += real(e)*real(e) + imag(e)*imag(e)
		norm += real(w)*real(w) + imag(w)*imag(w)
	}
	return math.Sqrt(errors / max(norm, math.SmallestNonzeroFloat64))
}

// epsilon returns the greatest relative error of one rounding to T.
func epsilon[T number]() float64 {
	if kind := reflect.TypeFor[T]().Kind(); kind == reflect.Float32 || kind == reflect.Complex64 {
		return 0x1p-24
	}
	return 0x1p-53
}

// isClose checks an array against gonum's result, which itself loses some digits at large primes.
func isClose[T number](t *testing.T, dev *braid.Device, what string, a *braid.Array[T], want grid) {
	t.Helper()
	tolerance := max(16*epsilon[T](), 1e-11)
	if e := relativeError(Get(t, dev, a), want.data); !(e <= tolerance) {
		t.Errorf("%s of %v has the relative error %.2g", what, reflect.TypeFor[T](), e)
	}
}

func arrayOf[T number](t *testing.T, dev *braid.Device, g grid) *braid.Array[T] {
	t.Helper()
	return Array(t, dev, elements[T](g), g.shape...)
}

// poisoned returns an array of NaNs.
func poisoned[T number](t *testing.T, dev *braid.Device, shape []int) *braid.Array[T] {
	t.Helper()
	nan := complex(math.NaN(), math.NaN())
	return arrayOf[T](t, dev, grid{shape, slices.Repeat([]complex128{nan}, product(shape))})
}

// A problem is a shape, and the dimensions to transform.
type problem struct{ shape, axes []int }

func whole(shape ...int) problem { return problem{shape, []int{0, 1, 2, 3}[:len(shape)]} }

func (p problem) only(axes ...int) problem { return problem{p.shape, axes} }

// halfShape returns that of the spectrum of real data.
func (p problem) halfShape() []int {
	shape := slices.Clone(p.shape)
	shape[p.axes[len(p.axes)-1]] = p.halvedLength()/2 + 1
	return shape
}

func (p problem) halvedLength() int { return p.shape[p.axes[len(p.axes)-1]] }

// A transform is one of the package's functions.
type transform[D, S number] func(dst *braid.Array[D], src *braid.Array[S], opts ...fft.Option) braid.Op

// check runs a transform between separate arrays, and checks both.
func check[D, S number](t *testing.T, dev *braid.Device, f transform[D, S], axes []int, in, want grid) {
	t.Helper()
	src, dst := arrayOf[S](t, dev, in), poisoned[D](t, dev, want.shape)
	defer src.Close()
	defer dst.Close()
	op := f(dst, src, fft.Axes(axes...))
	OK(t, Run(t, dev, op))
	name, _, _ := strings.Cut(op.String(), ":")
	isClose(t, dev, fmt.Sprintf("%s from %v over %v", name, in.shape, axes), dst, want)
	Equal(t, Get(t, dev, src), elements[S](in))
}

type complexNumber interface{ complex64 | complex128 }
type realNumber interface{ float32 | float64 }

func checkForward[C complexNumber](t *testing.T, dev *braid.Device, r *rand.Rand, p problem) {
	t.Helper()
	in := noise(r, p.shape)
	check(t, dev, fft.Forward[C], p.axes, in, in.forward(p.axes))
}

func checkInverse[C complexNumber](t *testing.T, dev *braid.Device, r *rand.Rand, p problem) {
	t.Helper()
	in := noise(r, p.shape)
	check(t, dev, fft.Inverse[C], p.axes, in, in.inverse(p.axes))
}

func checkForwardReal[C complexNumber, F realNumber](t *testing.T, dev *braid.Device, r *rand.Rand, p problem) {
	t.Helper()
	in := noise(r, p.shape)
	check(t, dev, fft.ForwardReal[C, F], p.axes, in, in.forwardReal(p.axes))
}

// checkInverseReal takes a spectrum that no real data has, so the parts to ignore are not zero.
func checkInverseReal[C complexNumber, F realNumber](t *testing.T, dev *braid.Device, r *rand.Rand, p problem) {
	t.Helper()
	in := noise(r, p.halfShape())
	check(t, dev, fft.InverseReal[F, C], p.axes, in, in.inverseReal(p.axes, p.halvedLength()))
}

// A checker holds one function, in one precision, against gonum.
type checker func(*testing.T, *braid.Device, *rand.Rand, problem)

var (
	complexCheckers = []checker{checkForward[complex64], checkInverse[complex128], checkInverse[complex64], checkForward[complex128]}
	realCheckers    = []checker{
		checkForwardReal[complex64, float32], checkInverseReal[complex128, float64],
		checkInverseReal[complex64, float32], checkForwardReal[complex128, float64],
	}
	checkers = slices.Concat(complexCheckers, realCheckers)
)

func seeded() *rand.Rand { return rand.New(rand.NewPCG(1, 2)) }

// effort returns the amount of work that suits a device.
func effort(dev *braid.Device, interpreter, cpu, gpu int) int {
	amount := cpu
	switch {
	case IsGPU(dev):
		amount = gpu
	case RunsIR(dev):
		amount = interpreter
	}
	if testing.Short() {
		return (amount + 3) / 4
	}
	return amount
}
