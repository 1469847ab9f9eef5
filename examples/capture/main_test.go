package main

import (
	"slices"
	"testing"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
)

// A 2 would mean that the kernel also ran while it was being captured.
func TestEachElementIsIncrementedOnce(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		for _, n := range []int{1, 1000, 1 << 20} {
			values, elapsed, err := replay(Context(t), dev, n)
			OK(t, err)
			Equal(t, values, slices.Repeat([]float32{1}, n))
			if elapsed < 0 {
				t.Errorf("the launch took %v", elapsed)
			}
		}
	})
}
