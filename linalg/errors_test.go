package linalg_test

import (
	"math"
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/flow"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/linalg"
)

func openCPU(t *testing.T) *braid.Device {
	dev, err := braid.Open("cpu")
	OK(t, err)
	t.Cleanup(func() { OK(t, dev.Close()) })
	return dev
}

func TestMismatchesNameTheUsersLine(t *testing.T) {
	dev := openCPU(t)
	z := func(extents ...int) *braid.Array[float64] { return Zeros[float64](t, dev, extents...) }
	csr := func(rows, cols, starts, columns, values int) linalg.CSR[float64] {
		return linalg.CSR[float64]{Rows: rows, Cols: cols, RowStarts: Zeros[int32](t, dev, starts), Columns: Zeros[int32](t, dev, columns), Values: z(values)}
	}
	type options = linalg.CGOptions[float64]
	a, result := csr(3, 3, 4, 0, 0), Zeros[linalg.CGResult](t, dev)
	for _, c := range []struct {
		op               braid.Op
		line, name, text string
	}{
		{linalg.MatMul(z(2, 2), z(2, 3), z(2, 2)), Here(), "MatMul", "a (2×3) by b (2×2): the first has 3 columns and the second 2 rows"},
		{linalg.MatMul(z(2, 2), z(2, 3), z(3, 2), linalg.TransposeA()), Here(), "MatMul", "the transpose of a (2×3)"},
		{linalg.MatMul(z(4, 2), z(2, 3), z(3, 4)), Here(), "MatMul", "c has shape 4×2"},
		{linalg.MatMul(z(2, 4), z(5, 2, 3), z(3, 4)), Here(), "MatMul", "gives 5×2×4"},
		{linalg.MatMul(z(5, 2, 4), z(2, 3), z(3, 4)), Here(), "MatMul", "gives 2×4"},
		{linalg.MatMul(z(5, 2, 4), z(5, 2, 3), z(6, 3, 4)), Here(), "MatMul", "batches differ"},
		{linalg.MatMul(z(2), z(2, 3), z(3)), Here(), "MatMul", "c must have two dimensions"},
		{linalg.MatMul(z(2, 2), nil, z(2, 2)), Here(), "MatMul", "argument a"},
		{linalg.MatMul(z(2, 2), z(2, 2), z(3).Reshape(2, 2)), Here(), "MatMul", "argument b"},
		{linalg.MatVec(z(2), z(2, 3), z(2)), Here(), "MatVec", "x must be a vector of length 3"},
		{linalg.MatVec(z(2), z(2, 3), z(2), linalg.TransposeA()), Here(), "MatVec", "y must be a vector of length 3"},
		{linalg.MatVec(z(2), z(2, 4), z(2, 2)), Here(), "MatVec", "its shape is 2×2"},
		{linalg.MatVec(z(2), z(2), z(2)), Here(), "MatVec", "a must have two dimensions"},
		{linalg.MatVec(z(2), z(2, 2), z(2), linalg.TransposeB()), Here(), "MatVec", "TransposeB"},
		{linalg.Dot(z(), z(2, 3), z(3, 2)), Here(), "Dot", "x has shape 2×3 and y has shape 3×2"},
		{linalg.Dot(z(2), z(2), z(2)), Here(), "Dot", "result must have one element"},
		{linalg.Norm(nil, z(2)), Here(), "Norm", "argument result"},
		{linalg.Axpy(z(2), 1, z(3)), Here(), "Axpy", "x has shape 3"},
		{linalg.AxpyIndirect(z(2), z(0), z(2)), Here(), "AxpyIndirect", "alpha must have one element"},
		{linalg.Transpose(z(2, 3), z(2, 3)), Here(), "Transpose", "the transpose of src has shape 3×2"},
		{linalg.Transpose(z(3), z(3)), Here(), "Transpose", "two dimensions"},
		{linalg.CSR[float64]{}.MatVec(z(0), z(0)), Here(), "CSR.MatVec", "argument RowStarts"},
		{csr(-1, 3, 0, 0, 0).MatVec(z(0), z(3)), Here(), "CSR.MatVec", "-1 rows"},
		{csr(0, 3, 1, 2, 2).MatVec(z(0), z(3)), Here(), "CSR.MatVec", "without rows"},
		{csr(3, 3, 3, 0, 0).MatVec(z(3), z(3)), Here(), "CSR.MatVec", "RowStarts must be a vector of length 4"},
		{csr(3, 3, 4, 1, 2).MatVec(z(3), z(3)), Here(), "CSR.MatVec", "Columns must be a vector of length 2"},
		{a.MatVec(z(3), z(4)), Here(), "CSR.MatVec", "x must be a vector of length 3"},
		{linalg.CG(z(3), result, csr(3, 4, 4, 0, 0), z(3), options{}), Here(), "CG", "must be square"},
		{linalg.CG(z(3), result, a, z(2), options{}), Here(), "CG", "b must be a vector of length 3"},
		{linalg.CG(z(3), nil, a, z(3), options{}), Here(), "CG", "argument result"},
		{linalg.CG(braid.Reinterpret[float64](result), result, a, z(3), options{}), Here(), "CG", "overlap"},
		{linalg.CG(z(3), result, a, z(3), options{Diagonal: z(2)}), Here(), "CG", "Diagonal must be"},
		{linalg.CG(z(3), result, a, z(3), options{Tolerance: math.NaN()}), Here(), "CG", "Tolerance"},
		{linalg.CG(z(3), result, a, z(3), options{MaxIterations: -1}), Here(), "CG", "MaxIterations"},
	} {
		f := flow.New(dev)
		f.Do(c.op)
		_, ofGraph := GraphOf(dev, c.op).Instantiate()
		for _, err := range []error{Run(t, dev, c.op), f.Finish(Context(t)), ofGraph} {
			Fails(t, err, braid.ErrInvalid, "braid: "+c.line+":", `"linalg.`+c.name+`"`, c.text)
		}
	}
}

func TestClosedArrays(t *testing.T) {
	dev := openCPU(t)
	for _, isClosedFirst := range []bool{true, false} {
		const n = 48 // enough for the CPU to pack the factors
		m, other := Zeros[float64](t, dev, n, n), Zeros[float64](t, dev, n, n)
		closed, x, a := m.Sub(0), other.Sub(0), sparse[float64](t, dev, secondDifference(n, 1))
		if isClosedFirst {
			OK(t, m.Close())
		}
		cases := []struct {
			op   braid.Op
			line string
		}{
			{linalg.MatMul(other, m, m), Here()},
			{linalg.MatVec(x, m, x), Here()},
			{linalg.Dot(x.Sub(0), x, closed), Here()},
			{linalg.Norm(x.Sub(0), m), Here()},
			{linalg.Axpy(m, 1, other), Here()},
			{linalg.AxpyIndirect(other, x.Sub(0), m), Here()},
			{linalg.Transpose(m, m), Here()},
			{a.MatVec(x, closed), Here()},
			{linalg.CG(x, Zeros[linalg.CGResult](t, dev), a, closed, linalg.CGOptions[float64]{}), Here()},
		}
		OK(t, m.Close())
		for _, c := range cases {
			err := Run(t, dev, c.op)
			Fails(t, err, braid.ErrClosed, `"linalg.`)
			if isClosedFirst { // otherwise the mistake is at the line that submits the op
				Fails(t, err, braid.ErrClosed, c.line)
			}
		}
	}
}

func TestAnEmptyProductRefusesAnotherDevice(t *testing.T) {
	dev, other := openCPU(t), openCPU(t)
	empty := Zeros[float64](t, other, 0, 0)
	Fails(t, Run(t, dev, linalg.MatMul(empty, empty, empty)), braid.ErrInvalid, "device")
}

// A product that does not accumulate must not count as reading its result.
func TestAResultCanBeATemp(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		a, x, got := Array(t, dev, []float64{1, 2, 3, 4}, 2, 2), Array(t, dev, []float64{1, 1}), Zeros[float64](t, dev, 2)
		c, y, s := braid.Temp[float64](2, 2), braid.Temp[float64](2), dev.NewStream()
		s.Do(braid.Fill(c, 9), braid.Fill(y, 9))
		for range 2 {
			s.Do(linalg.MatMul(c, a, a), linalg.MatVec(y, c, x), braid.Copy(got, y))
		}
		OK(t, s.Sync(Context(t)))
		Holds(t, dev, got, 17, 37)
	})
}
