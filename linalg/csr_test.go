package linalg_test

import (
	"errors"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/linalg"
)

// sparseTrial has empty rows, and entries in any order, some of them for the same place.
func sparseTrial[T linalg.Float](m *arena[T], scale int) trial[T] {
	rows, cols := extent(m.random, 20*scale), extent(m.random, 20*scale)
	longestRow := min(cols, 1) * pick(m.random, 3, 70)
	starts, columns := []int32{0}, []int32{}
	for range rows {
		for range m.random.IntN(longestRow + 1) {
			columns = append(columns, int32(m.random.IntN(cols)))
		}
		starts = append(starts, int32(len(columns)))
	}
	values, x, y := m.vector(len(columns)), m.vector(cols), m.vector(rows)
	return trial[T]{
		about: []any{y, values, x, starts},
		op: func(whole *braid.Array[T]) braid.Op {
			// The row starts are a column of a matrix, and so have gaps.
			pairs := braid.Temp[int32](rows+1, 2)
			a := linalg.CSR[T]{
				Rows: rows, Cols: cols,
				RowStarts: pairs.View(braid.Box(braid.Span(0, rows+1), braid.Span(1, 2))),
				Columns:   braid.Temp[int32](len(columns)),
				Values:    viewOf(whole, values),
			}
			return braid.Seq(braid.Upload(a.RowStarts, starts), braid.Upload(a.Columns, columns), a.MatVec(viewOf(whole, y), viewOf(whole, x)))
		},
		onHost: func(data []T) {
			sums := make([]float64, rows)
			if rows > 0 && cols > 0 {
				dense, entries := mat.NewDense(rows, cols, nil), read(data, values)
				for row := range rows {
					for k := starts[row]; k < starts[row+1]; k++ {
						dense.RawRowView(row)[columns[k]] += entries[k]
					}
				}
				mat.NewVecDense(rows, sums).MulVec(dense, mat.NewVecDense(cols, read(data, x)))
			}
			write(data, y, sums)
		},
	}
}

func TestSparseMatVec(t *testing.T) { forAll(t, 32, sparseTrial, sparseTrial) }

func TestMalformedCSRIsAFault(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		for _, c := range []struct {
			starts, columns []int32
			reason          string
		}{
			{[]int32{1, 2, 3}, []int32{0, 1, 1}, "must begin with 0"},
			{[]int32{-1, 2, 3}, []int32{0, 1, 1}, "must begin with 0"},
			{[]int32{0, 2, 1, 3}, []int32{0, 1, 1}, "must not decrease"},
			{[]int32{0, 1, 2}, []int32{0, 1, 1}, "must end with the number"},
			{[]int32{0, 1, 4}, []int32{0, 1, 1}, "must end with the number"},
			{[]int32{0, 1, 3}, []int32{0, 1, 2}, "out of range [2] with length 2"},
			{[]int32{0, 1, 3}, []int32{0, -1, 1}, "out of range [-1]"},
		} {
			n := len(c.starts) - 1
			a := linalg.CSR[float64]{Rows: n, Cols: n, RowStarts: Array(t, dev, c.starts), Columns: Array(t, dev, c.columns), Values: Zeros[float64](t, dev, len(c.columns))}
			x, y, result := Zeros[float64](t, dev, n), Zeros[float64](t, dev, n), Zeros[linalg.CGResult](t, dev)
			ops, line := []braid.Op{a.MatVec(y, x), linalg.CG(x, result, a, y, linalg.CGOptions[float64]{})}, Here()
			for _, op := range ops {
				err := Run(t, dev, op)
				fault, isFault := errors.AsType[*braid.Fault](err)
				if !isFault || !strings.Contains(fault.Reason, c.reason) || !strings.HasPrefix(err.Error(), "braid: "+line) {
					t.Errorf("%+v gives %v, want a fault at %s", c, err, line)
				}
			}
		}
	})
}
