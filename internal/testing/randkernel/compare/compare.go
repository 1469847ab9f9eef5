// Package compare runs the kernels that package randkernel writes on each
// device, and checks them against native Go. It also checks in the interpreter
// that the IR of each keeps its meaning when it is converted to regions and back.
//
// BRAID_SHARD=3/16 selects the third of sixteen equal shares of the kernels.
// Each kernel is a subtest, so -test.run=Random/cuda/k0042 selects one,
// -test.run=Random/regions selects only the conversions, and -test.run=Random/teams only the runs with forced teams.
package compare

import (
	"errors"
	"fmt"
	"reflect"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/internal/testing/devicetest"
)

// The kernels use this package's types. A test that is copied to a machine with a GPU cannot check
// them against their source, so its CPU would interpret the kernels' IR, and the oracle would
// no longer be Go. This directive tells it not to check.
//
//braid:nosource

// A Constructor is what braid gen writes for a random kernel. The kernel's
// index i owns element i-base of out and that row of own.
type Constructor func(r braid.Range,
	a *braid.Array[int64], b *braid.Array[uint8], c *braid.Array[int32], f *braid.Array[float64], m *braid.Array[int16],
	base int, u uint32, s int8, x float32, on bool,
	out *braid.Array[uint64], own *braid.Array[uint16], total *braid.Array[uint64], tallies *braid.Array[Tally]) braid.Op

// A Launch holds the ranges and scalar arguments that a kernel was written for.
type Launch struct {
	Lo, Hi  int // the range, without Hi
	LargeHi int // the end of a second range, for GPUs; 0 if there is none

	// These are the arguments of the same names.
	Base int
	U    uint32
	S    int8
	X    float32
	On   bool
}

// A Kernel is one entry of a generated package's table.
type Kernel struct {
	Name     string
	Where    string // the file and line of its source
	HasGoto  bool
	Launch   Launch
	Op       Constructor
	RecordOp RecordConstructor // set instead of Op
}

// describe says how to find a kernel, and to run it again.
func (k Kernel) describe(seed uint64) string {
	return fmt.Sprintf("seed %d, kernel %s at %s, %+v", seed, k.Name, k.Where, k.Launch)
}

// Run checks this process's share of the kernels, and prints a tally for the regions and for each device.
func Run(t *testing.T, seed uint64, kernels []Kernel) {
	kernels = devicetest.Shard(t, kernels)
	cpu, err := braid.Open("cpu", braid.Optimise(false))
	devicetest.OK(t, err)
	t.Cleanup(func() { devicetest.OK(t, cpu.Close()) })
	oracle := newInputs(t, cpu, seed)

	t.Run("regions", func(t *testing.T) { checkRegions(t, seed, kernels, oracle) })
	devicetest.Each(t, func(t *testing.T, dev *braid.Device) {
		c := &comparison{seed: seed, oracle: oracle, tested: newInputs(t, dev, seed)}
		c.all(t, kernels)
		fmt.Printf("%s: seed %d: compared %d kernels; %d of %d launches faulted\n",
			t.Name(), c.seed, c.kernels.Load(), c.faults.Load(), c.launches.Load())
	})
	t.Run("teams", func(t *testing.T) { checkTeams(t, seed, kernels, oracle) })
}

// A comparison checks one device against the oracle.
type comparison struct {
	seed   uint64
	oracle *inputs // on the CPU, which calls the kernel's Go function
	tested *inputs

	// These count what has been compared so far.
	kernels, launches, faults atomic.Int64
}

// all compares the kernels, one on each processor at a time.
func (c *comparison) all(t *testing.T, kernels []Kernel) {
	queue := make(chan Kernel)
	var workers sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			for k := range queue {
				t.Run(k.Name, func(t *testing.T) { c.kernel(t, k) })
			}
		})
	}
	for _, k := range kernels {
		queue <- k
	}
	close(queue)
	workers.Wait()
}

// kernel compares one kernel over each of its ranges.
func (c *comparison) kernel(t *testing.T, k Kernel) {
	defer func() {
		if t.Failed() {
			t.Log(k.describe(c.seed))
		}
	}()
	c.kernels.Add(1)
	c.launch(t, k, k.Launch.Hi)
	if k.Launch.LargeHi != 0 && devicetest.IsGPU(c.tested.dev) {
		c.launch(t, k, k.Launch.LargeHi)
	}
}

// launch compares one kernel over the range that ends at hi.
func (c *comparison) launch(t *testing.T, k Kernel, hi int) {
	r := braid.Span(k.Launch.Lo, hi)
	rows := hi - k.Launch.Base
	got := c.tested.run(t, k, r, rows)
	want := c.oracle.run(t, k, r, rows)
	c.launches.Add(1)
	if want.fault != nil {
		c.faults.Add(1)
	}
	if got.fault != nil && len(got.fault.Index) == 1 {
		// Any faulting index may be the one to report, so the oracle runs that one alone.
		i := got.fault.Index[0]
		if i < k.Launch.Lo || i >= hi {
			t.Fatalf("over %v: the fault is outside the range: %v", r, got.fault)
		}
		want = c.oracle.run(t, k, braid.Span(i, i+1), rows)
	}
	if !reflect.DeepEqual(got.fault, want.fault) {
		t.Fatalf("over %v: the faults differ\ngot  %v\nwant %v", r, got.fault, want.fault)
	}
	if difference := got.difference(want.outputs); difference != "" {
		t.Fatalf("over %v: %s", r, difference)
	}
}

// A result is what a launch left. After a fault nothing is downloaded, so the outputs are zero.
type result struct {
	outputs
	fault *braid.Fault
}

// run launches k over r, with new outputs that have the given number of rows.
func (in *inputs) run(t *testing.T, k Kernel, r braid.Range, rows int) result {
	res := result{outputs: newOutputs(t, in.dev, k, rows)}
	s := in.dev.NewStream()
	s.Do(in.op(k, r, res.outputs))
	s.Do(res.downloads()...)
	err := s.Sync(devicetest.Context(t))
	if !errors.As(err, &res.fault) {
		devicetest.OK(t, err)
	}
	devicetest.OK(t, s.Close())
	return res
}

// op returns the launch of k over r.
func (in *inputs) op(k Kernel, r braid.Range, o outputs) braid.Op {
	l := k.Launch
	a := in.a.View(braid.Span(0, o.out.array.Len()+PadA))
	if k.Op != nil {
		return k.Op(r, a, in.b, in.c, in.f, in.m, l.Base, l.U, l.S, l.X, l.On, o.out.array, o.own.array, o.total.array, o.tallies.array)
	}
	return k.RecordOp(r, a, in.b, in.c, in.f, in.m, l.Base, l.U, l.S, l.X, l.On, o.out.array, o.own.array, o.total.array, o.tallies.array,
		in.arg, in.in, o.records.array)
}
