package suite

import (
	"math"
	"testing"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/kernel"
)

// This file checks that kernels mean what Go says, by also calling them directly.

type integer interface {
	~int8 | ~int16 | ~int32 | ~int64 | ~uint8 | ~uint16 | ~uint32 | ~uint64
}

func b2u(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}

const resultsPerType = 20

func intOps[T integer](out []uint64, a, b uint64) {
	x, y := T(a), T(b)
	out[0], out[1], out[2], out[3] = uint64(x+y), uint64(x-y), uint64(x*y), uint64(-x)
	if y != 0 {
		out[4], out[5] = uint64(x/y), uint64(x%y)
	}
	out[6], out[7], out[8], out[9], out[10] = uint64(x&y), uint64(x|y), uint64(x^y), uint64(x&^y), uint64(^x)
	out[11], out[12] = uint64(x<<b), uint64(x>>b)
	out[13], out[14] = uint64(min(x, y)), uint64(max(x, y, 3))
	out[15] = b2u(x < y) | b2u(x <= y)<<1 | b2u(x > y)<<2 | b2u(x >= y)<<3 | b2u(x == y)<<4 | b2u(x != y)<<5
	out[16], out[17] = math.Float64bits(float64(x)), uint64(math.Float32bits(float32(x)))
	out[18], out[19] = uint64(int8(x)), uint64(uint16(x))+uint64(int32(x))
}

//braid:kernel
func integers(i, j kernel.Index, values []uint64, out kernel.Mat[uint64]) {
	a, b, row := values[i], values[j], out.Row(i*len(values)+j)
	intOps[int8](row, a, b)
	intOps[int16](row[resultsPerType:], a, b)
	intOps[int32](row[2*resultsPerType:], a, b)
	intOps[int64](row[3*resultsPerType:], a, b)
	intOps[uint8](row[4*resultsPerType:], a, b)
	intOps[uint16](row[5*resultsPerType:], a, b)
	intOps[uint32](row[6*resultsPerType:], a, b)
	intOps[uint64](row[7*resultsPerType:], a, b)
}

// checkPairs compares a kernel over all pairs of values with direct calls.
func checkPairs[T any](t *testing.T, values []T, width int,
	native func(i, j int, values []T, out kernel.Mat[uint64]),
	op func(braid.Range, *braid.Array[T], *braid.Array[uint64]) braid.Op,
) {
	n := len(values)
	want := make([]uint64, n*n*width)
	for pair := range n * n {
		native(pair/n, pair%n, values, kernel.NewMat(want, n*n, width, width))
	}
	Each(t, func(t *testing.T, dev *braid.Device) {
		out := Zeros[uint64](t, dev, n*n, width)
		OK(t, Run(t, dev, op(braid.Box(braid.Span(0, n), braid.Span(0, n)), Array(t, dev, values), out)))
		for at, got := range Get(t, dev, out) {
			if pair := at / width; got != want[at] {
				t.Fatalf("result %d of %v and %v is %#x, want %#x", at%width, values[pair/n], values[pair%n], got, want[at])
			}
		}
	})
}

func TestIntegerArithmetic(t *testing.T) {
	values := []uint64{0, 1, 2, 7, 31, 32, 40, 63, 64, 65, 0x123456789abcdef1, 1<<24 + 1, 1<<63 + 1<<39 + 1}
	for _, bits := range []int{7, 8, 15, 16, 31, 32, 63} {
		values = append(values, 1<<bits, 1<<bits-1)
	}
	for _, v := range []uint64{1, 2, 7, 8} {
		values = append(values, -v)
	}
	checkPairs(t, values, 8*resultsPerType, integers, integersOp)
}

// floatBits makes all NaNs alike.
func floatBits(x float64) uint64 {
	if math.IsNaN(x) {
		return 1
	}
	return math.Float64bits(x)
}

func floatOps[T float32 | float64](out []uint64, x, y T) {
	out[0], out[1], out[2] = floatBits(float64(x+y)), floatBits(float64(x-y)), floatBits(float64(x*y))
	out[3], out[4] = floatBits(float64(x/y)), floatBits(float64(-x))
	out[5], out[6] = floatBits(float64(min(x, y))), floatBits(float64(max(x, y)))
	out[7] = b2u(x < y) | b2u(x <= y)<<1 | b2u(x > y)<<2 | b2u(x >= y)<<3 | b2u(x == y)<<4 | b2u(x != y)<<5
	out[8] = floatBits(float64(T(x*y) + 0.1)) //nolint:unconvert // the conversion forbids a fused multiply-add
	if x > -100 && x < 100 {
		out[9], out[10] = uint64(int8(x)), uint64(int64(x))+uint64(uint32(x*x))
	}
}

//braid:kernel
func floats(i, j kernel.Index, values []float64, out kernel.Mat[uint64]) {
	x, y, row := values[i], values[j], out.Row(i*len(values)+j)
	floatOps(row, x, y)
	floatOps(row[11:], float32(x), float32(y))
	rest := row[22:]
	rest[0], rest[1], rest[2] = floatBits(math.Abs(x)), floatBits(math.Sqrt(x)), floatBits(math.FMA(x, y, -1))
	rest[3], rest[4], rest[5] = floatBits(math.Floor(x)), floatBits(math.Ceil(x)), floatBits(math.Trunc(x))
	rest[6], rest[7] = floatBits(math.RoundToEven(x)), floatBits(math.Inf(i-j))
}

func TestFloatArithmetic(t *testing.T) {
	values := []float64{math.NaN()}
	for _, v := range []float64{0, 0.1, 0.5, 1, 1.5, 2.5, 10, 1.0 / 3, 99.9, 1e-40, 5e-324, 1e38, 1e308, math.Inf(1)} {
		values = append(values, v, math.Copysign(v, -1))
	}
	checkPairs(t, values, 30, floats, floatsOp)
}

func divide(a, b int) (q, r int) {
	if b == 0 {
		return -1, a
	}
	return a / b, a % b
}

func order(lo, hi *int) {
	if *lo > *hi {
		*lo, *hi = *hi, *lo
	}
}

type meters int

func (m meters) doubled() meters { return m * 2 }

//braid:kernel
func control(i, j kernel.Index, values []int, out kernel.Mat[uint64]) {
	a, b, row := values[i], values[j], out.Row(i*len(values)+j)
	order(&a, &b)
	x, y := a, b
	for y != 0 { // swaps the block's parameters
		x, y = y, x%y
	}
	q, r := divide(b, a)
	sum := 0
outer:
	for k, v := range values {
		for n := range k {
			switch {
			case n == a:
				continue outer
			case v > b && n > 2:
				break outer
			case n%2 == 0 || v == 0:
				sum += n
				fallthrough
			default:
				sum += v
			}
		}
	}
	steps := 0
again:
	if b > 1 {
		b, steps = b/2, steps+1
		goto again
	}
	tail := values[1:5:6]
	for len(tail) > 1 && tail[0] < a {
		tail = tail[1:]
	}
	last := &row[7]
	row[0], row[1], row[2], row[3], row[4] = uint64(x), uint64(q), uint64(r), uint64(sum), uint64(meters(steps).doubled())
	row[5], row[6], *last = uint64(tail[:cap(tail)][cap(tail)-1]+len(tail)), b2u(a > 2 == (b > 0)), uint64(out.Rows()*out.Cols())
}

func TestControlFlowAndHelpers(t *testing.T) {
	checkPairs(t, []int{0, 1, 2, 3, 6, 9, 35, -4, 1000}, 8, control, controlOp)
}

//braid:kernel
func scalars(a int8, b uint16, c float32, d bool, e meters, f uint32, out []float64, flag *bool) {
	out[0], out[1], out[2], out[3], out[4] = float64(a), float64(b), float64(c), float64(e), float64(f)
	*flag = d != *flag
}

func TestScalarArguments(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		out, flag := Zeros[float64](t, dev, 5), Zeros[bool](t, dev)
		OK(t, Run(t, dev, scalarsOp(-3, 65535, 0.25, true, -1<<40, 1<<31, out, flag)))
		Holds(t, dev, out, -3, 65535, 0.25, -1<<40, 1<<31)
		Holds(t, dev, flag, true)
	})
}
