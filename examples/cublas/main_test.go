package main

import (
	"errors"
	"testing"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
)

func TestMatchesTheHost(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		for _, l := range []layer{{1, 1, 1}, {3, 17, 2}, {130, 200, 4}} {
			_, err := l.compare(Context(t), dev)
			if !IsGPU(dev) {
				Fails(t, Run(t, dev, braid.Fail(err)), errors.ErrUnsupported, "needs an NVIDIA GPU")
				return
			}
			if errors.Is(err, errors.ErrUnsupported) {
				t.Skip(err)
			}
			if err != nil {
				t.Errorf("%+v: %+v", l, err)
			}
		}
	})
}

func TestAProductOutsideAGraph(t *testing.T) {
	GPU(t, func(t *testing.T, dev *braid.Device) {
		lib, err := openBLAS(dev)
		if errors.Is(err, errors.ErrUnsupported) {
			t.Skip(err)
		}
		OK(t, err)
		x, y := Array(t, dev, []float64{1, 2, 3, 4, 5, 6}, 2, 3), Array(t, dev, []float64{1, 10, 100}, 3, 1)
		c := Zeros[float64](t, dev, 2, 1)
		OK(t, Run(t, dev, lib.product(c, x, y)))
		Holds(t, dev, c, 321, 654)
		OK(t, lib.Close())
	})
}

func TestNoEdgeIsMissing(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		g, err := layer{2, 3, 2}.record(dev, new(blas), make([]float64, 6))
		OK(t, err)
		OK(t, g.Check())
	})
}
