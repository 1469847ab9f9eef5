package linalg_test

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/linalg"
)

// choices are the options of a product.
type choices struct{ transposeA, transposeB, accumulate bool }

func (c choices) options() []linalg.Option {
	opts := make([]linalg.Option, 3)
	if c.transposeA {
		opts[0] = linalg.TransposeA()
	}
	if c.transposeB {
		opts[1] = linalg.TransposeB()
	}
	if c.accumulate {
		opts[2] = linalg.Accumulate()
	}
	return opts
}

func shapeOf(isTransposed bool, rows, cols int) []int {
	if isTransposed {
		return []int{cols, rows}
	}
	return []int{rows, cols}
}

// productTrial multiplies matrices of some extents, singly or in batches, with any options.
func productTrial[T linalg.Float](m *arena[T], planes, rows, cols, depth int) trial[T] {
	opt := choices{pick(m.random, false, true), pick(m.random, false, true), pick(m.random, false, true)}
	// These are the extents before those of a matrix, for c, a and b.
	many, one := []int{planes}, []int{1}
	batches := pick(m.random, [3][]int{}, [3][]int{}, [3][]int{many, many, many}, [3][]int{many, nil, many}, [3][]int{many, many, nil}, [3][]int{many, one, many})
	a := m.window(slices.Concat(batches[1], shapeOf(opt.transposeA, rows, depth))...)
	b := m.window(slices.Concat(batches[2], shapeOf(opt.transposeB, depth, cols))...)
	c := m.window(slices.Concat(batches[0], []int{rows, cols})...)
	return trial[T]{
		about: []any{c, a, b, opt},
		op: func(whole *braid.Array[T]) braid.Op {
			return linalg.MatMul(viewOf(whole, c), viewOf(whole, a), viewOf(whole, b), opt.options()...)
		},
		onHost: func(data []T) {
			sums, left, right := read(data, c), read(data, a), read(data, b)
			if !opt.accumulate {
				clear(sums)
			}
			for plane := 0; depth > 0 && plane*rows*cols < len(sums); plane++ {
				var product mat.Dense
				product.Mul(planeOf(left, a, plane, opt.transposeA), planeOf(right, b, plane, opt.transposeB))
				floats.Add(sums[plane*rows*cols:][:rows*cols], product.RawMatrix().Data)
			}
			write(data, c, sums)
		},
	}
}

func smallProduct[T linalg.Float](m *arena[T], scale int) trial[T] {
	return productTrial(m, extent(m.random, 3), extent(m.random, 10*scale), extent(m.random, 10*scale), extent(m.random, 10*scale))
}

func TestMatMul(t *testing.T) { forAll(t, 100, smallProduct, smallProduct) }

// deepProduct has sums that a GPU cuts into slices, and panels that a CPU takes in several groups.
func deepProduct[T linalg.Float](m *arena[T], scale int) trial[T] {
	return productTrial(m, 2, 2+m.random.IntN(scale*scale), 2+m.random.IntN(2*scale*scale), 1024+m.random.IntN(300*scale))
}

func TestMatMulOfLongSums(t *testing.T) { forAll(t, 16, deepProduct, deepProduct) }

// wideProduct has few rows, and a factor b that a CPU does not pack.
func wideProduct[T linalg.Float](m *arena[T], scale int) trial[T] {
	return productTrial(m, 2, 2+m.random.IntN(scale*scale), 96+m.random.IntN(4*scale*scale*scale), 96+m.random.IntN(9))
}

func TestMatMulOfFewRows(t *testing.T) { forAll(t, 16, wideProduct, wideProduct) }

func largeProduct[T linalg.Float](m *arena[T], scale int) trial[T] {
	side := func() int { return scale + m.random.IntN(scale) }
	return productTrial(m, 2, side(), side(), side())
}

// These take a GPU's large tiles, and a CPU's patches or strips.
func TestLargeMatMul(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		cases, leastSide := 12, 45
		if IsGPU(dev) {
			cases, leastSide = 4, 400
		}
		for seed := range cases {
			try(t, dev, 2*seed, leastSide, largeProduct[float32])
			try(t, dev, 2*seed+1, leastSide, largeProduct[float64])
		}
	})
}

func matVecTrial[T linalg.Float](m *arena[T], scale int) trial[T] {
	opt := choices{transposeA: pick(m.random, false, true), accumulate: pick(m.random, false, true)}
	rows, cols := extent(m.random, 40*scale), extent(m.random, 40*scale)
	a, x, y := m.window(shapeOf(opt.transposeA, rows, cols)...), m.vector(cols), m.vector(rows)
	return trial[T]{
		about: []any{y, a, x, opt},
		op: func(whole *braid.Array[T]) braid.Op {
			return linalg.MatVec(viewOf(whole, y), viewOf(whole, a), viewOf(whole, x), opt.options()...)
		},
		onHost: func(data []T) {
			sums := read(data, y)
			if !opt.accumulate {
				clear(sums)
			}
			if rows > 0 && cols > 0 {
				var product mat.VecDense
				product.MulVec(planeOf(read(data, a), a, 0, opt.transposeA), mat.NewVecDense(cols, read(data, x)))
				floats.Add(sums, product.RawVector().Data)
			}
			write(data, y, sums)
		},
	}
}

func TestMatVec(t *testing.T) { forAll(t, 48, matVecTrial, matVecTrial) }

// Neither the old result nor the zeros that fill up a panel may reach the new result.
func TestMatMulKeepsInfinitiesApart(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		const n = 43
		ones := slices.Repeat([]float64{1}, n*n)
		a, b, c := Array(t, dev, ones, n, n), Array(t, dev, ones, n, n), Zeros[float64](t, dev, n, n)
		OK(t, Run(t, dev, braid.Fill(a.Sub(n-1).Sub(0), math.Inf(1)), braid.Fill(c, math.NaN()), linalg.MatMul(c, a, b)))
		Holds(t, dev, c, append(slices.Repeat([]float64{n}, n*(n-1)), slices.Repeat([]float64{math.Inf(1)}, n)...)...)
	})
}

func transposeTrial[T linalg.Float](m *arena[T], scale int) trial[T] {
	batch := pick(m.random, nil, []int{extent(m.random, 3)})
	rows, cols := extent(m.random, 20*scale), extent(m.random, 20*scale)
	src, dst := m.window(slices.Concat(batch, []int{rows, cols})...), m.window(slices.Concat(batch, []int{cols, rows})...)
	return trial[T]{
		about: []window{dst, src},
		op:    func(whole *braid.Array[T]) braid.Op { return linalg.Transpose(viewOf(whole, dst), viewOf(whole, src)) },
		onHost: func(data []T) {
			var transposed []float64
			for elements, plane := read(data, src), 0; len(transposed) < len(elements); plane++ {
				transposed = append(transposed, mat.DenseCopyOf(planeOf(elements, src, plane, true)).RawMatrix().Data...)
			}
			write(data, dst, transposed)
		},
	}
}

func TestTranspose(t *testing.T) { forAll(t, 32, transposeTrial, transposeTrial) }

// checkTransposeInPlace transposes a batch whose elements are made from their numbers.
func checkTransposeInPlace[T comparable](t *testing.T, dev *braid.Device, planes, rows, cols int, element func(int) T) {
	t.Helper()
	a := Array(t, dev, Sequence(planes*rows*cols, element), planes, rows, cols)
	OK(t, Run(t, dev, linalg.Transpose(a.Reshape(planes, cols, rows), a)))
	Equal(t, Get(t, dev, a), Sequence(a.Len(), func(at int) T {
		plane, j, i := at/(rows*cols), at/rows%cols, at%rows
		return element((plane*rows+i)*cols + j)
	}))
}

func TestTransposeOfAnyElements(t *testing.T) {
	type pixel struct {
		level uint16
		isSet bool
	}
	Each(t, func(t *testing.T, dev *braid.Device) {
		rows, cols := 301, 450 // enough for a GPU to use tiles
		if dev.Info().Name == Interpreter {
			rows, cols = 5, 7
		}
		checkTransposeInPlace(t, dev, 2, rows, cols, func(i int) uint8 { return uint8(i % 251) })
		checkTransposeInPlace(t, dev, 2, rows, cols, func(i int) pixel { return pixel{uint16(i), i%3 == 0} })
		checkTransposeInPlace(t, dev, 2, rows, cols, func(i int) float64 { return float64(i) })
		checkTransposeInPlace(t, dev, 2, rows, cols, func(i int) complex128 { return complex(float64(i), -1) })
		checkTransposeInPlace(t, dev, 2, rows, cols, func(i int) [13]int32 { return [13]int32{0: int32(i), 12: int32(-i)} })
	})
}
