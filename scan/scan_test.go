package scan_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/kernel"
	"github.com/braid-gpu/braid/scan"
)

// sums returns 0 and then the running totals.
func sums[T kernel.Number](data []T) []T {
	totals := make([]T, len(data)+1)
	for i, v := range data {
		totals[i+1] = totals[i] + v
	}
	return totals
}

func check[T kernel.Number](t *testing.T, dev *braid.Device, sizes ...int) {
	t.Helper()
	r := rand.New(rand.NewPCG(1, 2))
	for _, n := range sizes {
		data := Sequence(n, func(int) T { return T(r.IntN(200) - 100) }) // exact in floats
		want, x, y := sums(data), Array(t, dev, data), Zeros[T](t, dev, n)
		OK(t, Run(t, dev, scan.Inclusive(y, x), scan.Exclusive(x, x)))
		Holds(t, dev, y, want[1:]...)
		Holds(t, dev, x, want[:n]...)
	}
}

func TestSizesAroundEachLevel(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		check[int32](t, dev, 0, 1, 2, 15, 16, 17, 255, 256, 257, 4095, 4096, 4097, 8192, 8500)
	})
}

func TestLargeArrays(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		check[int](t, dev, 2_000_003)
		if IsGPU(dev) { // where these have three levels of tiles
			check[int32](t, dev, 1<<24+1)
			check[float64](t, dev, 1<<25+77)
		}
	})
}

func TestElementTypes(t *testing.T) {
	type money int64
	Each(t, func(t *testing.T, dev *braid.Device) {
		check[uint8](t, dev, 1000)
		check[int16](t, dev, 1000)
		check[money](t, dev, 1000)
		check[float32](t, dev, 1000)
		check[float64](t, dev, 1000)
	})
}

func TestFloatSumsAreAccurateAndTheSameEverywhere(t *testing.T) {
	data := Sequence(20_000, func(i int) float32 { return 1 / float32(i+1) })
	exact := sums(Sequence(len(data), func(i int) float64 { return float64(data[i]) }))
	scanned := func(t *testing.T, dev *braid.Device) []float32 {
		x := Array(t, dev, data)
		OK(t, Run(t, dev, scan.Inclusive(x, x)))
		return Get(t, dev, x)
	}
	cpu, err := braid.Open("cpu")
	OK(t, err)
	defer cpu.Close()
	want := scanned(t, cpu)
	for i, sum := range want {
		if math.Abs(float64(sum)/exact[i+1]-1) > 1e-6 {
			t.Fatalf("sum %d is %v, want %v", i, sum, exact[i+1])
		}
	}
	Each(t, func(t *testing.T, dev *braid.Device) { Equal(t, scanned(t, dev), want) })
}

func TestAPrefixHasTheSumsOfAShorterArray(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		r := rand.New(rand.NewPCG(5, 6))
		for _, c := range []struct{ n, count int }{{0, 0}, {9, 0}, {9, 9}, {300, 17}, {9000, 4096}, {9000, 4200}} {
			data := Sequence(c.n, func(int) float32 { return float32(r.NormFloat64()) })
			got, want, count := Array(t, dev, data), Array(t, dev, data), Array(t, dev, []int32{int32(c.count)})
			first := want.View(braid.Span(0, c.count))
			OK(t, Run(t, dev, scan.InclusivePrefix(got, got, count), scan.ExclusivePrefix(got, got, count)))
			OK(t, Run(t, dev, scan.Inclusive(first, first), scan.Exclusive(first, first)))
			Equal(t, Get(t, dev, got), Get(t, dev, want))
		}
	})
}

func TestViewsAndLoops(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		const cols = 35
		want := Sequence(4*cols, func(i int) int { return i % 3 })
		m := Array(t, dev, want, 4, cols)
		middle := m.View(braid.Box(braid.Span(1, 3), braid.Span(0, cols)))
		OK(t, Run(t, dev, braid.Repeat(3, scan.Inclusive(middle, middle))))
		for range 3 {
			copy(want[cols:], sums(want[cols : 3*cols])[1:])
		}
		Holds(t, dev, m, want...)
	})
}

func TestBadArguments(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		x, m, closed := Zeros[int](t, dev, 4), Zeros[int](t, dev, 2, 3), Zeros[int](t, dev, 4)
		OK(t, closed.Close())
		Fails(t, Run(t, dev, scan.Inclusive(x, m)), braid.ErrInvalid, "scan.Inclusive", "dst has 4 elements and src has 6")
		Fails(t, Run(t, dev, scan.Inclusive[int](nil, nil)), braid.ErrInvalid, "nil")
		Fails(t, Run(t, dev, scan.Inclusive(nil, x)), braid.ErrInvalid, "argument dst", "nil")
		Fails(t, Run(t, dev, scan.Inclusive(x, x.View(braid.Span(2, 6)))), braid.ErrInvalid, "argument src", "[2:6]")
		Fails(t, Run(t, dev, scan.Inclusive(closed, x)), braid.ErrClosed, "argument dst")
	})
}
