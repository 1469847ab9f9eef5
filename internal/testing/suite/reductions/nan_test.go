package reductions

import (
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/flow"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/kernel"
)

var infinity = float32(math.Inf(1))

//braid:kernel
func invert(i kernel.Index, inverses, x []float32) { inverses[i] = 1 / x[i] }

//braid:kernel
func square(i kernel.Index, x []float32) { x[i] *= x[i] }

type body struct {
	id       int32
	velocity [3]float64
}

//braid:kernel
func brake(i, j kernel.Index, bodies kernel.Mat[body], axis int) {
	b := bodies.Ptr(i, j)
	b.velocity[axis] /= float64(b.id)
}

//braid:kernel
func addAll(i kernel.Index, x []float32, total *kernel.Sum[float32], least *kernel.Min[float32]) {
	total.Add(x[i])
	if x[i] < 0 {
		least.Add(x[i])
	}
}

//braid:kernel
func deposit(i kernel.Index, cells, x []float32) { kernel.AtomicAdd(&cells[1], x[i]) }

//braid:kernel
func lowest(i kernel.Index, x []float32, mins *kernel.Mins[float32]) { mins.Add(1, x[i]) }

// checking runs a test on each device with BRAID_CHECK=nan.
func checking(t *testing.T, test func(*testing.T, *braid.Device)) {
	t.Setenv("BRAID_CHECK", "nan")
	Each(t, test)
}

// blames checks that err is a fault of a kernel in this file, and that its text has some words.
func blames(t *testing.T, err error, name string, words ...string) {
	t.Helper()
	fault, ok := errors.AsType[*braid.Fault](err)
	if !ok || fault.Kernel != name || fault.File != "nan_test.go" || fault.Line == 0 {
		t.Fatalf("got %v, want a fault of %s", err, name)
	}
	for _, word := range words {
		if !strings.Contains(err.Error(), word) {
			t.Errorf("%q lacks %q", err, word)
		}
	}
}

func TestTheFirstInfinityIsAFault(t *testing.T) {
	checking(t, func(t *testing.T, dev *braid.Device) {
		// Fused, these two would store nothing but a 0 for the infinity between them.
		x := Array(t, dev, []float32{1, 2, 0, 4})
		between := braid.Temp[float32](4)
		twice := braid.Seq(invertOp(x.Range(), between, x), invertOp(x.Range(), x, between))
		blames(t, Run(t, dev, twice), "invert", "an infinity", "argument inverses", "[2]")
		blames(t, Launch(t, dev, Instantiate(t, GraphOf(dev, twice)), 1), "invert", "[2]")

		data := []float32{1, 0}
		f := flow.New(dev)
		bound := flow.Bind(f, data)
		f.Do(invertOp(bound.Range(), bound, bound))
		blames(t, f.Finish(Context(t)), "invert", "[1]")
		Equal(t, data, []float32{1, 0})
	})
}

func TestALoopThatBlowsUpNamesItsPass(t *testing.T) {
	checking(t, func(t *testing.T, dev *braid.Device) {
		x := Array(t, dev, []float32{1, 2, 1})
		blames(t, Run(t, dev, braid.Repeat(100, squareOp(x.Range(), x))), "square", "[1]", "pass 7")
	})
}

func TestStoringWhatWasThereIsAFaultToo(t *testing.T) {
	checking(t, func(t *testing.T, dev *braid.Device) {
		x := Array(t, dev, []float32{1, infinity})
		blames(t, Run(t, dev, squareOp(x.Range(), x)), "square", "[1]")
	})
}

func TestAnInfinityThatBecomesNaNIsAFault(t *testing.T) {
	checking(t, func(t *testing.T, dev *braid.Device) {
		cells, x := Array(t, dev, []float32{0, infinity}), Array(t, dev, []float32{-infinity})
		blames(t, Run(t, dev, depositOp(x.Range(), cells, x)), "deposit", "NaN", "argument cells")
	})
}

func TestANaNAmongMinimumsByKeyIsAFault(t *testing.T) {
	checking(t, func(t *testing.T, dev *braid.Device) {
		x := Array(t, dev, []float32{1, float32(math.NaN())})
		blames(t, Run(t, dev, lowestOp(x.Range(), x, Zeros[float32](t, dev, 2))), "lowest", "NaN", "argument mins")
	})
}

func TestANaNInAStructIsAFault(t *testing.T) {
	checking(t, func(t *testing.T, dev *braid.Device) {
		bodies := Array(t, dev, []body{{id: 1}, {id: 1}, {id: 0}, {id: 1}}, 2, 2)
		blames(t, Run(t, dev, brakeOp(bodies.Range(), bodies, 2)), "brake", "NaN", "argument bodies", "[1 0]")
	})
}

func TestSumsThatOverflowAreFaults(t *testing.T) {
	checking(t, func(t *testing.T, dev *braid.Device) {
		x := Array(t, dev, []float32{3e38, 3e38})
		results := Zeros[float32](t, dev, 3, 2)
		blames(t, Run(t, dev, addAllOp(x.Range(), x, Zeros[float32](t, dev), Zeros[float32](t, dev))), "addAll", "argument total")
		blames(t, Run(t, dev, depositOp(x.Range(), results.Sub(0), x)), "deposit", "argument cells")
		err := Run(t, dev, byKeyOp(x.Range(), Zeros[int32](t, dev, 2), x, results.Sub(0), results.Sub(1), results.Sub(2)))
		if fault, ok := errors.AsType[*braid.Fault](err); !ok || fault.Kernel != "byKey" || !strings.Contains(fault.Reason, "argument sums") {
			t.Errorf("got %v", err)
		}
	})
}

func TestInfinitiesThatNoKernelStoresAreNoFault(t *testing.T) {
	checking(t, func(t *testing.T, dev *braid.Device) {
		x := Array(t, dev, []float32{infinity, 2, 3, float32(math.NaN())})
		inner := x.Range().Inner(1)
		least := Zeros[float32](t, dev)
		results := Zeros[float32](t, dev, 3, 2)
		OK(t, Run(t, dev,
			squareOp(inner, x),
			depositOp(inner, x, Zeros[float32](t, dev, 4)),
			addAllOp(inner, x, Zeros[float32](t, dev), least),
			byKeyOp(inner, Zeros[int32](t, dev, 4), x, results.Sub(0), results.Sub(1), results.Sub(2)),
			braid.Fill(x, infinity),
			braid.Copy(x.Sub(0), least),
		))
		Holds(t, dev, least, infinity)
		Holds(t, dev, results, 13, 0, 4, infinity, 9, -infinity)
	})
}

func TestWithoutTheCheckAnInfinityIsAValue(t *testing.T) {
	t.Setenv("BRAID_CHECK", "")
	Each(t, func(t *testing.T, dev *braid.Device) {
		x := Zeros[float32](t, dev, 1)
		OK(t, Run(t, dev, invertOp(x.Range(), x, x)))
		Holds(t, dev, x, infinity)
	})
}

func TestAnUnknownCheckIsAnError(t *testing.T) {
	t.Setenv("BRAID_CHECK", "nans")
	_, err := braid.Open("cpu")
	Fails(t, err, braid.ErrInvalid, "BRAID_CHECK", "want nan")
}
