package algo_test

import (
	"context"
	"fmt"
	"log"
	"math"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/algo"
	"github.com/braid-gpu/braid/flow"
)

func ExampleSort() {
	dev, err := braid.Open(braid.Auto)
	if err != nil {
		log.Fatal(err)
	}
	defer dev.Close()

	x := []float64{2, math.NaN(), -1, 0.5}
	f := flow.New(dev)
	f.Do(algo.Sort(flow.Bind(f, x)))
	if err := f.Finish(context.Background()); err != nil {
		log.Fatal(err)
	}
	fmt.Println(x)
	// Output: [NaN -1 0.5 2]
}

func ExampleSort_rows() {
	dev, err := braid.Open(braid.Auto)
	if err != nil {
		log.Fatal(err)
	}
	defer dev.Close()

	x := []int{3, 1, 2, 9, 8, 7}
	f := flow.New(dev)
	f.Do(algo.Sort(flow.Bind(f, x, 2, 3)))
	if err := f.Finish(context.Background()); err != nil {
		log.Fatal(err)
	}
	fmt.Println(x)
	// Output: [1 2 3 7 8 9]
}

func ExampleSortByKey() {
	dev, err := braid.Open(braid.Auto)
	if err != nil {
		log.Fatal(err)
	}
	defer dev.Close()

	type point struct{ X, Y, Z float32 }
	cells := []int32{7, 2, 7, 0}
	points := []point{{X: 1}, {X: 2}, {X: 3}, {X: 4}}
	f := flow.New(dev)
	f.Do(algo.SortByKey(flow.Bind(f, cells), flow.Bind(f, points)))
	if err := f.Finish(context.Background()); err != nil {
		log.Fatal(err)
	}
	fmt.Println(cells, points)
	// Output: [0 2 7 7] [{4 0 0} {2 0 0} {1 0 0} {3 0 0}]
}

func ExampleSortPrefix() {
	dev, err := braid.Open(braid.Auto)
	if err != nil {
		log.Fatal(err)
	}
	defer dev.Close()

	data, keep, found := []int{9, 4, 7, 1, 8}, []bool{true, false, true, false, true}, []int{0}
	f := flow.New(dev)
	x, count := flow.Bind(f, data), flow.Bind(f, found)
	f.Do(
		algo.Select(x, count, x, flow.Bind(f, keep)),
		algo.SortPrefix(x, count), // the host never needs to know the count
	)
	if err := f.Finish(context.Background()); err != nil {
		log.Fatal(err)
	}
	fmt.Println(data[:found[0]])
	// Output: [7 8 9]
}

func ExampleSortPrefixByKey() {
	dev, err := braid.Open(braid.Auto)
	if err != nil {
		log.Fatal(err)
	}
	defer dev.Close()

	keys, values := []int{3, 2, 1, 0}, []float32{0.3, 0.2, 0.1, 0}
	f := flow.New(dev)
	count := flow.Bind(f, []int32{3})
	f.Do(algo.SortPrefixByKey(flow.Bind(f, keys), flow.Bind(f, values), count))
	if err := f.Finish(context.Background()); err != nil {
		log.Fatal(err)
	}
	fmt.Println(keys, values)
	// Output: [1 2 3 0] [0.1 0.2 0.3 0]
}

func ExampleSelect() {
	dev, err := braid.Open(braid.Auto)
	if err != nil {
		log.Fatal(err)
	}
	defer dev.Close()

	src, keep := []float32{1.5, 2.5, 3.5, 4.5}, []bool{false, true, false, true}
	dst, count := make([]float32, len(src)), []int{0}
	f := flow.New(dev)
	f.Do(algo.Select(flow.Bind(f, dst), flow.Bind(f, count), flow.Bind(f, src), flow.Bind(f, keep)))
	if err := f.Finish(context.Background()); err != nil {
		log.Fatal(err)
	}
	fmt.Println(dst[:count[0]])
	// Output: [2.5 4.5]
}

func ExampleSelectPrefix() {
	dev, err := braid.Open(braid.Auto)
	if err != nil {
		log.Fatal(err)
	}
	defer dev.Close()

	queue, length := []int{10, 11, 12, 13, 14}, []int{4}
	isAlive := []bool{false, true, true, false, true}
	f := flow.New(dev)
	q, n := flow.Bind(f, queue), flow.Bind(f, length)
	f.Do(algo.SelectPrefix(q, n, q, flow.Bind(f, isAlive), n))
	if err := f.Finish(context.Background()); err != nil {
		log.Fatal(err)
	}
	fmt.Println(queue[:length[0]])
	// Output: [11 12]
}

func ExampleTopK() {
	dev, err := braid.Open(braid.Auto)
	if err != nil {
		log.Fatal(err)
	}
	defer dev.Close()

	scores := []float32{
		0.1, 0.7, 0.2, 0.7,
		0.9, 0.0, 0.3, 0.4,
	}
	best, at := make([]float32, 4), make([]int, 4)
	f := flow.New(dev)
	f.Do(algo.TopK(flow.Bind(f, best, 2, 2), flow.Bind(f, at, 2, 2), flow.Bind(f, scores, 2, 4)))
	if err := f.Finish(context.Background()); err != nil {
		log.Fatal(err)
	}
	fmt.Println(best, at)
	// Output: [0.7 0.7 0.9 0.4] [1 3 0 3]
}
