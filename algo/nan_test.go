package algo

import (
	"math"
	"testing"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
)

func TestTheCheckForNaNsLetsTheOpsMoveThem(t *testing.T) {
	t.Setenv("BRAID_CHECK", "nan")
	Each(t, func(t *testing.T, dev *braid.Device) {
		data := []float64{math.Inf(-1), math.NaN(), 1}
		src, selected, top := Array(t, dev, data), Zeros[float64](t, dev, 3), Zeros[float64](t, dev, 2)
		OK(t, Run(t, dev,
			Select(selected, Zeros[int](t, dev), src, Array(t, dev, []bool{true, true, true})),
			TopK(top, Zeros[int](t, dev, 2), src),
			SortByKey(src, src),
		))
		sameBits(t, Get(t, dev, selected), data)
		Holds(t, dev, top, 1, math.Inf(-1))
	})
}
