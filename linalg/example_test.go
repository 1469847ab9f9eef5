package linalg_test

import (
	"context"
	"fmt"
	"log"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/flow"
	"github.com/braid-gpu/braid/linalg"
)

// inFlow runs the ops that a function gives to a new flow, and writes their results back to the bound slices.
func inFlow(build func(f *flow.Flow)) {
	dev, err := braid.Open(braid.Auto)
	if err != nil {
		log.Fatal(err)
	}
	defer dev.Close()
	f := flow.New(dev)
	build(f)
	if err := f.Finish(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func ExampleMatMul() {
	dev, err := braid.Open(braid.Auto)
	if err != nil {
		log.Fatal(err)
	}
	defer dev.Close()

	a, b, c := []float32{1, 2, 3, 4, 5, 6}, []float32{1, 0, 0, 1, 1, 1}, make([]float32, 4)
	f := flow.New(dev)
	f.Do(linalg.MatMul(flow.Bind(f, c, 2, 2), flow.Bind(f, a, 2, 3), flow.Bind(f, b, 3, 2)))
	if err := f.Finish(context.Background()); err != nil {
		log.Fatal(err)
	}
	fmt.Println(c)
	// Output: [4 5 10 11]
}

func ExampleMatMul_batch() {
	batch, swap := []float32{1, 2, 3, 4, 5, 6, 7, 8}, []float32{0, 1, 1, 0}
	inFlow(func(f *flow.Flow) {
		matrices := flow.Bind(f, batch, 2, 2, 2)
		f.Do(linalg.MatMul(matrices, matrices, flow.Bind(f, swap, 2, 2))) // swaps the columns of each, in place
	})
	fmt.Println(batch)
	// Output: [2 1 4 3 6 5 8 7]
}

func ExampleTransposeA() {
	samples, gram := []float64{1, 2, 3, 4, 5, 6}, make([]float64, 4)
	inFlow(func(f *flow.Flow) {
		x := flow.Bind(f, samples, 3, 2)
		f.Do(linalg.MatMul(flow.Bind(f, gram, 2, 2), x, x, linalg.TransposeA()))
	})
	fmt.Println(gram)
	// Output: [35 44 44 56]
}

func ExampleTransposeB() {
	x, y, outer := []float64{1, 2}, []float64{1, 10, 100}, make([]float64, 6)
	inFlow(func(f *flow.Flow) {
		f.Do(linalg.MatMul(flow.Bind(f, outer, 2, 3), flow.Bind(f, x, 2, 1), flow.Bind(f, y, 3, 1), linalg.TransposeB()))
	})
	fmt.Println(outer)
	// Output: [1 10 100 2 20 200]
}

func ExampleAccumulate() {
	a, x, y := []float64{1, 2, 3, 4}, []float64{1, 1}, []float64{100, 200}
	inFlow(func(f *flow.Flow) {
		f.Do(linalg.MatVec(flow.Bind(f, y), flow.Bind(f, a, 2, 2), flow.Bind(f, x), linalg.Accumulate()))
	})
	fmt.Println(y)
	// Output: [103 207]
}

func ExampleMatVec() {
	a, x, y := []float64{1, 2, 3, 4, 5, 6}, []float64{1, 10, 100}, make([]float64, 2)
	inFlow(func(f *flow.Flow) {
		f.Do(linalg.MatVec(flow.Bind(f, y), flow.Bind(f, a, 2, 3), flow.Bind(f, x)))
	})
	fmt.Println(y)
	// Output: [321 654]
}

func ExampleDot() {
	matrix, dot := []float64{1, 2, 3, 4}, make([]float64, 1)
	inFlow(func(f *flow.Flow) {
		m := flow.Bind(f, matrix, 2, 2)
		firstRow, lastColumn := m.Sub(0), m.View(braid.Box(braid.Span(0, 2), braid.Span(1, 2)))
		f.Do(linalg.Dot(flow.Bind(f, dot), firstRow, lastColumn))
	})
	fmt.Println(dot[0])
	// Output: 10
}

func ExampleNorm() {
	x, norm := []float64{3e200, 4e200}, make([]float64, 1)
	inFlow(func(f *flow.Flow) {
		f.Do(linalg.Norm(flow.Bind(f, norm), flow.Bind(f, x)))
	})
	fmt.Printf("%.6g\n", norm[0])
	// Output: 5e+200
}

func ExampleAxpy() {
	x, y := []float32{1, 2, 3}, []float32{10, 20, 30}
	inFlow(func(f *flow.Flow) {
		f.Do(linalg.Axpy(flow.Bind(f, y), 2, flow.Bind(f, x)))
	})
	fmt.Println(y)
	// Output: [12 24 36]
}

// This adds the projection of v on the unit vector u to a sum. The dot product never leaves the device.
func ExampleAxpyIndirect() {
	unit, v, sum := []float32{0.5, 0.5, 0.5, 0.5}, []float32{1, 2, 3, 6}, make([]float32, 4)
	inFlow(func(f *flow.Flow) {
		u, length := flow.Bind(f, unit), flow.Make[float32](f)
		f.Do(linalg.Dot(length, u, flow.Bind(f, v)), linalg.AxpyIndirect(flow.Bind(f, sum), length, u))
	})
	fmt.Println(sum)
	// Output: [3 3 3 3]
}

func ExampleTranspose() {
	data := []int{1, 2, 3, 4, 5, 6}
	inFlow(func(f *flow.Flow) {
		m := flow.Bind(f, data, 2, 3)
		f.Do(linalg.Transpose(m.Reshape(3, 2), m)) // in place
	})
	fmt.Println(data)
	// Output: [1 4 2 5 3 6]
}

func ExampleCSR_MatVec() {
	x, y := []float64{1, 10, 100}, make([]float64, 3)
	inFlow(func(f *flow.Flow) {
		a := linalg.CSR[float64]{
			Rows: 3, Cols: 3,
			RowStarts: flow.Bind(f, []int32{0, 2, 2, 3}),
			Columns:   flow.Bind(f, []int32{0, 2, 1}),
			Values:    flow.Bind(f, []float64{5, 7, 9}),
		}
		f.Do(a.MatVec(flow.Bind(f, y), flow.Bind(f, x)))
	})
	fmt.Println(y)
	// Output: [705 0 90]
}

func ExampleCG() {
	b, x, result := []float64{0, 0, 4}, make([]float64, 3), make([]linalg.CGResult, 1)
	inFlow(func(f *flow.Flow) {
		a := linalg.CSR[float64]{
			Rows: 3, Cols: 3,
			RowStarts: flow.Bind(f, []int32{0, 2, 5, 7}),
			Columns:   flow.Bind(f, []int32{0, 1, 0, 1, 2, 1, 2}),
			Values:    flow.Bind(f, []float64{2, -1, -1, 2, -1, -1, 2}),
		}
		opts := linalg.CGOptions[float64]{Tolerance: 1e-10}
		f.Do(linalg.CG(flow.Bind(f, x), flow.Bind(f, result), a, flow.Bind(f, b), opts))
	})
	fmt.Printf("%v after %d iterations: %.3f\n", result[0].Status, result[0].Iterations, x)
	// Output: converged after 3 iterations: [1.000 2.000 3.000]
}

func ExampleStatus_String() {
	fmt.Println(linalg.NotPositiveDefinite)
	// Output: not positive definite
}
