package linalg_test

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/linalg"
)

// alike returns two windows that go together element by element.
func alike[T linalg.Float](m *arena[T], scale int) (x, y window) {
	if m.random.IntN(2) == 0 {
		length := extent(m.random, 100*scale*scale)
		return m.vector(length), m.vector(length)
	}
	shape := Sequence(m.random.IntN(5), func(int) int { return extent(m.random, 2+scale) })
	return m.window(shape...), m.window(shape...)
}

func dotTrial[T linalg.Float](m *arena[T], scale int) trial[T] {
	x, y := alike(m, scale)
	result := m.window()
	return trial[T]{
		about: []window{result, x, y},
		op: func(whole *braid.Array[T]) braid.Op {
			return linalg.Dot(viewOf(whole, result), viewOf(whole, x), viewOf(whole, y))
		},
		onHost: func(data []T) { write(data, result, []float64{floats.Dot(read(data, x), read(data, y))}) },
	}
}

func TestDot(t *testing.T) { forAll(t, 40, dotTrial, dotTrial) }

func normTrial[T linalg.Float](m *arena[T], scale int) trial[T] {
	x, _ := alike(m, scale)
	result := m.window(1)
	return trial[T]{
		about:     []window{result, x},
		op:        func(whole *braid.Array[T]) braid.Op { return linalg.Norm(viewOf(whole, result), viewOf(whole, x)) },
		onHost:    func(data []T) { write(data, result, []float64{floats.Norm(read(data, x), 2)}) },
		tolerance: 2e-7,
	}
}

func TestNorm(t *testing.T) { forAll(t, 24, normTrial, normTrial) }

func checkNorm[T linalg.Float](t *testing.T, dev *braid.Device, want, tolerance float64, x ...T) {
	t.Helper()
	result := Zeros[T](t, dev)
	OK(t, Run(t, dev, linalg.Norm(result, Array(t, dev, x))))
	if got := Get(t, dev, result)[0]; !isNear(float64(got), want, tolerance) {
		t.Errorf("the norm of %v is %v, want %v", x, got, want)
	}
}

func TestNormOfExtremes(t *testing.T) {
	inf, nan := math.Inf(1), math.NaN()
	Each(t, func(t *testing.T, dev *braid.Device) {
		// Around ±480, the elements fall into different sums.
		for _, exponent := range []int{-1074, -1030, -700, -483, -482, 0, 477, 478, 700, 1020} {
			unit := math.Ldexp(1, exponent)
			checkNorm(t, dev, 13*unit, 4e-16, 3*unit, -12*unit, 0, 4*unit)
		}
		for _, exponent := range []int{-149, -100, 100, 124} {
			unit := float32(math.Ldexp(1, exponent))
			checkNorm(t, dev, float64(13*unit), 0, 3*unit, -12*unit, 0, 4*unit)
		}
		checkNorm(t, dev, 1e300, 4e-16, 1e-300, 1, 1e300)
		checkNorm(t, dev, math.MaxFloat64, 0, math.MaxFloat64)
		checkNorm(t, dev, inf, 0, math.MaxFloat64, math.MaxFloat64)
		checkNorm(t, dev, inf, 0, 1, -inf)
		checkNorm(t, dev, nan, 0, 0, nan)
		checkNorm(t, dev, nan, 0, inf, nan, 1e-300)
		checkNorm(t, dev, inf, 0, 1, float32(-inf))
	})
}

func axpyTrial[T linalg.Float](m *arena[T], scale int) trial[T] {
	x, y := alike(m, scale)
	if m.random.IntN(5) == 0 {
		x = y
	}
	alpha, isIndirect := m.window(), m.random.IntN(2) == 0
	return trial[T]{
		about: []any{y, alpha, x, isIndirect},
		op: func(whole *braid.Array[T]) braid.Op {
			if isIndirect {
				return linalg.AxpyIndirect(viewOf(whole, y), viewOf(whole, alpha), viewOf(whole, x))
			}
			return linalg.Axpy(viewOf(whole, y), m.data[alpha.start], viewOf(whole, x))
		},
		onHost: func(data []T) {
			sums := read(data, y)
			floats.AddScaled(sums, read(data, alpha)[0], read(data, x))
			write(data, y, sums)
		},
	}
}

func TestAxpy(t *testing.T) { forAll(t, 40, axpyTrial, axpyTrial) }

type metres float32

func TestDefinedElementTypes(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		checkNorm[metres](t, dev, 5, 0, 3, 4)
		a, c := Array(t, dev, slices.Repeat([]metres{1}, 48*48), 48, 48), Zeros[metres](t, dev, 48, 48)
		OK(t, Run(t, dev, linalg.MatMul(c, a, a)))
		Holds(t, dev, c, slices.Repeat([]metres{48}, 48*48)...)
	})
}
