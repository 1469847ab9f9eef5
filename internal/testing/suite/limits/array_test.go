package limits

import (
	"testing"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/kernel"
)

const maxBytes = 1 << 62

func TestSizeOfAnArray(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		Holds(t, dev, Zeros[byte](t, dev, 1, 1, 1, 1), 0)
		_, err := braid.Make[byte](dev, 1, 1, 1, 1, 1)
		Fails(t, err, braid.ErrInvalid, "at most 4")
		_, err = braid.Make[byte](dev, maxBytes)
		Fails(t, err, braid.ErrOutOfMemory)
		_, err = braid.Make[byte](dev, maxBytes+1)
		Fails(t, err, braid.ErrInvalid, "overflows")
	})
}

//braid:kernel
func countIndices(_ kernel.Index, n *kernel.Sum[int]) { n.Add(1) }

func TestSizeOfARange(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		n := Zeros[int](t, dev)
		OK(t, graphOf(dev, countIndicesOp(braid.Span(0, maxBytes), n)).Check()) // running it would take years
		Fails(t, Run(t, dev, countIndicesOp(braid.Span(-1, maxBytes), n)), braid.ErrInvalid, "overflows")
	})
}
