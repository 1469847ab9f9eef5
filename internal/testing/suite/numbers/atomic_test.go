package numbers

import (
	"math"
	"slices"
	"testing"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/kernel"
)

//braid:kernel
func addEach(i kernel.Index, sums, old, addends []float32) {
	old[i] = kernel.AtomicAdd(&sums[i], addends[i])
}

//braid:kernel
func addAll(i kernel.Index, sum *float32, addends []float32) { kernel.AtomicAdd(sum, addends[i]) }

func sameFloat(x, y float32) bool {
	return math.Float32bits(x) == math.Float32bits(y) || math.IsNaN(float64(x)) && math.IsNaN(float64(y))
}

func TestAtomicAddKeepsSubnormals(t *testing.T) {
	values := []float32{0, math.SmallestNonzeroFloat32, 1e-40, 1, float32(math.Inf(1)), float32(math.NaN())}
	for _, exponent := range []int{-126, -125, -110, -104, -103, -102, -101, -100, -99} {
		power := float32(math.Ldexp(1, exponent))
		values = append(values, power, math.Nextafter32(power, 0), math.Nextafter32(power, 1))
	}
	for _, v := range values {
		values = append(values, -v)
	}
	var starts, addends []float32
	for _, start := range values {
		starts = append(starts, slices.Repeat([]float32{start}, len(values))...)
		addends = append(addends, values...)
	}
	Each(t, func(t *testing.T, dev *braid.Device) {
		sums, old := Array(t, dev, starts), Zeros[float32](t, dev, len(starts))
		OK(t, Run(t, dev, addEachOp(sums.Range(), sums, old, Array(t, dev, addends))))
		returned := Get(t, dev, old)
		for i, got := range Get(t, dev, sums) {
			if want := starts[i] + addends[i]; !sameFloat(got, want) || !sameFloat(returned[i], starts[i]) {
				t.Errorf("adding %g to %g gives %g and returns %g, want %g", addends[i], starts[i], got, returned[i], want)
			}
		}
	})
}

func TestContendedAtomicAddsOfSubnormalsAreAllCounted(t *testing.T) {
	const n = 5000
	Each(t, func(t *testing.T, dev *braid.Device) {
		sum, addends := Zeros[float32](t, dev), Array(t, dev, slices.Repeat([]float32{math.SmallestNonzeroFloat32, 0}, n))
		OK(t, Run(t, dev, addAllOp(addends.Range(), sum, addends)))
		Holds(t, dev, sum, math.Float32frombits(n))
	})
}
