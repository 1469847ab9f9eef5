package soak

// This file is a service that never runs the same pipeline twice, so every cache of kernels must evict.

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/internal/plan/optimise"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/kernel"
)

var pipelines = flag.Int("pipelines", 1200, "how many different pipelines the service runs; the first half, up to 2,000, warm it up")

const (
	pipelineLength = 12
	maxWarmUp      = 2000

	// How much may be gained after the warm-up, however many pipelines follow.
	// To keep one pipeline's kernel takes 10 KiB of heap, and 400 KiB of the process on a GPU.
	heapSlack    = 1 << 20
	processSlack = 64 << 20
)

//braid:kernel
func increment(i kernel.Index, x []int) { x[i]++ }

//braid:kernel
func triple(i kernel.Index, x []int) { x[i] *= 3 }

//braid:kernel
func flipBits(i kernel.Index, x []int) { x[i] ^= 0x55 }

//braid:kernel
func lessIndex(i kernel.Index, x []int) { x[i] -= i }

// filters lists what a pipeline is made of, each as a Go function and as an op.
var filters = []struct {
	apply func(kernel.Index, []int)
	op    func(braid.Range, *braid.Array[int]) braid.Op
}{{increment, incrementOp}, {triple, tripleOp}, {flipBits, flipBitsOp}, {lessIndex, lessIndexOp}}

// runPipeline builds, runs, checks and closes the pipeline whose filters are the digits of a number.
func runPipeline(ctx context.Context, dev *braid.Device, number int) error {
	s := dev.NewStream()
	got, want := make([]int, 4), make([]int, 4)
	x := braid.MakeOn[int](s, len(got))
	var ops []braid.Op
	digits := uint32(number) * 2654435761 // odd, so the first 4¹² numbers give different pipelines
	for range pipelineLength {
		filter := filters[digits%uint32(len(filters))]
		digits /= uint32(len(filters))
		ops = append(ops, filter.op(x.Range(), x))
		for i := range want {
			filter.apply(i, want)
		}
	}
	g := GraphOf(dev, ops...)
	g.Submit(s)
	s.Do(braid.Download(got, x))
	if err := errors.Join(s.Sync(ctx), g.Close(), x.Close(), s.Close()); err != nil {
		return err
	}
	if !slices.Equal(got, want) {
		return fmt.Errorf("got %v, want %v", got, want)
	}
	return nil
}

// serve runs the pipelines from first up to end, on several goroutines.
func serve(t *testing.T, dev *braid.Device, first, end int) {
	var (
		taken   atomic.Int64
		workers sync.WaitGroup
	)
	take := func() int { return first + int(taken.Add(1)) - 1 }
	for range max(4, runtime.GOMAXPROCS(0)) {
		workers.Go(func() {
			for number := take(); number < end && !t.Failed(); number = take() {
				if err := runPipeline(t.Context(), dev, number); err != nil {
					t.Errorf("pipeline %d: %+v", number, err)
				}
			}
		})
	}
	workers.Wait()
	if t.Failed() {
		t.FailNow()
	}
}

// A usage is the bytes that the process holds when it has no garbage.
type usage struct {
	heap    int
	process int // resident; 0 on systems other than Linux
}

func measure(t *testing.T) usage {
	runtime.GC() // which starts the cleanups of what was dropped
	debug.FreeOSMemory()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	var sizePages, residentPages int
	if runtime.GOOS == "linux" {
		text, err := os.ReadFile("/proc/self/statm")
		OK(t, err)
		_, err = fmt.Sscan(string(text), &sizePages, &residentPages)
		OK(t, err)
	}
	return usage{heap: int(stats.HeapAlloc), process: residentPages * os.Getpagesize()}
}

func (u usage) String() string {
	return fmt.Sprintf("heap %d KiB, process %d KiB", u.heap>>10, u.process>>10)
}

func TestAServiceHasFlatMemory(t *testing.T) {
	t.Setenv("BRAID_OPT", "1")
	Real(t, func(t *testing.T, dev *braid.Device) {
		began := time.Now()
		warmUp := min(*pipelines/2, maxWarmUp)
		serve(t, dev, 0, warmUp)
		warm := measure(t)
		t.Logf("%6d pipelines in %4.0f s: %v", warmUp, time.Since(began).Seconds(), warm)
		for done := warmUp; done < *pipelines; {
			end := min(done+warmUp, *pipelines)
			serve(t, dev, done, end)
			done = end
			now := measure(t)
			t.Logf("%6d pipelines in %4.0f s: %v", done, time.Since(began).Seconds(), now)
			if now.heap > warm.heap+heapSlack || now.process > warm.process+processSlack {
				t.Fatalf("memory has grown from %v to %v", warm, now)
			}
		}
	})
}

func TestAClosedDeviceKeepsNoKernels(t *testing.T) {
	t.Setenv("BRAID_OPT", "1")
	Real(t, func(t *testing.T, dev *braid.Device) {
		serve(t, dev, 0, 4) // so that all the filters have been loaded
		before := measure(t)
		serve(t, dev, 4, optimise.CacheSize)
		full := measure(t)
		OK(t, dev.Close())
		closed := measure(t)
		if closed.heap-before.heap > (full.heap-before.heap)/4 {
			t.Errorf("the heap has %d bytes at first, %d with the kernels, and %d once the device is closed", before.heap, full.heap, closed.heap)
		}
		runtime.KeepAlive(dev)
	})
}
