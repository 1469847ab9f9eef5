package blocked

// This file builds a loop on a device and on the CPU without the optimiser, and compares all their arrays.

import (
	"strings"
	"testing"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
)

// mixed returns an array of numbers that differ from their neighbours, and from those of earlier arrays.
func mixed[T int | int32](a *Arrays, extents ...int) *braid.Array[T] {
	seed := len(a.All)
	return Filled(a, func(i int) T { return T((i + seed) * (i + 7) % 1009) }, extents...)
}

func scalar[T any](a *Arrays, value T) *braid.Array[T] {
	return Filled(a, func(int) T { return value })
}

// eachGPU runs test on the devices that can block loops. They block every loop that they can, whether that pays or not.
func eachGPU(t *testing.T, test func(*testing.T, *braid.Device)) {
	t.Helper()
	Each(t, func(t *testing.T, dev *braid.Device) {
		if !RunsIR(dev) || !Optimising() {
			t.Skip("the device blocks no loop")
		}
		BlockingOf(t, dev).MaxTimePercent = 100_000
		test(t, dev)
	})
}

// agrees is matchesCPU for a loop that the device must block.
func agrees(t *testing.T, dev *braid.Device, build func(*Arrays) braid.Op) (explanation string) {
	t.Helper()
	explanation = matchesCPU(t, dev, build)
	if !isBlocked(explanation) {
		t.Fatalf("the loop is not blocked:\n%s", explanation)
	}
	return explanation
}

// matchesCPU requires that two launches of a loop leave the bytes that they do on the CPU. It returns what Explain says.
func matchesCPU(t *testing.T, dev *braid.Device, build func(*Arrays) braid.Op) (explanation string) {
	t.Helper()
	cpu, err := braid.Open("cpu", braid.Optimise(false))
	OK(t, err)
	defer func() { OK(t, cpu.Close()) }()

	got, want := &Arrays{T: t, Device: dev}, &Arrays{T: t, Device: cpu}
	exec := Instantiate(t, GraphOf(dev, build(got)))
	defer func() { OK(t, exec.Close()) }()
	explanation, err = exec.Explain()
	OK(t, err)
	asWritten := build(want)
	for range 2 {
		OK(t, Launch(t, dev, exec, 1))
		OK(t, Run(t, cpu, asWritten))
		for i := range got.All {
			Equal(t, Get(t, dev, got.All[i]), Get(t, cpu, want.All[i]))
		}
	}
	if t.Failed() {
		t.Log(explanation)
	}
	return explanation
}

func isBlocked(explanation string) bool {
	return strings.Contains(explanation, "blocked: the loop") || strings.Contains(explanation, "tiled: the kernels")
}

func box(top, bottom, left, right int) braid.Range {
	return braid.Box(braid.Span(top, bottom), braid.Span(left, right))
}

func at(i, j int) braid.Range { return box(i, i+1, j, j+1) }

// sweeps returns the two kernels of a sweep over the interior of a grid.
func sweeps(a, next *braid.Array[int]) braid.Op {
	inner := a.Range().Inner(1)
	return braid.Seq(spreadOp(inner, next, a), copyBackOp(inner, a, next))
}
