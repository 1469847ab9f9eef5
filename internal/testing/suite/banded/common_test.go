package banded

// This file builds work on a CPU that bands it and on one without the optimiser, and compares all their arrays.

import (
	"fmt"
	"strings"
	"testing"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
)

// The size of most grids.
const rows, cols = 150, 7

// mixed returns an array of numbers that differ from their neighbours, and from those of earlier arrays.
func mixed(a *Arrays, extents ...int) *braid.Array[int32] {
	seed := len(a.All)
	return Filled(a, func(i int) int32 { return int32((i + seed) * (i + 7) % 1009) }, extents...)
}

func zero[T any](a *Arrays) *braid.Array[T] {
	return Filled(a, func(int) (value T) { return value })
}

// eachCut runs test on CPUs that cut their rounds in different ways.
func eachCut(t *testing.T, test func(*testing.T, *braid.Device)) {
	t.Helper()
	for _, cut := range []struct{ cores, bandBytes int }{{1, 1}, {2, 500}, {3, 1}} {
		name := fmt.Sprintf("cores=%d,band=%d", cut.cores, cut.bandBytes)
		t.Run(name, func(t *testing.T) { test(t, Banding(t, cut.cores, cut.bandBytes)) })
	}
}

// agrees launches some work twice, and checks that it leaves the same bytes as without the optimiser, and that Explain says a phrase.
func agrees(t *testing.T, dev *braid.Device, phrase string, build func(*Arrays) braid.Op) {
	t.Helper()
	plain, err := braid.Open("cpu", braid.Optimise(false))
	OK(t, err)
	defer func() { OK(t, plain.Close()) }()

	got, want := &Arrays{T: t, Device: dev}, &Arrays{T: t, Device: plain}
	op := build(got)
	if explanation := Explain(t, dev, op); !strings.Contains(explanation, phrase) {
		t.Errorf("Explain does not say %q:\n%s", phrase, explanation)
	}
	OK(t, Launch(t, dev, Instantiate(t, GraphOf(dev, op)), 2))
	OK(t, Launch(t, plain, Instantiate(t, GraphOf(plain, build(want))), 2))
	for i := range got.All {
		Equal(t, Get(t, dev, got.All[i]), Get(t, plain, want.All[i]))
	}
}

// copyingBack returns the ops of one sweep that goes through a second grid.
func copyingBack(a *Arrays, grid *braid.Array[int32]) braid.Op {
	next, inner := mixed(a, rows, cols), grid.Range().Inner(1)
	return braid.Seq(smoothOp(inner, next, grid), braid.Copy(grid.View(inner), next.View(inner)))
}
