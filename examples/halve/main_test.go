package main

import (
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/flow"
	"github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/kernel"
)

func Example() {
	main()
	// Output: [0.25 0.5 1]
}

func TestHalve(t *testing.T) {
	x := []float64{2, 4}
	var large kernel.Any
	for i := range x {
		halve(i, x, &large)
	}
	if x[0] != 1 || x[1] != 2 || !large.Value() {
		t.Errorf("x is %v and large is %v", x, large.Value())
	}
}

func TestNoEdgeIsMissing(t *testing.T) {
	devicetest.CheckFlow(t, func(f *flow.Flow) {
		x, large := flow.Bind(f, []float64{2, 4, 8}), flow.Make[bool](f)
		f.Do(braid.DoWhile(large, halveOp(x.Range(), x, large)))
	})
}
