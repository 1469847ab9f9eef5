package banded

// This file times sweeps with and without bands. Their kernels run as loops that are written
// by hand, so that the figures show what bands save, whatever code the CPU has for a kernel.

import (
	"flag"
	"fmt"
	"math"
	"testing"
	"unsafe"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/run/core"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
)

var cacheKiB = flag.Int("cache", 0, "band as if a core's cache held so many KiB")

// rowOf returns a row of an argument that is a matrix.
func rowOf(c *plan.Chunk, param, y int) []float64 {
	v := c.Launch.Args[param].View
	return unsafe.Slice((*float64)(unsafe.Pointer(&v.Host()[y*v.Strides[0]])), v.Extents[1])
}

// relaxRows is the kernel relax, with no check in its loop.
func relaxRows(c *plan.Chunk) {
	const dst, src, tolerance, moving = 0, 1, 2, 3
	limit := math.Float64frombits(c.Launch.Args[tolerance].Bits)
	var moved byte
	for c.Next() {
		y, x := c.Index[0], c.Index[1]
		out := rowOf(c, dst, y)[x:c.End]
		part := func(y, x int) []float64 { return rowOf(c, src, y)[x:] }
		moved |= relaxRow(out, part(y-1, x), part(y+1, x), part(y, x-1), limit)
	}
	c.Result(moving)[0] = moved
}

func relaxRow(out, up, down, left []float64, tolerance float64) (moved byte) {
	up, down = up[:len(out)], down[:len(out)]
	middle, right := left[1:][:len(out)], left[2:][:len(out)]
	left = left[:len(out)]
	for x := range out {
		v := 0.25 * (up[x] + down[x] + left[x] + right[x])
		out[x] = v
		if moved == 0 && math.Abs(middle[x]-v) >= tolerance {
			moved = 1
		}
	}
	return moved
}

// scrollRows is the kernel scroll. It is as fast as a vector loop can be.
func scrollRows(c *plan.Chunk) {
	const dst, src = 0, 1
	for c.Next() {
		y, x := c.Index[0], c.Index[1]
		copy(rowOf(c, dst, y)[x:c.End], rowOf(c, src, y+1)[x:])
	}
}

// runningAs returns a kernel's op with other native code.
func runningAs(b *testing.B, op braid.Op, native func(*plan.Chunk)) braid.Op {
	b.Helper()
	launch := Distinct(b, op)
	launch.Code = plan.NewCode(launch.Code.IR, native)
	return braid.Op(core.NewLaunch(launch, 0))
}

// A workload returns some sweeps over two square grids, and how many they are.
type workload func(b *testing.B, dev *braid.Device, u, v *braid.Array[float64]) (op braid.Op, sweeps int)

func scrollLoop(b *testing.B, _ *braid.Device, u, v *braid.Array[float64]) (braid.Op, int) {
	b.Helper()
	inner := u.Range().Inner(1)
	return braid.Repeat(60, runningAs(b, scrollOp(inner, v, u), scrollRows), runningAs(b, scrollOp(inner, u, v), scrollRows)), 120
}

func scrollChain(b *testing.B, dev *braid.Device, u, v *braid.Array[float64]) (braid.Op, int) {
	b.Helper()
	inner := u.Range().Inner(1)
	between := Zeros[float64](b, dev, u.Shape()...)
	OK(b, Run(b, dev, diagonalOp(between.Range(), between)))
	return braid.Seq(runningAs(b, scrollOp(inner, between, u), scrollRows), runningAs(b, scrollOp(inner, v, between), scrollRows)), 2
}

// jacobi is the benchmark of that name, which takes 256 sweeps at any size.
func jacobi(b *testing.B, dev *braid.Device, u, v *braid.Array[float64]) (braid.Op, int) {
	b.Helper()
	inner, moving := u.Range().Inner(1), Zeros[bool](b, dev)
	sweep := runningAs(b, relaxOp(inner, v, u, 0.1, moving), relaxRows)
	loop := braid.DoWhile(moving, sweep, braid.Copy(u.View(inner), v.View(inner)), countOp(Zeros[int](b, dev)))
	return braid.Seq(diagonalOp(u.Range(), u), loop), 256
}

func BenchmarkBands(b *testing.B) {
	for _, w := range []struct {
		name  string
		build workload
	}{{"jacobi", jacobi}, {"scroll", scrollLoop}, {"chain", scrollChain}} {
		for _, n := range []int{512, 1024, 2048, 4096, 8192} {
			for _, isBanded := range []bool{false, true} {
				b.Run(fmt.Sprintf("%s/n=%d/banded=%v", w.name, n, isBanded), func(b *testing.B) { timeSweeps(b, w.build, n, isBanded) })
			}
		}
	}
}

// timeSweeps bands even grids that would otherwise be too small, to show where the threshold belongs.
func timeSweeps(b *testing.B, build workload, n int, isBanded bool) {
	b.Helper()
	dev, err := braid.Open("cpu", braid.Optimise(true))
	OK(b, err)
	defer func() { OK(b, dev.Close()) }()
	cpu := TargetOf(b, dev)
	cpu.RunsBands = isBanded
	cpu.Bands.MinBytesPerCore = 0
	if *cacheKiB > 0 {
		cpu.Bands.CacheBytes = *cacheKiB << 10
	}

	u, v := Zeros[float64](b, dev, n, n), Zeros[float64](b, dev, n, n)
	OK(b, Run(b, dev, diagonalOp(u.Range(), u), diagonalOp(v.Range(), v)))
	op, sweeps := build(b, dev, u, v)
	exec := Instantiate(b, GraphOf(dev, op))
	for b.Loop() {
		OK(b, Launch(b, dev, exec, 1))
	}
	b.ReportMetric(b.Elapsed().Seconds()*1e6/float64(b.N*sweeps), "µs/sweep")
}
