package scan_test

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/scan"
)

// scanned returns 0 and then the inclusive sums, having checked that the exclusive ones agree.
func scanned[T float32 | float64](t *testing.T, dev *braid.Device, data []T) []T {
	t.Helper()
	x, y := Array(t, dev, data), Zeros[T](t, dev, len(data))
	OK(t, Run(t, dev, scan.Inclusive(y, x), scan.Exclusive(x, x)))
	sums := append([]T{0}, Get(t, dev, y)...)
	for i, sum := range Get(t, dev, x) {
		if sum != sums[i] && !math.IsNaN(float64(sum)) {
			t.Fatalf("exclusive sum %d is %v, but the inclusive one before it is %v", i, sum, sums[i])
		}
	}
	return sums
}

// checkDirections checks that each value moves the sum its own way or not at all.
func checkDirections[T float32 | float64](t *testing.T, dev *braid.Device, data []T) {
	t.Helper()
	sums := scanned(t, dev, data)
	for i, v := range data {
		if v >= 0 && sums[i+1] < sums[i] || v <= 0 && sums[i+1] > sums[i] {
			t.Fatalf("element %d of %d is %v, and takes the sum from %v to %v", i, len(data), v, sums[i], sums[i+1])
		}
	}
}

func TestSumsOfSparseWeightsNeverFall(t *testing.T) {
	weights := make([]float32, 129)
	weights[50], weights[67], weights[75], weights[92], weights[94] = 0.8, 0.3, 0.7, 0.6, 0.5
	Each(t, func(t *testing.T, dev *braid.Device) { checkDirections(t, dev, weights) })
}

func TestSumsMoveOnlyAsTheirValuesDo(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		r := rand.New(rand.NewPCG(3, 4))
		for trial := range 200 {
			sparseness, spread, isSigned := 1+r.IntN(20), 1+r.IntN(40), trial%4 == 3
			data := Sequence(1+r.IntN(1<<(1+trial%13)), func(int) float64 {
				if r.IntN(sparseness) > 0 {
					return 0
				}
				v := math.Ldexp(r.Float64(), r.IntN(spread))
				if isSigned && r.IntN(2) == 0 {
					return -v
				}
				return v
			})
			checkDirections(t, dev, data)
			checkDirections(t, dev, Sequence(len(data), func(i int) float32 { return float32(data[i]) }))
		}
	})
}

// The CPU goes through the tree level by level, and a GPU tile by tile.
func TestEveryDeviceGivesTheBitsOfTheCPU(t *testing.T) {
	cpu, err := braid.Open("cpu")
	OK(t, err)
	defer cpu.Close()
	Each(t, func(t *testing.T, dev *braid.Device) {
		r := rand.New(rand.NewPCG(7, 8))
		trials, longest := 4, 6_000
		if IsGPU(dev) {
			trials, longest = 60, 1_000_000
		}
		for trial := range trials {
			largest := []int{20, 40, 126, 128}[trial%4] // the sums of the last two may overflow
			data := Sequence(4097+r.IntN(longest), func(int) float32 {
				return float32(math.Ldexp(float64(r.IntN(3)-1)*r.Float64(), r.IntN(largest)))
			})
			want := scanned(t, cpu, data)
			for i, got := range scanned(t, dev, data) {
				if cmp.Compare(got, want[i]) != 0 {
					t.Fatalf("sum %d of %d is %v, and %v on the CPU", i, len(data), got, want[i])
				}
			}
		}
	})
}

func TestInfinityAndNaNSpoilOnlyLaterSums(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		for _, at := range []int{0, 5, 15, 250, 4090} {
			data := slices.Repeat([]float64{1}, at+100)
			data[at], data[at+12] = math.Inf(1), math.Inf(-1)
			want := sums(data)
			for i, got := range scanned(t, dev, data) {
				if got != want[i] && (!math.IsNaN(got) || !math.IsNaN(want[i])) {
					t.Fatalf("with infinity at %d, sum %d is %v, want %v", at, i, got, want[i])
				}
			}
		}
	})
}
