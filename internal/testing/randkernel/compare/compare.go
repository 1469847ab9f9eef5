// Package compare runs the kernels that package randkernel writes on each
// device, and checks them against native Go.
//
// BRAID_SHARD=3/16 selects the third of sixteen equal shares of the kernels.
// Each kernel is a subtest, so -test.run=Random/cuda/k0042 selects one.
package compare

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"reflect"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/internal/testing/devicetest"
)

// A Constructor is what braid gen writes for a random kernel. The kernel's
// index i owns element i-base of out and that row of own.
type Constructor func(r braid.Range,
	a *braid.Array[int64], b *braid.Array[uint8], c *braid.Array[int32], f *braid.Array[float64], m *braid.Array[int16],
	base int, u uint32, s int8, x float32, on bool,
	out *braid.Array[uint64], own *braid.Array[uint16], total *braid.Array[uint64]) braid.Op

// A Launch holds the ranges and scalar arguments that a kernel was written for.
type Launch struct {
	Lo, Hi  int
	LargeHi int // the end of a second range, for GPUs; 0 if there is none
	Base    int
	U       uint32
	S       int8
	X       float32
	On      bool
}

// A Kernel is one entry of a generated package's table.
type Kernel struct {
	Name, Where string
	Launch      Launch
	Op          Constructor
	RecordOp    RecordConstructor // set instead of Op
}

// Run compares this process's share of the kernels on each device, and prints a tally.
func Run(t *testing.T, seed uint64, kernels []Kernel) {
	kernels, err := shard(kernels, os.Getenv("BRAID_SHARD"))
	devicetest.OK(t, err)
	cpu, err := braid.Open("cpu")
	devicetest.OK(t, err)
	t.Cleanup(func() { devicetest.OK(t, cpu.Close()) })
	oracle := newInputs(t, cpu, seed)

	devicetest.Each(t, func(t *testing.T, dev *braid.Device) {
		c := &comparison{seed: seed, oracle: oracle, tested: newInputs(t, dev, seed)}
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
		fmt.Printf("%s: seed %d: compared %d kernels; %d of %d launches faulted\n",
			t.Name(), seed, c.kernels.Load(), c.faults.Load(), c.launches.Load())
	})
}

func shard(kernels []Kernel, spec string) ([]Kernel, error) {
	if spec == "" {
		return kernels, nil
	}
	var part, parts int
	if _, err := fmt.Sscanf(spec+"\n", "%d/%d\n", &part, &parts); err != nil || part < 1 || part > parts {
		return nil, fmt.Errorf("BRAID_SHARD is %q; want k/n with 1 ≤ k ≤ n", spec)
	}
	return kernels[len(kernels)*(part-1)/parts : len(kernels)*part/parts], nil
}

// A comparison checks one device against the oracle.
type comparison struct {
	seed                      uint64
	oracle, tested            *inputs
	kernels, launches, faults atomic.Int64
}

func (c *comparison) kernel(t *testing.T, k Kernel) {
	defer func() {
		if t.Failed() {
			t.Logf("seed %d, kernel %s at %s, %+v", c.seed, k.Name, k.Where, k.Launch)
		}
	}()
	c.kernels.Add(1)
	c.launch(t, k, k.Launch.Hi)
	if k.Launch.LargeHi != 0 && devicetest.IsGPU(c.tested.dev) {
		c.launch(t, k, k.Launch.LargeHi)
	}
}

func (c *comparison) launch(t *testing.T, k Kernel, hi int) {
	r, rows := braid.Span(k.Launch.Lo, hi), hi-k.Launch.Base
	got, want := c.tested.run(t, k, r, rows), c.oracle.run(t, k, r, rows)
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
	if difference := got.differs(want); difference != "" {
		t.Fatalf("over %v: %s", r, difference)
	}
}

// A result is what a launch left. After a fault nothing is downloaded, so the outputs are zero.
type result struct {
	fault      *braid.Fault
	out, total output[uint64]
	own        output[uint16]
	records    output[Record] // empty unless the kernel has a RecordOp
}

func (r result) differs(want result) string {
	return cmp.Or(r.out.differs("out", want.out), r.own.differs("own", want.own),
		r.records.differs("res", want.records), r.total.differs("total", want.total))
}

// run launches k over r, with new outputs that have the given number of rows.
func (in *inputs) run(t *testing.T, k Kernel, r braid.Range, rows int) result {
	res := result{
		out:   newOutput[uint64](t, in.dev, rows),
		own:   newOutput[uint16](t, in.dev, rows, ColsOwn),
		total: newOutput[uint64](t, in.dev, 1),
	}
	l, a, s := k.Launch, in.a.View(braid.Span(0, rows+PadA)), in.dev.NewStream()
	if k.Op != nil {
		s.Do(k.Op(r, a, in.b, in.c, in.f, in.m, l.Base, l.U, l.S, l.X, l.On, res.out.array, res.own.array, res.total.array))
	} else {
		res.records = newOutput[Record](t, in.dev, rows)
		s.Do(k.RecordOp(r, a, in.b, in.c, in.f, in.m, l.Base, l.U, l.S, l.X, l.On, res.out.array, res.own.array, res.total.array,
			in.arg, in.in, res.records.array), res.records.download())
	}
	s.Do(res.out.download(), res.own.download(), res.total.download())
	if err := s.Sync(devicetest.Context(t)); !errors.As(err, &res.fault) {
		devicetest.OK(t, err)
	}
	devicetest.OK(t, s.Close())
	return res
}
