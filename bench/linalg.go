package main

// These workloads are the ops of package linalg. Their lines match those of peers/torch_peer.py, where that has one.

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas32"
	"gonum.org/v1/gonum/blas/blas64"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/kernel"
	"github.com/braid-gpu/braid/linalg"
)

// A productCase is a batch of products, each of rows × depth by depth × cols elements.
type productCase struct {
	batch, rows, cols, depth int
	transposeA, transposeB   bool
}

func (c productCase) String() string {
	text := fmt.Sprintf("shape=%dx%dx%d", c.rows, c.cols, c.depth)
	if c.rows == c.cols && c.cols == c.depth {
		text = fmt.Sprint("n=", c.rows)
	}
	if c.batch > 1 {
		text += fmt.Sprint(" batch=", c.batch)
	}
	switch {
	case c.transposeA && c.transposeB:
		text += " transposed=ab"
	case c.transposeA:
		text += " transposed=a"
	case c.transposeB:
		text += " transposed=b"
	}
	return text
}

func (c productCase) options() (opts []linalg.Option) {
	if c.transposeA {
		opts = append(opts, linalg.TransposeA())
	}
	if c.transposeB {
		opts = append(opts, linalg.TransposeB())
	}
	return opts
}

func squareCases(n int) []productCase {
	return []productCase{
		{batch: 1, rows: n, cols: n, depth: n},
		{batch: 1, rows: n, cols: n, depth: n, transposeA: true},
		{batch: 1, rows: n, cols: n, depth: n, transposeB: true},
		{batch: 1, rows: n, cols: n, depth: n, transposeA: true, transposeB: true},
	}
}

// libraryProducts times linalg.MatMul, and on the CPU gonum too.
func libraryProducts(s *session) error {
	cases := append(squareCases(4096),
		productCase{batch: 1, rows: 1024, cols: 1024, depth: 1024},
		productCase{batch: 64, rows: 512, cols: 512, depth: 512},
		productCase{batch: 65536, rows: 8, cols: 8, depth: 8},
		productCase{batch: 1, rows: 16, cols: 8192, depth: 8192},
		productCase{batch: 1, rows: 8192, cols: 16, depth: 8192},
		productCase{batch: 1, rows: 8192, cols: 2, depth: 8192},
		productCase{batch: 1, rows: 8192, cols: 8192, depth: 16},
		productCase{batch: 1, rows: 32, cols: 32, depth: 1 << 20, transposeA: true},
	)
	if s.isCPU() {
		cases = slices.Concat(squareCases(128), squareCases(256), squareCases(512)[:3], squareCases(1024)[:1])
	}
	for _, c := range cases {
		if err := timeLibraryProduct(s, c, blas32.Implementation().Sgemm); err != nil {
			return err
		}
		if err := timeLibraryProduct(s, c, blas64.Implementation().Dgemm); err != nil {
			return err
		}
	}
	return nil
}

// The factors repeat along their rows and columns, and so their product does.
const leftPeriod, rightPeriod = 7, 5

// fillFactor gives small integers, whose products and sums are exact. None is 0, which gonum would skip.
//
//braid:kernel
func fillFactor[T linalg.Float](plane, i, j kernel.Index, m kernel.Vol[T], period int, isTransposed bool) {
	line, term := i, j
	if isTransposed {
		line, term = j, i
	}
	m.Set(plane, i, j, T(factorEntry(plane+line, term, period)))
}

func factorEntry(line, term, period int) int { return 2*((line+2*term)%period) - period + 2 }

// makeFactor returns a batch of matrices that have a row, or else a column, for each of some lines.
func makeFactor[T linalg.Float](s *session, c productCase, lines, period int, linesAreColumns bool) *braid.Array[T] {
	shape := []int{c.batch, lines, c.depth}
	if linesAreColumns {
		slices.Reverse(shape[1:])
	}
	m := braid.MakeOn[T](s.Stream, shape...)
	s.Do(fillFactorOp(m.Range(), m, period, linesAreColumns))
	return m
}

// A blasProduct is gonum's Sgemm or Dgemm.
type blasProduct[T linalg.Float] func(ta, tb blas.Transpose, m, n, k int, alpha T, a []T, lda int, b []T, ldb int, beta T, c []T, ldc int)

func timeLibraryProduct[T linalg.Float](s *session, c productCase, gonums blasProduct[T]) error {
	a := makeFactor[T](s, c, c.rows, leftPeriod, c.transposeA)
	b := makeFactor[T](s, c, c.cols, rightPeriod, !c.transposeB)
	result := braid.MakeOn[T](s.Stream, c.batch, c.rows, c.cols)
	defer a.Close()
	defer b.Close()
	defer result.Close()

	var sums [leftPeriod][rightPeriod]int
	for i := range leftPeriod {
		for j := range rightPeriod {
			for k := range c.depth {
				sums[i][j] += factorEntry(i, k, leftPeriod) * factorEntry(j, k, rightPeriod)
			}
		}
	}
	want := func(at int) T {
		plane, i, j := at/(c.rows*c.cols), at/c.cols%c.rows, at%c.cols
		return T(sums[(plane+i)%leftPeriod][(plane+j)%rightPeriod])
	}
	line := fmt.Sprintf("linalg-gemm-%T %v", T(0), c)
	if err := timeFilling(s, line, linalg.MatMul(result, a, b, c.options()...), result, want); err != nil || !s.isCPU() {
		return err
	}
	return timeGonum(s, line, c, gonums, a, b, want)
}

func timeGonum[T linalg.Float](s *session, line string, c productCase, gonums blasProduct[T], a, b *braid.Array[T], want func(int) T) error {
	left, right, result := make([]T, a.Len()), make([]T, b.Len()), make([]T, c.rows*c.cols)
	const repeats = 10 // as for Braid
	flags := map[bool]blas.Transpose{false: blas.NoTrans, true: blas.Trans}
	us, err := s.median(trial{
		reset: braid.Seq(braid.Download(left, a), braid.Download(right, b)),
		run: func() error {
			for range repeats {
				gonums(flags[c.transposeA], flags[c.transposeB], c.rows, c.cols, c.depth, 1, left, a.Shape()[2], right, b.Shape()[2], 0, result, c.cols)
			}
			return nil
		},
		check: func() error { return checkElements(result, want) },
	})
	if err == nil {
		fmt.Printf("%s gonum ms=%.4f\n", line, us/repeats/1e3)
	}
	return err
}

func checkElements[T comparable](got []T, want func(i int) T) error {
	for i, v := range got {
		if v != want(i) {
			return fmt.Errorf("element %d is %v, want %v", i, v, want(i))
		}
	}
	return nil
}

// timeFilling prints the time of an op that overwrites an array, and checks what its last run has left there.
func timeFilling[T linalg.Float](s *session, line string, op braid.Op, result *braid.Array[T], want func(i int) T) error {
	us, err := s.repeated(op, braid.Fill(result, T(math.NaN())), func() error { return nil })
	if err == nil {
		err = expect(s, result, want)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", line, err)
	}
	fmt.Printf("%s %s ms=%.4f\n", line, s.form, us/1e3)
	return nil
}

func libraryTranspose(s *session) error {
	n := s.scaled(16384, 2048)
	src, dst := s.sixteenths(n, n), braid.MakeOn[float32](s.Stream, n, n)
	want := func(at int) float32 { return sixteenth(at%n*n + at/n) }
	return timeFilling(s, fmt.Sprint("transpose-float32 n=", n), linalg.Transpose(dst, src), dst, want)
}

func libraryMatVec(s *session) error {
	n := s.scaled(16384, 2048)
	a, x, y := s.sixteenths(n, n), braid.MakeOn[float32](s.Stream, n), braid.MakeOn[float32](s.Stream, n)
	ofRows, ofColumns := exactSums(n, n)
	s.Do(braid.Fill(x, 1))
	line := fmt.Sprint("linalg-gemv-float32 n=", n)
	if err := s.timeVector(line, linalg.MatVec(y, a, x), y, ofRows); err != nil {
		return err
	}
	return s.timeVector(line+" transposed=a", linalg.MatVec(y, a, x, linalg.TransposeA()), y, ofColumns)
}

// libraryCG times linalg.CG on the systems of the workload cg. Its time for a step includes a share of starting and ending.
func libraryCG(s *session) error {
	for _, side := range []int{s.scaled(2048, 512), 256} {
		n := side * side
		row, col, val := poisson(side)
		a := linalg.CSR[float64]{Rows: n, Cols: n, RowStarts: onDevice(s, row), Columns: onDevice(s, col), Values: onDevice(s, val)}
		x, b, ax := braid.MakeOn[float64](s.Stream, n), braid.MakeOn[float64](s.Stream, n), braid.MakeOn[float64](s.Stream, n)
		result, results := braid.MakeOn[linalg.CGResult](s.Stream), make([]linalg.CGResult, 1)
		checkResidual := func(_ context.Context, ax []float64) error {
			sum := 0.0
			for _, v := range ax {
				sum += (1 - v) * (1 - v)
			}
			residual := math.Sqrt(sum / float64(n))
			if got := results[0]; got.Iterations != cgSteps || !(math.Abs(got.Residual/residual-1) < 1e-6) {
				return fmt.Errorf("side=%d ends with %+v, and a true residual of %v", side, got, residual)
			}
			return nil
		}
		us, err := s.launched(loop{
			op:    linalg.CG(x, result, a, b, linalg.CGOptions[float64]{Tolerance: 1e-12, MaxIterations: cgSteps}),
			reset: braid.Seq(braid.Fill(x, 0), braid.Fill(b, 1)),
			check: func() error {
				if err := s.run(braid.Download(results, result), a.MatVec(ax, x)); err != nil {
					return err
				}
				return s.run(braid.Read(ax, checkResidual))
			},
		})
		if err != nil {
			return err
		}
		fmt.Printf("linalg-cg side=%d %s residual=%.6e us/step=%.2f\n", side, s.form, results[0].Residual, us/cgSteps)
	}
	return nil
}
