package scan_test

import (
	"context"
	"fmt"
	"log"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/flow"
	"github.com/braid-gpu/braid/scan"
)

func ExampleInclusive() {
	dev, err := braid.Open(braid.Auto)
	if err != nil {
		log.Fatal(err)
	}
	defer dev.Close()

	x := []float64{0.5, 0, 0.25, 0.25}
	f := flow.New(dev)
	weights := flow.Bind(f, x)
	f.Do(scan.Inclusive(weights, weights))
	if err := f.Finish(context.Background()); err != nil {
		log.Fatal(err)
	}
	fmt.Println(x)
	// Output: [0.5 0.5 0.75 1]
}

func ExampleExclusive() {
	dev, err := braid.Open(braid.Auto)
	if err != nil {
		log.Fatal(err)
	}
	defer dev.Close()

	counts, starts := []int{3, 0, 2, 5}, make([]int, 4)
	f := flow.New(dev)
	f.Do(scan.Exclusive(flow.Bind(f, starts), flow.Bind(f, counts)))
	if err := f.Finish(context.Background()); err != nil {
		log.Fatal(err)
	}
	fmt.Println(starts)
	// Output: [0 3 3 5]
}

func ExampleInclusivePrefix() {
	dev, err := braid.Open(braid.Auto)
	if err != nil {
		log.Fatal(err)
	}
	defer dev.Close()

	x := []int{1, 1, 1, 1, 1}
	f := flow.New(dev)
	ones, count := flow.Bind(f, x), flow.Make[int](f)
	f.Do(braid.Fill(count, 3), scan.InclusivePrefix(ones, ones, count))
	if err := f.Finish(context.Background()); err != nil {
		log.Fatal(err)
	}
	fmt.Println(x)
	// Output: [1 2 3 1 1]
}

func ExampleExclusivePrefix() {
	dev, err := braid.Open(braid.Auto)
	if err != nil {
		log.Fatal(err)
	}
	defer dev.Close()

	x := []int{1, 1, 1, 1, 1}
	f := flow.New(dev)
	ones, count := flow.Bind(f, x), flow.Make[int](f)
	f.Do(braid.Fill(count, 3), scan.ExclusivePrefix(ones, ones, count))
	if err := f.Finish(context.Background()); err != nil {
		log.Fatal(err)
	}
	fmt.Println(x)
	// Output: [0 1 2 1 1]
}
