package format

// This file tests the row loops of format 2.

import (
	"strings"
	"testing"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/internal/testing/format/testdata/v2rows"
)

func TestTheRowLoopsAreAsVersion2WroteThem(t *testing.T) {
	checkPinned(t, "v2rows", v2rows.Generated, "d99ea904cea0998ccc672796b320606ff96b738900885e393610b6a468cbd913")
	checkPinned(t, "v2rows", v2rows.GeneratedVectors, "27844d8c6afa07abb5b5e4f17899ccd442b99e24d780202bf59ef6995237c5c8")
}

// runLoops runs an op, which a CPU must do without the user's function unless the build or the device wants that.
func runLoops(t *testing.T, dev *braid.Device, op braid.Op) error {
	t.Helper()
	text := Explain(t, dev, op)
	isWanted := strings.Contains(text, "the program is built for") || strings.Contains(text, "the optimiser is off")
	if strings.Contains(text, "function:") && !isWanted {
		t.Error(text)
	}
	return Run(t, dev, op)
}

func TestLoopsThatFollowRuns(t *testing.T) {
	const cols = 40
	Each(t, func(t *testing.T, dev *braid.Device) {
		src, dst := Array(t, dev, Sequence(cols, func(j int) float32 { return float32(j) }), 1, cols), Zeros[float32](t, dev, 1, cols)
		total, most := Zeros[float32](t, dev), Zeros[float32](t, dev)
		OK(t, runLoops(t, dev, v2rows.WrapOp(dst.Range(), dst, src, total, most)))
		Holds(t, dev, dst, Sequence(cols, func(j int) float32 { return float32((j+1)%cols + max(j-1, 0)) })...)
		Holds(t, dev, total, 780+741)
		Holds(t, dev, most, 76)
	})
}

func TestLoopsThatKeepACheck(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		dst, src := Zeros[int](t, dev, 2), Array(t, dev, []int{7, 8, 9})
		OK(t, runLoops(t, dev, v2rows.GatherOp(dst.Range(), dst, src, Array(t, dev, []int32{2, 0}))))
		Holds(t, dev, dst, 9, 7)
		err := runLoops(t, dev, v2rows.GatherOp(dst.Range(), dst, src, Array(t, dev, []int32{2, 5})))
		if err == nil || !strings.Contains(err.Error(), "for index [1]: index out of range [5] with length 3") {
			t.Errorf("got %v, want a fault", err)
		}
	})
}

func TestLoopsWithSteps(t *testing.T) {
	const cols = 50
	Each(t, func(t *testing.T, dev *braid.Device) {
		a, c := Array(t, dev, []float64{2, 3}, 1, 2), Zeros[float64](t, dev, 1, cols)
		b := Array(t, dev, Sequence(2*cols, func(at int) float64 { return float64(at) }), 2, cols)
		OK(t, runLoops(t, dev, v2rows.ProductOp(c.Range(), c, a, b)))
		Holds(t, dev, c, Sequence(cols, func(j int) float64 { return float64(2*j + 3*(cols+j)) })...)

		x, sums := Array(t, dev, Sequence(128, func(i int) int32 { return int32(i) })), Zeros[int32](t, dev, 2)
		OK(t, runLoops(t, dev, v2rows.TreeOp(braid.Blocks(2).Threads(64), sums, x)))
		Holds(t, dev, sums, 2016, 2016+64*64)
	})
}

func TestLoopsWithMasksAndTypeParameters(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		x, counts := Array(t, dev, []float32{1, 2, 4, 8, 16, 32, 64, 3, 5}), Zeros[int32](t, dev, 9)
		OK(t, runLoops(t, dev, v2rows.ScaleOp(x.Range(), x, 2)))
		OK(t, runLoops(t, dev, v2rows.DoublingsOp(x.Range(), counts, x)))
		Holds(t, dev, counts, 6, 5, 4, 3, 2, 1, 0, 5, 4)

		short := Array(t, dev, []int16{1, -2, 20_000})
		OK(t, runLoops(t, dev, v2rows.ScaleOp(short.Range(), short, 2)))
		Holds(t, dev, short, 2, -4, -25_536)
	})
}
