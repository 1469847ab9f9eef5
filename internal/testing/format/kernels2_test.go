package format

import (
	"errors"
	"math"
	"testing"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	v2 "github.com/braid-gpu/braid/internal/testing/format/testdata/v2kernels"
	"github.com/braid-gpu/braid/internal/testing/format/testdata/v2kernels/solver"
	"github.com/braid-gpu/braid/internal/testing/format/testdata/v2kernels/tables"
	"github.com/braid-gpu/braid/kernel"
)

func TestTheFileWithKernelsIsAsVersion2WroteIt(t *testing.T) {
	checkPinned(t, "v2kernels", v2.Generated, "620227188a50cd9d9b10f16e81d288267ee60d95d229f1264cd40b19c9bd589b")
}

func TestVersion2Tables(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		out := Zeros[int32](t, dev, 4)
		OK(t, Run(t, dev, v2.LookUpOp(out.Range(), out)))
		Holds(t, dev, out, 157, 259, 372, 474)

		weights := Zeros[float32](t, dev, 4)
		OK(t, Run(t, dev, v2.WeighOp(braid.Span(0, 3), weights)))
		Holds(t, dev, weights, 0.5, 0.25, 2, 0)
		err := Run(t, dev, v2.WeighOp(weights.Range(), weights))
		if f, ok := errors.AsType[*braid.Fault](err); !ok || f.Reason != "odd" {
			t.Errorf("got error %v, want the kernel's own", err)
		}

		tables.Primes[0]++
		defer func() { tables.Primes[0]-- }()
		Fails(t, Run(t, dev, v2.LookUpOp(out.Range(), out)), braid.ErrStale, "Primes")
	})
}

func TestVersion2Parameters(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		v := Array(t, dev, []int{5, 5, 5, 5}, 2, 1, 1, 2)
		OK(t, Run(t, dev, v2.NumberOp(v.Range(), v)))
		Holds(t, dev, v, 5, 6, 1005, 1006)

		out := Zeros[int](t, dev, 2)
		layers := [2]v2.LayerArrays{{Weights: v.Reshape(2, 2), Bias: 10}, {Weights: v.Sub(1).Sub(0), Bias: 20}}
		OK(t, Run(t, dev, v2.LayersOp(out.Range(), out, layers, v2.Large{0: 7, 1: 100, 999: 3})))
		Holds(t, dev, out, 116, 1029)
	})
}

func TestVersion2GenericKernels(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		y := Array(t, dev, []float64{8, 8})
		OK(t, Run(t, dev, solver.Step(v2.Decay{Rate: 1}, y), solver.Step(&v2.Growth{Rate: 4}, y)))
		Holds(t, dev, y, 12, 8)

		type element = solver.Tagged[[3]int16]
		dst := Zeros[element](t, dev, 2)
		OK(t, Run(t, dev, solver.Gather(dst, Array(t, dev, [][3]int16{{1, 2, 3}, {4, 5, 6}}), [3]int16{7, 8, 9})))
		Holds(t, dev, dst, element{Tag: 0, Value: [3]int16{7, 8, 9}}, element{Tag: 1, Value: [3]int16{1, 2, 3}})
	})
}

func TestVersion2Reductions(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		x := Array(t, dev, []float32{1, 2, 3, 4, 5, 6}, 3, 2)
		own := Zeros[kernel.Sum[complex64]](t, dev, 3)
		turned := Zeros[complex64](t, dev)
		best := Zeros[v2.Best](t, dev)
		sums := Zeros[float32](t, dev, 2)
		mins := Zeros[int8](t, dev, 2)
		maxes := Zeros[uint16](t, dev, 2)
		OK(t, Run(t, dev, v2.ReduceOp(own.Range(), x, own, turned, best, sums, mins, maxes)))
		if got := Get(t, dev, own)[2].Value(); got != 11+6i {
			t.Errorf("the last row's own sum is %v", got)
		}
		Holds(t, dev, turned, 21+12i)
		Holds(t, dev, best, v2.Best{30, 12})
		Holds(t, dev, sums, 14, 7)
		Holds(t, dev, mins, -6, -4)
		Holds(t, dev, maxes, 6, 4)
	})
}

func TestVersion2Atomics(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		c := Zeros[v2.Counters](t, dev)
		OK(t, Run(t, dev, v2.CountOp(braid.Span(0, 100), c)))
		Holds(t, dev, c, v2.Counters{Bytes: [2]uint8{0, 44}, Short: 99, Least: -99, Found: 0.5, Vector: [3]float32{100, 200, 300}, Guarded: 4950})
	})
}

func TestVersion2Language(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		x := Array(t, dev, []int{4, 14})
		pairs := Zeros[v2.Pair](t, dev, 2)
		OK(t, Run(t, dev, v2.StackOp(x.Range(), x), v2.SwapOp(braid.Blocks(1).Threads(2), pairs)))
		Holds(t, dev, x, 418, 722)
		Holds(t, dev, pairs, v2.Pair{Rank: 1, Odd: true}, v2.Pair{})
	})
}

func TestVersion2Floats(t *testing.T) {
	var wantExact [36]float32
	var wantNear [13]float64
	v2.Floats(&wantExact, &wantNear, 0.3, 2.5)
	Each(t, func(t *testing.T, dev *braid.Device) {
		exact := Zeros[[36]float32](t, dev)
		near := Zeros[[13]float64](t, dev)
		OK(t, Run(t, dev, v2.FloatsOp(exact, near, 0.3, 2.5)))
		Holds(t, dev, exact, wantExact)
		for i, got := range Get(t, dev, near)[0] {
			if isClose := math.Abs(got-wantNear[i]) < 1e-5; !isClose {
				t.Errorf("function %d gives %v, want %v", i, got, wantNear[i])
			}
		}
	})
}
