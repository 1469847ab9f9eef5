package main

import (
	"errors"
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/cuda"
	"github.com/braid-gpu/braid/flow"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
)

func TestMatchesTheHost(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		for _, n := range []int{1, 14, 50_001} {
			got, err := onDevice(Context(t), dev, n)
			if !IsGPU(dev) {
				Fails(t, err, errors.ErrUnsupported, "needs an NVIDIA GPU")
				return
			}
			if errors.Is(err, errors.ErrUnsupported) {
				t.Skip(err)
			}
			OK(t, err)
			if want := onHost(n); got != want {
				t.Errorf("n=%d: got %d steps, want %d", n, got, want)
			}
		}
	})
}

func TestTheHostKnowsTwentySeven(t *testing.T) {
	if steps := onHost(14) - onHost(13); steps != 111 {
		t.Errorf("27 takes %d steps, want 111", steps)
	}
}

func TestNoEdgeIsMissing(t *testing.T) {
	GPU(t, func(t *testing.T, dev *braid.Device) {
		module, err := cuda.Compile(dev, source)
		if errors.Is(err, errors.ErrUnsupported) {
			t.Skip(err)
		}
		OK(t, err)
		collatz, err := module.Kernel("collatz")
		OK(t, err)
		CheckFlow(t, func(f *flow.Flow) { submit(f, collatz, 8, []int64{0}) })
	})
}
