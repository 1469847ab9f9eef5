package evaluation

import (
	"errors"
	"testing"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
)

//braid:kernel
func toArray(x []int, out *[9]int) {
	x[0] = 1
	*out = [9]int(x)
}

func TestConversionToAnArrayFaultsOnItsOwnLine(t *testing.T) {
	const line = 14
	Each(t, func(t *testing.T, dev *braid.Device) {
		err := Run(t, dev, toArrayOp(Zeros[int](t, dev, 8), Zeros[[9]int](t, dev)))
		if fault, ok := errors.AsType[*braid.Fault](err); !ok || fault.Line != line {
			t.Errorf("got error %v, want a fault at line %d", err, line)
		}
	})
}
