package floats

// This file has the test that tries every float32.

import (
	"flag"
	"math"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/kernel"
)

var stride = flag.Int("stride", 1<<22+1, "the sweep has the CPU try one of so many of each function's 2³² arguments; an odd number is best")

// sweepChunk is the most arguments of one launch.
const sweepChunk = 1 << 24

//braid:kernel
func chooseArguments(i kernel.Index, f function, first, stride int, in []pair) {
	in[i] = f.argument(uint32((first + i) * stride))
}

//braid:kernel
func measure(i kernel.Index, f function, in []pair, out []uint32, w *kernel.Reduce[worst]) {
	w.Add(worst{ulps(math.Float32frombits(out[i]), f.trueValue(in[i])), in[i]})
}

// A sweeper has a device compute a function for many arguments.
type sweeper struct {
	*testing.T
	dev *braid.Device
	in  *braid.Array[pair]
	out *braid.Array[uint32]
}

// eachChunk computes f for one of every stride arguments, and calls use with each chunk of them.
func (s sweeper) eachChunk(f function, stride int, use func(first int, in *braid.Array[pair], out *braid.Array[uint32])) {
	count := math.MaxUint32/stride + 1
	for first := 0; first < count; first += s.in.Len() {
		n := min(s.in.Len(), count-first)
		in, out := s.in.View(braid.Span(0, n)), s.out.View(braid.Span(0, n))
		OK(s, Run(s, s.dev, chooseArgumentsOp(in.Range(), f, first, stride, in)))
		OK(s, Run(s, s.dev, evaluateOp(in.Range(), f, in, out)))
		use(first, in, out)
	}
}

// worstError has the device compare its results with float64.
func (s sweeper) worstError(f function, stride int) (w worst) {
	ofChunk := Zeros[worst](s, s.dev)
	s.eachChunk(f, stride, func(_ int, in *braid.Array[pair], out *braid.Array[uint32]) {
		OK(s, Run(s, s.dev, measureOp(in.Range(), f, in, out, ofChunk)))
		w = w.Combine(Get(s, s.dev, ofChunk)[0])
	})
	return w
}

// differences counts the device's results that have other bits than Go's, which it computes on all cores.
func (s sweeper) differences(f function, stride int) int64 {
	var count atomic.Int64
	results := make([]uint32, s.out.Len())
	s.eachChunk(f, stride, func(first int, _ *braid.Array[pair], out *braid.Array[uint32]) {
		OK(s, Run(s, s.dev, braid.Download(results[:out.Len()], out)))
		var workers sync.WaitGroup
		n, cores := out.Len(), runtime.GOMAXPROCS(0)
		for core := range cores {
			workers.Go(func() {
				for i := n * core / cores; i < n*(core+1)/cores; i++ {
					p := f.argument(uint32((first + i) * stride))
					want := math.Float32bits(f.at(p))
					if results[i] != want && count.Add(1) == 1 {
						s.Logf("%v gives the bits %#x, and in Go %#x", p, results[i], want)
					}
				}
			})
		}
		workers.Wait()
	})
	return count.Load()
}

// TestSweep measures each function's error on the device, and compares the device's bits with Go's.
// Once -stride is below 1000, a GPU measures the error for every argument.
func TestSweep(t *testing.T) {
	if *stride < 1 {
		t.Fatal("-stride must be positive")
	}
	Real(t, func(t *testing.T, dev *braid.Device) {
		errorStride := *stride
		if IsGPU(dev) && *stride < 1000 {
			errorStride = 1
		}
		n := min(sweepChunk, math.MaxUint32/errorStride+1)
		in, out := Zeros[pair](t, dev, n), Zeros[uint32](t, dev, n)
		for f := range numFunctions {
			name, _ := f.describe()
			t.Run(name, func(t *testing.T) {
				s := sweeper{t, dev, in, out}
				s.worstError(f, errorStride).check(t, f)
				differences := s.differences(f, *stride)
				t.Logf("%-16s %d results differ from Go's", name, differences)
				if differences > 0 {
					t.Fail()
				}
			})
		}
	})
}
