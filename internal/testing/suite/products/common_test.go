package products

// This file runs an op on a device and on the CPU, which calls the kernels' own Go functions, and compares the bits.

import (
	"errors"
	"math"
	"math/rand/v2"
	"sync/atomic"
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/schedule"
	"github.com/braid-gpu/braid/internal/target"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/internal/testing/simgpu"
)

// A size is that of a product.
type size struct{ rows, columns, passes int }

// sizesFor returns some that a device tiles, unless they have too few passes.
func sizesFor(dev *braid.Device) []size {
	if IsGPU(dev) {
		return []size{{67, 131, 49}, {9, 2100, 130}, {2100, 10, 64}, {1400, 1530, 51}}
	}
	return []size{{13, 11, 0}, {16, 16, 1}, {13, 30, 9}}
}

// A problem makes the arrays of one run, with the same contents on every device.
type problem struct {
	size
	t       *testing.T
	dev     *braid.Device
	random  *rand.Rand
	results []func() []float64 // each reads an array, and widens its elements
}

func newProblem(t *testing.T, dev *braid.Device, s size) *problem {
	return &problem{size: s, t: t, dev: dev, random: rand.New(rand.NewPCG(1, 2))}
}

// filled returns an array whose elements come from a function.
func filled[T any](p *problem, element func() T, extents ...int) *braid.Array[T] {
	a := Zeros[T](p.t, p.dev, extents...)
	OK(p.t, Run(p.t, p.dev, braid.Upload(a, Sequence(a.Len(), func(int) T { return element() }))))
	return a
}

// operand returns an array of random numbers. Floats lie between −1 and 1, and their sums depend on the order.
func operand[T int8 | uint8 | uint16 | int32 | int | float32 | float64](p *problem, extents ...int) *braid.Array[T] {
	isFloat := T(1)/2 != 0
	return filled(p, func() T {
		if isFloat {
			return T(p.float())
		}
		return T(p.random.Int())
	}, extents...)
}

// float returns a random number between −1 and 1. Where Go fuses, it has only 12 significant bits.
// A product of two is then exact, even as a float32, so that adding it gives the same bits fused or not.
// The kernels convert their other products, which keeps Go from fusing those.
func (p *problem) float() float64 {
	x := 2*p.random.Float64() - 1
	if !GoFuses() {
		return x
	}
	const droppedBits = 53 - 12
	return math.Float64frombits(math.Float64bits(x) >> droppedBits << droppedBits)
}

// result returns an operand whose contents are compared after the run.
func result[T int32 | int | float32 | float64](p *problem, extents ...int) *braid.Array[T] {
	a := operand[T](p, extents...)
	p.results = append(p.results, func() []float64 {
		elements := Get(p.t, p.dev, a)
		return Sequence(len(elements), func(i int) float64 { return float64(elements[i]) })
	})
	return a
}

// matrices returns the result and the two operands of a plain product.
func (p *problem) matrices() (c, a, b *braid.Array[float32]) {
	return result[float32](p, p.rows, p.columns), operand[float32](p, p.rows, p.passes), operand[float32](p, p.passes, p.columns)
}

// A runner runs an op to its end.
type runner func(t testing.TB, dev *braid.Device, op braid.Op) error

func onStream(t testing.TB, dev *braid.Device, op braid.Op) error { return Run(t, dev, op) }

func asGraph(t testing.TB, dev *braid.Device, op braid.Op) error {
	e := Instantiate(t, GraphOf(dev, op))
	return errors.Join(Launch(t, dev, e, 1), e.Close())
}

// compare checks that an op leaves the same bits on a device as plain Go does.
func compare(t *testing.T, dev *braid.Device, s size, run runner, build func(*problem) braid.Op) {
	t.Helper()
	cpu, err := braid.Open("cpu", braid.Optimise(false))
	OK(t, err)
	defer cpu.Close()
	want, got := newProblem(t, cpu, s), newProblem(t, dev, s)
	OK(t, Run(t, cpu, build(want)))
	OK(t, run(t, dev, build(got)))
	for i := range want.results {
		gotElements := got.results[i]()
		for at, x := range want.results[i]() {
			if math.Float64bits(gotElements[at]) != math.Float64bits(x) {
				t.Fatalf("element %d of result %d is %v for the size %+v, want %v", at, i, gotElements[at], s, x)
			}
		}
	}
}

// watchedGPU returns a simulated GPU that looks for races in every small launch, and the number of tiled loops in the programs that it has made.
func watchedGPU(t *testing.T, gpu target.Target) (dev *braid.Device, tiledLoops *atomic.Int64) {
	tiledLoops = new(atomic.Int64)
	count := func(k *ir.Kernel) *ir.Kernel {
		for v := range k.Instrs() {
			if v.Op == ir.SyncBlock && v.Text == string(schedule.FirstSlabStaged) {
				tiledLoops.Add(1)
			}
		}
		return k
	}
	return Simulated(t, simgpu.Options{Target: gpu, Seed: Seed(t), RaceChecks: math.MaxInt64, Rewrite: count}), tiledLoops
}
