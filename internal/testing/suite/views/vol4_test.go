package views

import (
	"errors"
	"testing"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/kernel"
)

//braid:kernel
func measureVol4(out *[5]int, v kernel.Vol4[int], at [4]int) {
	*out = [5]int{v.Vols(), v.Planes(), v.Rows(), v.Cols(), v.At(at[0], at[1], at[2], at[3])}
}

func TestAVol4KnowsItsExtentsAndChecksEach(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		whole := Array(t, dev, Sequence(3*4*5*6, func(i int) int { return i }), 3, 4, 5, 6)
		inner := whole.View(whole.Range().Inner(1))
		out := Zeros[[5]int](t, dev)
		last := [4]int{0, 1, 2, 3}
		OK(t, Run(t, dev, measureVol4Op(out, inner, last)))
		Holds(t, dev, out, [5]int{1, 2, 3, 4, ((1*4+2)*5+3)*6 + 4})

		for dim := range last {
			past := last
			past[dim]++
			err := Run(t, dev, measureVol4Op(out, inner, past))
			if fault, ok := errors.AsType[*braid.Fault](err); !ok || fault.Argument != "v" || fault.Dimension != dim {
				t.Errorf("the index %v gives %v", past, err)
			}
		}
	})
}
