package atomics

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/kernel"
)

type float interface{ ~float32 | ~float64 }

// same reports whether two floats are both NaN, or have the same value and sign.
func same[T float](x, y T) bool {
	a, b := float64(x), float64(y)
	return math.IsNaN(a) && math.IsNaN(b) || math.Float64bits(a) == math.Float64bits(b)
}

// applyEach takes three elements that are equal, and leaves in them the results of three operations with one operand.
//
//braid:kernel
func applyEach[T float](i kernel.Index, results, olds [][3]T, swapped []bool, operands []T) {
	olds[i][0] = kernel.AtomicMin(&results[i][0], operands[i])
	olds[i][1] = kernel.AtomicMax(&results[i][1], operands[i])
	swapped[i] = kernel.AtomicCompareAndSwap(&results[i][2], operands[i], 42)
}

func checkEdges[T float](t *testing.T, dev *braid.Device) {
	var edges []T
	for _, x := range []float64{0, 1e-40, 1.5, math.Inf(1), math.NaN()} {
		edges = append(edges, T(x), -T(x))
	}
	var starts [][3]T
	var operands []T
	for _, start := range edges {
		starts = append(starts, slices.Repeat([][3]T{{start, start, start}}, len(edges))...)
		operands = append(operands, edges...)
	}
	results := Array(t, dev, starts)
	olds := Zeros[[3]T](t, dev, len(starts))
	swapped := Zeros[bool](t, dev, len(starts))
	OK(t, Run(t, dev, applyEachOp(results.Range(), results, olds, swapped, Array(t, dev, operands))))

	returned, didSwap := Get(t, dev, olds), Get(t, dev, swapped)
	for i, got := range Get(t, dev, results) {
		start, operand := starts[i][0], operands[i]
		want := [3]T{min(start, operand), max(start, operand), start}
		if same(start, operand) {
			want[2] = 42
		}
		returnsOld := same(returned[i][0], start) && same(returned[i][1], start)
		if !slices.EqualFunc(got[:], want[:], same) || !returnsOld || didSwap[i] != same(start, operand) {
			t.Errorf("min, max and compare-and-swap of %g with %g leave %g, want %g; they return %g and %t", start, operand, got, want, returned[i][:2], didSwap[i])
		}
	}
}

func TestFloatAtomicsOnZerosInfinitiesAndNaNs(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		checkEdges[float32](t, dev)
		checkEdges[float64](t, dev)
	})
}

//braid:kernel
func bound[T float](i kernel.Index, groups [][4]T, values []T) {
	g, v := &groups[i%len(groups)], values[i]
	kernel.AtomicMin(&g[0], v)
	kernel.AtomicMax(&g[1], v)
	for {
		old := kernel.AtomicLoad(&g[2])
		if kernel.AtomicCompareAndSwap(&g[2], old, old+v) {
			break
		}
	}
	// A NaN stays, whichever operation has stored it.
	kernel.AtomicMax(&g[3], v*0)
	kernel.AtomicMin(&g[3], 0)
}

func checkBounds[T float](t *testing.T, dev *braid.Device) {
	random := rand.New(rand.NewPCG(3, 4))
	values := Sequence(300, func(int) T { return T(random.IntN(4000)-3000) / 4 }) // whose sums are exact in any order
	values[100] = T(math.NaN())
	want := make([][4]T, 3)
	for i := range values {
		bound(i, want, values)
	}
	groups := Zeros[[4]T](t, dev, len(want))
	OK(t, Run(t, dev, boundOp(braid.Span(0, len(values)), groups, Array(t, dev, values))))
	for i, got := range Get(t, dev, groups) {
		if !slices.EqualFunc(got[:], want[i][:], same) {
			t.Errorf("group %d of %T is %g, want %g", i, got, got, want[i])
		}
	}
}

func TestContendedFloatAtomics(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		checkBounds[float32](t, dev)
		checkBounds[float64](t, dev)
	})
}

//braid:kernel
func raise(i kernel.Index, record *float32, olds []float32) {
	olds[i] = kernel.AtomicMax(record, float32(i*37%len(olds)+1))
}

func TestAtomicMaxReturnsTheRecordThatItBroke(t *testing.T) {
	const n = 500
	Each(t, func(t *testing.T, dev *braid.Device) {
		record, olds := Zeros[float32](t, dev), Zeros[float32](t, dev, n)
		OK(t, Run(t, dev, raiseOp(olds.Range(), record, olds)))
		var gains float32
		for i, old := range Get(t, dev, olds) {
			gains += max(0, float32(i*37%n+1)-old)
		}
		Equal(t, []float32{gains}, []float32{n})
		Holds(t, dev, record, n)
	})
}

type vec3 [3]float32

type node struct {
	force    vec3
	momentum [2]float64
	stress   [9]float32
	fixed    [4]int32
	wave     complex128
	phase    complex64
}

//braid:kernel
func scatter(i kernel.Index, nodes []node, olds []vec3) {
	n, x := &nodes[i%len(nodes)], float32(i)
	olds[i] = kernel.AtomicAdd(&n.force, vec3{1, 2, -1})
	kernel.AtomicAdd(&n.momentum, [2]float64{float64(x), 0.5})
	kernel.AtomicAdd(&n.stress, [9]float32{0: x, 8: -x})
	kernel.AtomicAdd(&n.fixed, [4]int32{-1, int32(i), 0, 1 << 30})
	kernel.AtomicAdd(&n.wave, complex(float64(x), 1))
	kernel.AtomicAdd(&n.phase, complex(1, x))
}

func TestAtomicAddOfVectors(t *testing.T) {
	const nodeCount, each = 2, 100
	want := make([]node, nodeCount)
	for number := range want {
		sum := each * (each - 1 + number) // of the indices that add to the node
		x := float32(sum)
		want[number] = node{
			force: vec3{each, 2 * each, -each}, momentum: [2]float64{float64(x), each / 2}, stress: [9]float32{0: x, 8: -x},
			fixed: [4]int32{-each, int32(sum)}, wave: complex(float64(x), each), phase: complex(each, x),
		}
	}
	Each(t, func(t *testing.T, dev *braid.Device) {
		nodes, olds := Zeros[node](t, dev, nodeCount), Zeros[vec3](t, dev, nodeCount*each)
		OK(t, Run(t, dev, scatterOp(olds.Range(), nodes, olds)))
		Holds(t, dev, nodes, want...)

		returned := Get(t, dev, olds)
		for axis, step := range (vec3{1, 2, -1}) {
			turns := Sequence(len(returned), func(i int) float32 { return returned[i][axis] / step })
			Equal(t, slices.Sorted(slices.Values(turns)), Sequence(len(returned), func(i int) float32 { return float32(i / nodeCount) }))
		}
	})
}
