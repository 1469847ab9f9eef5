package gpu

import (
	"errors"
	"flag"
	"math"
	"testing"
	"time"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/kernel"
)

var alone = flag.Bool("alone", false, "run the tests that fill the GPU's memory, and so would fail any other process that uses it")

// onWholeGPU is GPU for a test that needs all its memory.
func onWholeGPU(t *testing.T, test func(*testing.T, *braid.Device)) {
	if !*alone {
		t.Skip("needs -alone")
	}
	GPU(t, test)
}

// histogram needs 8,000 bytes of local memory.
//
//braid:kernel
func histogram(i kernel.Index, dst, x []int) {
	var counts [1000]int
	for _, v := range x {
		counts[uint(v)%1000]++
	}
	dst[i] = counts[uint(x[i])%1000]
}

// fillAndClose makes arrays until there is no room for more, and then closes them.
func fillAndClose(t *testing.T, dev *braid.Device) {
	var arrays []*braid.Array[byte]
	for size := 16 << 30; size >= 64<<20; {
		a, err := braid.Make[byte](dev, size)
		if errors.Is(err, braid.ErrOutOfMemory) {
			size /= 4
			continue
		}
		OK(t, err)
		arrays = append(arrays, a)
	}
	for _, a := range arrays {
		OK(t, a.Close())
	}
}

// The driver keeps the memory that a kernel has once needed, so each of these is a test only in a process of its own.

func TestALaunchFindsRoomForLocalVariables(t *testing.T) {
	testRoom(t, func(t *testing.T, dev *braid.Device, op braid.Op) error { return Run(t, dev, op) })
}

func TestAGraphFindsRoomForLocalVariables(t *testing.T) {
	testRoom(t, func(t *testing.T, dev *braid.Device, op braid.Op) error {
		return Launch(t, dev, Instantiate(t, GraphOf(dev, braid.Repeat(2, op))), 1)
	})
}

func testRoom(t *testing.T, run func(*testing.T, *braid.Device, braid.Op) error) {
	onWholeGPU(t, func(t *testing.T, dev *braid.Device) {
		dst, x := Zeros[int](t, dev, 3), Array(t, dev, []int{5, 1005, 6})
		fillAndClose(t, dev)
		OK(t, run(t, dev, histogramOp(x.Range(), dst, x)))
		Holds(t, dev, dst, 2, 2, 1)
	})
}

func TestTwoDevicesShareTheMemory(t *testing.T) {
	onWholeGPU(t, func(t *testing.T, first *braid.Device) {
		second, err := braid.Open(first.Info().ID)
		OK(t, err)
		defer second.Close()
		for _, dev := range []*braid.Device{first, second, first} {
			OK(t, Zeros[byte](t, dev, int(dev.Info().Memory*6/10)).Close())
		}
	})
}

//braid:kernel
func grind(i kernel.Index, x []float64, steps int) {
	v := x[i]
	for range steps {
		v = math.Sqrt(v + 2)
	}
	x[i] = v
}

// longKernel returns an op that fills the GPU for about a time.
func longKernel(t testing.TB, dev *braid.Device, length time.Duration) braid.Op {
	const trial = 20_000
	x := Zeros[float64](t, dev, 2048*dev.Info().Processors)
	OK(t, Run(t, dev, grindOp(x.Range(), x, trial)))
	start := time.Now()
	OK(t, Run(t, dev, grindOp(x.Range(), x, trial)))
	return grindOp(x.Range(), x, int(trial*length/time.Since(start)))
}

func TestArraysMadeBesideALongKernelHoldZeros(t *testing.T) {
	GPU(t, func(t *testing.T, dev *braid.Device) {
		const n = 16 << 20
		s, long := dev.NewStream(), longKernel(t, dev, 30*time.Millisecond)
		for range 3 {
			s.Do(long)
			time.Sleep(5 * time.Millisecond)
			x := Zeros[int](t, dev, n) // in the memory that the round before filled
			Holds(t, dev, x.View(braid.Span(n-2, n)), 0, 0)
			OK(t, Run(t, dev, braid.Fill(x, 7)))
			OK(t, errors.Join(x.Close(), s.Sync(Context(t))))
		}
	})
}

func BenchmarkMakeBesideALongKernel(b *testing.B) {
	dev := openGPU(b)
	s, long := dev.NewStream(), longKernel(b, dev, 400*time.Millisecond)
	var making time.Duration
	for b.Loop() {
		s.Do(long)
		time.Sleep(20 * time.Millisecond)
		start := time.Now()
		x := Zeros[byte](b, dev, 256<<20)
		making += time.Since(start)
		OK(b, errors.Join(x.Close(), s.Sync(Context(b))))
	}
	b.ReportMetric(making.Seconds()*1000/float64(b.N), "ms/Make")
}
