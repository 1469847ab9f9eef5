package main

import (
	"testing"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
)

func TestGaps(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		for _, n := range []int{1, 1000, 100_003} {
			got, err := gaps(Context(t), dev, n, 3)
			OK(t, err)
			// After k submissions element i is k·i, which is k·(n-1-i) below the last.
			Equal(t, got, Sequence(3, func(i int) int { return (i + 1) * n * (n - 1) / 2 }))
		}
	})
}
