package gpu

import (
	"testing"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
)

// Before CUDA 12.8 each case is an If of its own.
func TestACaseThatChangesItsSelectorIsTheOnlyOneToRun(t *testing.T) {
	OnAndOff(t, func(t *testing.T) {
		Real(t, func(t *testing.T, dev *braid.Device) {
			selector, counts := Zeros[int](t, dev, 1), Zeros[int](t, dev, 4)
			step := func(i int) braid.Op {
				return braid.Seq(braid.Repeat(i+1, bumpOp(braid.Span(i, i+1), counts)), bumpOp(selector.Range(), selector))
			}
			choice := braid.Switch(selector, step(0), step(1), braid.Op{}, step(3))
			OK(t, Run(t, dev, choice))
			Holds(t, dev, counts, 1, 0, 0, 0)
			OK(t, Run(t, dev, braid.Repeat(3, choice), braid.Fill(selector, 3), braid.Repeat(2, choice)))
			Holds(t, dev, counts, 1, 2, 0, 4)
			Holds(t, dev, selector, 4)
		})
	})
}
