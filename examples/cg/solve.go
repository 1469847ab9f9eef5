package main

import (
	"context"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/examples/internal/mtx"
	"github.com/braid-gpu/braid/flow"
	"github.com/braid-gpu/braid/linalg"
)

// solve runs conjugate gradient with a diagonal preconditioner on Ax = b, from
// x = 0 until ‖b − Ax‖ ≤ tol·‖b‖ or for limit iterations.
func solve(ctx context.Context, dev *braid.Device, m *mtx.Matrix, b []float64, tol float64, limit int) ([]float64, linalg.CGResult, error) {
	f, x, result := flow.New(dev), make([]float64, m.Rows), make([]linalg.CGResult, 1)
	submit(f, m, b, x, result, tol, limit)
	err := f.Finish(ctx)
	return x, result[0], err
}

func submit(f *flow.Flow, m *mtx.Matrix, b, x []float64, result []linalg.CGResult, tol float64, limit int) {
	diagonal := make([]float64, m.Rows)
	for i := range int32(m.Rows) {
		diagonal[i] = m.At(i, i)
	}
	a := linalg.CSR[float64]{Rows: m.Rows, Cols: m.Cols, RowStarts: flow.Bind(f, m.Start), Columns: flow.Bind(f, m.Col), Values: flow.Bind(f, m.Val)}
	opts := linalg.CGOptions[float64]{Tolerance: tol, MaxIterations: limit, Diagonal: flow.Bind(f, diagonal)}
	f.Do(linalg.CG(flow.Bind(f, x), flow.Bind(f, result), a, flow.Bind(f, b), opts))
}
