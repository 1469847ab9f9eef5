package braid_test

import (
	"context"

	"github.com/braid-gpu/braid"
)

// Only the device knows how many elements are doubled.
func ExamplePrefix() {
	dev := open()
	defer dev.Close()
	s, x, count := dev.NewStream(), braid.Temp[float32](4), braid.Temp[int32]()
	s.Do(braid.Fill(x, 1), braid.Fill(count, 3), scaleOp(braid.Prefix(x.Range(), count), x, 2), show(x))
	check(s.Sync(context.Background()))
	// Output: [2 2 2 1]
}

// Pass number i doubles the first i elements.
func ExampleFor() {
	dev := open()
	defer dev.Close()
	s, x, i := dev.NewStream(), braid.Temp[float32](4), braid.Temp[int]()
	loop := braid.For(i, 4, scaleOp(braid.Prefix(x.Range(), i), x, 2))
	s.Do(braid.Fill(x, 1), loop, show(x))
	check(s.Sync(context.Background()))
	// Output: [8 4 2 1]
}
