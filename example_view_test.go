package braid_test

import (
	"context"
	"fmt"

	"github.com/braid-gpu/braid"
)

func ExampleArray_Reshape() {
	ctx, dev := context.Background(), open()
	defer dev.Close()
	parameters, err := braid.From(dev, []float32{1, 2, 3, 4, 5, 6, 7, 8})
	check(err)

	weights := parameters.Named("weights").Reshape(-1, 2, 2) // a stack of 2×2 matrices
	layer := weights.Sub(1)                                  // the second of them
	row := layer.Sub(0)                                      // its first row

	s := dev.NewStream()
	s.Do(scaleOp(row.Range(), row, 10))
	values, err := braid.Get(ctx, s, layer)
	check(err)
	fmt.Println(weights, layer.Shape(), values)
	// Output: array "weights" of 2×2×2 float32 [2 2] [50 60 7 8]
}

func ExampleReinterpret() {
	ctx, dev := context.Background(), open()
	defer dev.Close()
	rgba, err := braid.From(dev, []uint8{1, 0, 0, 255, 0, 2, 0, 255}, 1, 8)
	check(err)

	pixels := braid.Reinterpret[uint32](rgba)
	words, err := braid.Get(ctx, dev.NewStream(), pixels)
	check(err)
	fmt.Printf("%v %x\n", pixels.Shape(), words)
	// Output: [1 2] [ff000001 ff000200]
}
