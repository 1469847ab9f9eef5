package numbers

import (
	"flag"
	"math"
	"testing"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/kernel"
)

var huge = flag.Bool("huge", false, "sum a thousand million values on the CPU too")

const tenth = float32(0.1)

//braid:kernel
func addTenths(_ kernel.Index, each int, total *kernel.Sum[float32]) {
	for range each {
		total.Add(tenth)
	}
}

//braid:kernel
func addTenthsOnce(n int, total *kernel.Sum[float32]) { addTenths(0, n, total) }

//braid:kernel
func addTenthsInBlocks(_ kernel.Thread, each int, total *kernel.Sum[float32]) {
	addTenths(0, each, total)
}

//braid:kernel
func addTenthsLocally(n int, out *float32) {
	var total kernel.Sum[float32]
	addTenths(0, n, &total)
	*out = total.Value()
}

//braid:kernel
func keep(dst, src *float32) { *dst = *src }

// checkTenths holds a sum to the bound that the manual states.
func checkTenths(t *testing.T, what string, got float32, n int) {
	t.Helper()
	exact := float64(tenth) * float64(n)
	if math.Abs(float64(got)-exact) > (1.2e-7+1.2e-16*float64(n))*exact {
		t.Errorf("%s: the sum of %d tenths is %v, want %v", what, n, got, exact)
	}
}

func TestLongFloat32SumsAreAccurate(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		const n = 100_000
		total := Zeros[float32](t, dev)
		for what, op := range map[string]braid.Op{
			"many indices":   addTenthsOp(braid.Span(0, n), 1, total),
			"few indices":    addTenthsOp(braid.Span(0, 2), n/2, total),
			"once":           addTenthsOnceOp(n, total),
			"blocks":         addTenthsInBlocksOp(braid.Blocks(2).Threads(5), n/10, total),
			"local variable": addTenthsLocallyOp(n, total),
		} {
			OK(t, Run(t, dev, op))
			checkTenths(t, what, Get(t, dev, total)[0], n)
		}
	})
}

func TestFloat32SumsOfVeryManyIndicesAreAccurate(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		sizes := []int{1e6, 3e7}
		if *huge || IsGPU(dev) {
			sizes = append(sizes, 1e8, 1e9)
		}
		total := Zeros[float32](t, dev)
		for _, n := range sizes {
			OK(t, Run(t, dev, addTenthsOp(braid.Span(0, n), 1, total)))
			checkTenths(t, "one launch", Get(t, dev, total)[0], n)
		}
	})
}

func TestOptimisedFloat32SumsAreAccurate(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		indices, each := 4, 5000
		if IsGPU(dev) {
			indices = 5000
		}
		first, second, kept := Zeros[float32](t, dev), Zeros[float32](t, dev), Zeros[float32](t, dev)
		body := braid.Seq(addTenthsOp(braid.Span(0, indices), each, first), addTenthsOp(braid.Span(0, indices), each/2, second), keepOp(kept, first))
		for what, op := range map[string]braid.Op{"fused and folded": body, "persistent": braid.Repeat(8, body)} {
			OK(t, Run(t, dev, braid.Fill(kept, 0), braid.Fill(second, 0)))
			OK(t, Launch(t, dev, Instantiate(t, GraphOf(dev, op)), 1))
			checkTenths(t, what, Get(t, dev, kept)[0], indices*each)
			checkTenths(t, what, Get(t, dev, second)[0], indices*each/2)
		}
	})
}

func TestFloat32SumIsAccurateInAUnitTest(t *testing.T) {
	const n = 3e7 // past where adding a tenth to a float32 changes nothing
	var total kernel.Sum[float32]
	addTenths(0, n, &total)
	checkTenths(t, "Value", total.Value(), n)
}

//braid:kernel
func addToOwn(i kernel.Index, floats []kernel.Sum[float32], bytes []kernel.Sum[int8], n int) {
	for range n {
		floats[i].Add(tenth)
		bytes[i].Add(-3)
	}
}

func TestArraysOfSums(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		const n = 10_000
		floats, bytes := Zeros[kernel.Sum[float32]](t, dev, 2), Zeros[kernel.Sum[int8]](t, dev, 2)
		OK(t, Run(t, dev, addToOwnOp(floats.Range(), floats, bytes, n)))
		checkTenths(t, "an element", Get(t, dev, floats)[1].Value(), n)
		if got := Get(t, dev, bytes)[1].Value(); got != -48 {
			t.Errorf("the sum of int8s is %d, want it to wrap to -48", got)
		}
	})
}
