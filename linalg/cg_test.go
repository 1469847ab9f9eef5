package linalg_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/linalg"
)

// compress returns the elements of a matrix that are not zero, in the arrays of a CSR.
func compress[T linalg.Float](m mat.Matrix) (starts, columns []int32, values []T) {
	rows, cols := m.Dims()
	starts = []int32{0}
	for i := range rows {
		for j := range cols {
			if m.At(i, j) != 0 {
				columns = append(columns, int32(j))
				values = append(values, T(m.At(i, j)))
			}
		}
		starts = append(starts, int32(len(values)))
	}
	return starts, columns, values
}

func sparse[T linalg.Float](t *testing.T, dev *braid.Device, m mat.Matrix) linalg.CSR[T] {
	rows, cols := m.Dims()
	starts, columns, values := compress[T](m)
	return linalg.CSR[T]{Rows: rows, Cols: cols, RowStarts: Array(t, dev, starts), Columns: Array(t, dev, columns), Values: Array(t, dev, values)}
}

// dominant returns a random symmetric matrix of integers, whose diagonal outweighs the rest and so makes it positive definite.
func dominant(random *rand.Rand, n int) *mat.SymDense {
	m := mat.NewSymDense(n, nil)
	for range 2 * n {
		m.SetSym(random.IntN(n), random.IntN(n), pick(random, -1.0, 1.0))
	}
	for i := range n {
		m.SetSym(i, i, 2*floats.Norm(mat.Row(nil, i, m), 1)+float64(1+random.IntN(9)))
	}
	return m
}

func diagonalOf(m mat.Matrix) []float64 {
	n, _ := m.Dims()
	return Sequence(n, func(i int) float64 { return m.At(i, i) })
}

func converted[T linalg.Float](values []float64) []T {
	return Sequence(len(values), func(i int) T { return T(values[i]) })
}

func checkRandomSystem[T linalg.Float](t *testing.T, dev *braid.Device, seed, largest int, tolerance float64) {
	m := newArena[T](rand.New(rand.NewPCG(uint64(seed), 0)))
	n := 1 + m.random.IntN(largest)
	dense, x, b := dominant(m.random, n), m.vector(n), m.vector(n)
	a, result := sparse[T](t, dev, dense), Zeros[linalg.CGResult](t, dev)
	opts := linalg.CGOptions[T]{Tolerance: tolerance}
	if m.random.IntN(2) == 0 {
		opts.Diagonal = Array(t, dev, converted[T](diagonalOf(dense)))
	}
	var want mat.VecDense
	OK(t, want.SolveVec(dense, mat.NewVecDense(n, read(m.data, b))))

	ways, got := waysFor[T](), slices.Clone(m.data)
	ways[seed%len(ways)].run(t, dev, got, func(whole *braid.Array[T]) braid.Op {
		return linalg.CG(viewOf(whole, x), result, a, viewOf(whole, b), opts)
	})
	ended := Get(t, dev, result)[0]
	miss := floats.Distance(read(got, x), want.RawVector().Data, 2)
	if ended.Status != linalg.Converged || ended.Residual > tolerance || !(miss <= 30*tolerance*want.Norm(2)) {
		t.Fatalf("seed %d ends with %+v, and is %v from the solution", seed, ended, miss)
	}
	write(m.data, x, read(got, x))
	Equal(t, got, m.data)
}

func TestCG(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		cases, largest := 20, 100
		if RunsIR(dev) {
			cases, largest = 3, 20
		}
		for seed := range cases {
			checkRandomSystem[float32](t, dev, 2*seed, largest, 1e-5)
			checkRandomSystem[float64](t, dev, 2*seed+1, largest, 1e-12)
		}
	})
}

// secondDifference returns the matrix with 2 on its diagonal and −1 beside that, times a factor.
func secondDifference(n int, factor float64) *mat.SymDense {
	m := mat.NewSymDense(n, nil)
	for i := range n {
		m.SetSym(i, max(i-1, 0), -factor)
		m.SetSym(i, i, 2*factor)
	}
	return m
}

func TestCGOfOneUnknownTakesScalars(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		x, b, result := Zeros[float32](t, dev), Zeros[float32](t, dev), Zeros[linalg.CGResult](t, dev)
		OK(t, Run(t, dev, braid.Fill(b, 6), linalg.CG(x, result, sparse[float32](t, dev, secondDifference(1, 1)), b, linalg.CGOptions[float32]{})))
		Holds(t, dev, x, 3)
		Holds(t, dev, result, linalg.CGResult{Status: linalg.Converged, Iterations: 1})
	})
}

func TestCGEndsAndSaysWhy(t *testing.T) {
	nan, inf := math.NaN(), math.Inf(1)
	pair := func(a, b, d float64) mat.Matrix { return mat.NewSymDense(2, []float64{a, b, b, d}) }
	chain, uneven := secondDifference(3, 1), []float64{0.1, 0.7, -0.3, 0.9, 1.1, 0.37}
	const anyNumber = -1
	Each(t, func(t *testing.T, dev *braid.Device) {
		for name, c := range map[string]struct {
			a                  mat.Matrix
			b, guess, diagonal []float64
			tolerance          float64
			limit              int

			status     linalg.Status
			iterations int
			x          []float64
		}{
			"b is zero":                 {a: chain, b: []float64{0, 0, 0}, guess: []float64{1, 2, 3}, status: linalg.Converged, x: []float64{0, 0, 0}},
			"the guess is the solution": {a: chain, b: []float64{0, 0, 4}, guess: []float64{1, 2, 3}, status: linalg.Converged, x: []float64{1, 2, 3}},
			"b is tiny":                 {a: chain, b: []float64{0, 0, 4e-250}, status: linalg.Converged, iterations: 3, x: []float64{1e-250, 2e-250, 3e-250}},
			"b is huge":                 {a: chain, b: []float64{0, 0, 4e300}, status: linalg.Converged, iterations: 3, x: []float64{1e300, 2e300, 3e300}},
			"a is huge":                 {a: secondDifference(3, 1e200), b: []float64{0, 0, 4e200}, status: linalg.Converged, iterations: 3, x: []float64{1, 2, 3}},
			"a is its preconditioner":   {a: pair(2, 0, 8), b: []float64{2, 4}, diagonal: []float64{2, 8}, status: linalg.Converged, iterations: 1, x: []float64{1, 0.5}},
			"too few iterations":        {a: chain, b: []float64{0, 0, 4}, limit: 1, status: linalg.IterationLimit, iterations: 1, x: []float64{0, 0, 2}},
			"too fine a tolerance":      {a: secondDifference(6, 0.3), b: uneven, tolerance: 1e-300, limit: math.MaxInt, status: linalg.Stalled, iterations: anyNumber},
			"a is indefinite":           {a: pair(1, 0, -4), b: []float64{1, 1}, status: linalg.NotPositiveDefinite, iterations: 1, x: []float64{0, 0}},
			"a is singular":             {a: pair(1, -1, 1), b: []float64{1, 1}, status: linalg.NotPositiveDefinite, iterations: 1, x: []float64{0, 0}},
			"the diagonal is negative":  {a: pair(2, 1, 2), b: []float64{1, 1}, diagonal: []float64{-2, -2}, status: linalg.NotPositiveDefinite, x: []float64{0, 0}},
			"the diagonal has a zero":   {a: pair(2, 1, 2), b: []float64{1, 1}, diagonal: []float64{2, 0}, status: linalg.NotFinite, x: []float64{0, 0}},
			"a has a NaN":               {a: pair(2, nan, 2), b: []float64{1, 1}, status: linalg.NotFinite, x: []float64{0, 0}},
			"a has a NaN and b is zero": {a: pair(2, nan, 2), b: []float64{0, 0}, status: linalg.NotFinite},
			"b has a NaN":               {a: pair(2, 1, 2), b: []float64{1, nan}, status: linalg.NotFinite, x: []float64{0, 0}},
			"b has an infinity":         {a: pair(2, 1, 2), b: []float64{1, inf}, status: linalg.NotFinite, x: []float64{0, 0}},
			"the guess has a NaN":       {a: pair(2, 1, 2), b: []float64{1, 1}, guess: []float64{nan, 0}, status: linalg.NotFinite},
			"the solution overflows":    {a: pair(1e-100, 0, 1e-100), b: []float64{1e300, 1e300}, status: linalg.NotFinite, iterations: 1},
			"there are no unknowns":     {a: new(mat.Dense), status: linalg.Converged},
		} {
			guess := make([]float64, len(c.b))
			copy(guess, c.guess)
			x, result := Array(t, dev, guess), Zeros[linalg.CGResult](t, dev)
			opts := linalg.CGOptions[float64]{Tolerance: c.tolerance, MaxIterations: c.limit}
			if c.diagonal != nil {
				opts.Diagonal = Array(t, dev, c.diagonal)
			}
			OK(t, Run(t, dev, linalg.CG(x, result, sparse[float64](t, dev, c.a), Array(t, dev, c.b), opts)))

			ended, got := Get(t, dev, result)[0], Get(t, dev, x)
			if ended.Status != c.status || c.iterations != anyNumber && ended.Iterations != c.iterations {
				t.Errorf("where %s, CG ends with %+v; want %v after %d iterations", name, ended, c.status, c.iterations)
			}
			if c.x != nil && !slices.EqualFunc(got, c.x, func(a, b float64) bool { return isNear(a, b, 1e-14) }) {
				t.Errorf("where %s, x is %v, want %v", name, got, c.x)
			}
		}
	})
}

func TestTheCheckForNaNsLetsCGEndEarly(t *testing.T) {
	t.Setenv("BRAID_CHECK", "nan")
	Each(t, func(t *testing.T, dev *braid.Device) {
		for _, m := range []mat.Matrix{new(mat.Dense), secondDifference(2, 1)} {
			a, result := sparse[float64](t, dev, m), Zeros[linalg.CGResult](t, dev)
			x, b := Zeros[float64](t, dev, a.Rows), Zeros[float64](t, dev, a.Rows)
			OK(t, Run(t, dev, linalg.CG(x, result, a, b, linalg.CGOptions[float64]{})))
			Holds(t, dev, result, linalg.CGResult{Status: linalg.Converged})
		}
	})
}

// In float32 the residual of the recurrence falls far below the true one.
func TestCGReportsTheTrueResidual(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		const n = 200
		dense := secondDifference(n, 1)
		b := Sequence(n, func(i int) float64 { return float64(float32(math.Sqrt(float64(i)))) })
		for tolerance, want := range map[float64]linalg.Status{1e-3: linalg.Converged, 1e-7: linalg.Stalled} {
			x, result := Zeros[float32](t, dev, n), Zeros[linalg.CGResult](t, dev)
			opts := linalg.CGOptions[float32]{Tolerance: tolerance, MaxIterations: 100 * n}
			OK(t, Run(t, dev, linalg.CG(x, result, sparse[float32](t, dev, dense), Array(t, dev, converted[float32](b)), opts)))

			var ax mat.VecDense
			ax.MulVec(dense, mat.NewVecDense(n, read(Get(t, dev, x), window{shape: []int{n}, outer: []int{n}})))
			residual := floats.Distance(ax.RawVector().Data, b, 2) / floats.Norm(b, 2)
			if ended := Get(t, dev, result)[0]; ended.Status != want || !isNear(ended.Residual, residual, 0.5) {
				t.Errorf("a tolerance of %v gives %+v; want %v, and a residual of %v", tolerance, ended, want, residual)
			}
		}
	})
}

func TestSimpleOpsFuseAndCGIsOneKernel(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		if !RunsIR(dev) || !Optimising() {
			t.Skip("the device makes no new kernels")
		}
		NeedsGridBarriers(t, dev)
		const n = 50
		a, x, y, dot := sparse[float64](t, dev, secondDifference(n, 1)), Zeros[float64](t, dev, n), Zeros[float64](t, dev, n), Zeros[float64](t, dev)
		for _, c := range []struct {
			op   braid.Op
			want string
		}{
			{braid.Seq(linalg.Axpy(y, 2, x), linalg.Dot(dot, y, y)), "fused:"},
			{braid.Repeat(8, a.MatVec(y, x), linalg.Norm(dot, y), linalg.AxpyIndirect(x, dot, y)), "persistent:"},
			{linalg.CG(x, Zeros[linalg.CGResult](t, dev), a, y, linalg.CGOptions[float64]{}), "persistent: the nest"},
		} {
			if text := Explain(t, dev, c.op); !strings.Contains(text, c.want) {
				t.Errorf("want %q in:\n%s", c.want, text)
			}
		}
	})
}

func TestResultsRepeat(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		const rows, depth = 12, 5000
		random := rand.New(rand.NewPCG(1, 2))
		a := Array(t, dev, Sequence(rows*depth, func(int) float64 { return random.NormFloat64() }), rows, depth)
		out, system := Zeros[float64](t, dev, 4, rows, rows), sparse[float64](t, dev, dominant(random, rows))
		gram := out.Sub(0)
		ops := braid.Seq(
			braid.Fill(out, 0),
			linalg.MatMul(gram, a, a, linalg.TransposeB()),
			linalg.MatVec(out.Sub(1).Sub(0), a, a.Sub(0)),
			linalg.Dot(out.Sub(2).Sub(0).Sub(0), a.Sub(0), a.Sub(1)),
			linalg.Norm(out.Sub(2).Sub(0).Sub(1), a),
			linalg.CG(out.Sub(3).Sub(0), Zeros[linalg.CGResult](t, dev), system, gram.Sub(0), linalg.CGOptions[float64]{}),
		)
		OK(t, Run(t, dev, ops))
		first := Get(t, dev, out)
		for range 3 {
			OK(t, Run(t, dev, ops))
			Holds(t, dev, out, first...)
		}
	})
}
