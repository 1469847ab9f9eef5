package reductions

// The manual shows these kernels.

import (
	"math"
	"testing"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/kernel"
	"github.com/braid-gpu/braid/kernel/math32"
)

//braid:kernel
func softmax(i kernel.Index, y, x kernel.Mat[float32]) {
	var top kernel.Max[float32]
	for _, v := range x.Row(i) {
		top.Add(v)
	}
	var sum kernel.Sum[float32]
	for _, v := range x.Row(i) {
		sum.Add(math32.Exp(v - top.Value()))
	}
	for j, v := range x.Row(i) {
		y.Set(i, j, math32.Exp(v-top.Value())/sum.Value())
	}
}

func TestSoftmax(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		x := Array(t, dev, []float32{1000, 1000, 1000, 1000, 5, float32(math.Inf(-1)), 5, float32(math.Inf(-1))}, 2, 4)
		OK(t, Run(t, dev, softmaxOp(braid.Span(0, 2), x, x)))
		Holds(t, dev, x, 0.25, 0.25, 0.25, 0.25, 0.5, 0, 0.5, 0)
	})
}

//braid:kernel
func columnMaxima(row, column kernel.Index, x kernel.Mat[float32], greatest *kernel.Maxes[float32]) {
	greatest.Add(column, x.At(row, column))
}

func TestTheMaximumOfEachColumn(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		const columns = 2374
		x := Array(t, dev, Sequence(2*columns, wave), 2, columns)
		greatest := Zeros[float32](t, dev, columns)
		OK(t, Run(t, dev, columnMaximaOp(x.Range(), x, greatest)))
		Holds(t, dev, greatest, Sequence(columns, func(j int) float32 { return max(wave(j), wave(columns+j)) })...)
	})
}
