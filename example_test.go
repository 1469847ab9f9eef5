package braid_test

//go:generate go tool braid gen

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/kernel"
)

//braid:kernel
func axpy(i kernel.Index, y, x []float32, a float32) { y[i] += a * x[i] }

//braid:kernel
func scale(i kernel.Index, x []float32, a float32) { x[i] *= a }

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func open() *braid.Device {
	dev, err := braid.Open(braid.Auto)
	if err != nil {
		log.Fatal(err)
	}
	return dev
}

// show prints an array's elements when it runs.
func show[T any](a *braid.Array[T]) braid.Op {
	return braid.Read(a, func(_ context.Context, elements []T) error {
		_, err := fmt.Println(elements)
		return err
	})
}

// The kernel is
//
//	//braid:kernel
//	func axpy(i kernel.Index, y, x []float32, a float32) { y[i] += a * x[i] }
//
// and braid gen has written axpyOp for it.
func Example() {
	dev, err := braid.Open(braid.Auto)
	if err != nil {
		log.Fatal(err)
	}
	defer dev.Close()

	x, err := braid.From(dev, []float32{1, 2, 3})
	if err != nil {
		log.Fatal(err)
	}
	s := dev.NewStream()
	y := braid.MakeOn[float32](s, x.Shape()...)
	s.Do(braid.Fill(y, 10))
	s.Do(axpyOp(y.Range(), y, x, 2)) // x and y are *braid.Array[float32]
	result, err := braid.Get(context.Background(), s, y)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result)
	// Output: [12 14 16]
}

func ExampleDevice() {
	dev, err := braid.Open("cpu", braid.Optimise(false))
	check(err)
	defer dev.Close()
	fmt.Println(dev.Info().ID)
	// Output: cpu
}

func ExampleArray() {
	dev := open()
	defer dev.Close()

	grid, err := braid.Make[float64](dev, 2, 3)
	if err != nil {
		log.Fatal(err)
	}
	defer grid.Close()
	firstColumn := grid.View(braid.Box(braid.Span(0, 2), braid.Span(0, 1)))

	s := dev.NewStream()
	s.Do(braid.Fill(firstColumn, 7), show(grid))
	check(s.Sync(context.Background()))
	// Output: [7 0 0 7 0 0]
}

func ExampleRange() {
	r := braid.Box(braid.Span(0, 100), braid.Span(0, 8)).Inner(1)
	fmt.Println(r, r.Rank(), r.Len())
	// Output: [1:99, 1:7] 2 588
}

func ExamplePinned() {
	dev := open()
	defer dev.Close()
	pinned, err := braid.MakePinned[int](dev, 3)
	check(err)
	defer pinned.Close()

	s, x := dev.NewStream(), braid.Temp[int](3)
	s.Do(braid.Fill(x, 7), braid.Download(pinned.Data, x))
	check(s.Sync(context.Background()))
	fmt.Println(pinned.Data)
	// Output: [7 7 7]
}

// A function can return a whole computation as one op.
func ExampleOp() {
	power := func(x *braid.Array[float32], base float32, exponent int) braid.Op {
		if exponent < 0 {
			return braid.Fail(errors.New("the exponent is negative"))
		}
		return braid.Seq(braid.Fill(x, 1), braid.Repeat(exponent, scaleOp(x.Range(), x, base))).Named("power")
	}

	dev := open()
	defer dev.Close()
	s, x := dev.NewStream(), braid.Temp[float32](2)
	s.Do(power(x, 2, 10), show(x))
	check(s.Sync(context.Background()))
	// Output: [1024 1024]
}

func ExampleIf() {
	dev := open()
	defer dev.Close()
	s, cond, x := dev.NewStream(), braid.Temp[bool](), braid.Temp[int]()
	for _, v := range []bool{true, false} {
		s.Do(braid.Fill(cond, v), braid.If(cond, braid.Fill(x, 1), braid.Op{}), show(x))
	}
	check(s.Sync(context.Background()))
	// Output:
	// [1]
	// [0]
}

func ExampleFault() {
	dev := open()
	defer dev.Close()
	s := dev.NewStream()
	x := braid.MakeOn[float32](s, 4)

	s.Do(scaleOp(braid.Span(0, 5), x, 2)) // one index too many
	err := s.Sync(context.Background())
	if fault, ok := errors.AsType[*braid.Fault](err); ok {
		fmt.Println(fault.Kernel, fault.Index, fault.Reason)
	}
	// Output: scale [4] index out of range [4] with length 4
}

//braid:kernel
func blockOf(t kernel.Thread, x []int) {
	if i := t.Global().X; i < len(x) {
		x[i] = t.Block().X
	}
}

// The kernel blockOf sets x[t.Global().X] to t.Block().X, if there is such an element.
func ExampleGrid() {
	dev := open()
	defer dev.Close()
	s, x := dev.NewStream(), braid.Temp[int](5)
	s.Do(blockOfOp(braid.Cover(x.Len()).Threads(2), x), show(x))
	check(s.Sync(context.Background()))
	// Output: [0 0 1 1 2]
}
