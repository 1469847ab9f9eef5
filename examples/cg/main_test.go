package main

import (
	"flag"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/examples/internal/mtx"
	"github.com/braid-gpu/braid/flow"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/linalg"
)

func TestPoissonSolution(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		for _, side := range []int32{1, 2, 12} {
			m := poisson(side)
			want := Sequence(m.Rows, func(i int) float64 { return math.Cos(float64(i)) })
			got, _, err := solve(Context(t), dev, m, m.Times(want), 1e-12, 100)
			OK(t, err)
			if !slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) < 1e-9 }) {
				t.Errorf("side %d gives %v, want %v", side, got, want)
			}
		}
	})
}

var huge = flag.Bool("huge", false, "also solve the largest system on the CPU")

// The diagonal is constant, so these are the steps of plain conjugate gradient too.
func TestPoissonResidualAfter100Steps(t *testing.T) {
	for side, want := range map[int32]float64{256: 7.852833136e+05, 2048: 2.481593302e+09} {
		t.Run(fmt.Sprint(side), func(t *testing.T) {
			Real(t, func(t *testing.T, dev *braid.Device) {
				if side > 256 && (testing.Short() || !IsGPU(dev) && !*huge) {
					t.Skip("the matrix has 21 million entries")
				}
				m := poisson(side)
				x, result, err := solve(t.Context(), dev, m, slices.Repeat([]float64{1}, m.Rows), 1e-8, 100)
				OK(t, err)
				rr := 0.0
				for _, v := range m.Times(x) {
					rr += (1 - v) * (1 - v)
				}
				t.Logf("r·r=%.9e", rr)
				if result.Iterations != 100 || !(math.Abs(rr/want-1) < 1e-8) {
					t.Errorf("took %d steps; want 100, and %.9e", result.Iterations, want)
				}
			})
		})
	}
}

func TestRealMatrices(t *testing.T) {
	for _, c := range []struct {
		file        string
		least, most int
	}{{"LFAT5.mtx", 7, 7}, {"bcsstk13.mtx", 1300, 1420}} {
		t.Run(c.file, func(t *testing.T) {
			m, err := load(0, []string{MatrixFile(t, c.file)})
			OK(t, err)
			Real(t, func(t *testing.T, dev *braid.Device) {
				iterations, residual, err := run(Context(t), dev, m, 1e-8, 10_000)
				OK(t, err)
				t.Logf("iterations=%d residual=%.3e", iterations, residual)
				if iterations < c.least || iterations > c.most || residual > 1.01e-8 {
					t.Errorf("want %d to %d iterations, and a residual of 1e-8", c.least, c.most)
				}
			})
		})
	}
	t.Run("west0067.mtx", func(t *testing.T) {
		m, err := load(0, []string{MatrixFile(t, "west0067.mtx")})
		OK(t, err)
		mentions(t, validate(m), "not symmetric")
	})
}

func mentions(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got error %v, want one that says %q", err, text)
	}
}

func TestRefusals(t *testing.T) {
	parse := func(text string) *mtx.Matrix {
		m, err := mtx.Read(strings.NewReader("%%MatrixMarket matrix coordinate real " + text))
		OK(t, err)
		return m
	}
	Real(t, func(t *testing.T, dev *braid.Device) {
		for _, c := range []struct {
			m     *mtx.Matrix
			tol   float64
			limit int
			want  string
		}{
			{poisson(20), 1e-8, 3, "after 3 iterations; raise -max"},
			{poisson(20), 1e-30, 10_000, "-tol is too small"},
			{poisson(2), math.NaN(), 10, "-tol"},
			{poisson(2), 1e-8, 0, "-max"},
			{parse("general\n2 2 2\n1 1 1\n2 2 nan"), 1e-8, 10, "not finite: (2,2) is NaN"},
			{parse("general\n2 3 0"), 1e-8, 10, "square"},
			{parse("general\n2 2 3\n1 1 1\n2 2 1\n1 2 5"), 1e-8, 10, "(1,2) is 5 and (2,1) is 0"},
			{parse("symmetric\n2 2 1\n1 1 1"), 1e-8, 10, "(2,2) is 0"},
			{parse("symmetric\n2 2 3\n1 1 1\n2 2 2\n2 1 -5"), 1e-8, 10, "not positive definite"},
			{parse("symmetric\n2 2 3\n1 1 1\n2 2 1\n2 1 -1"), 1e-8, 10, "not positive definite"},
		} {
			_, _, err := run(Context(t), dev, c.m, c.tol, c.limit)
			mentions(t, err, c.want)
		}
	})
	for side, files := range map[int][]string{0: nil, 4: {"a.mtx"}, -1: nil, 1 << 20: nil} {
		_, err := load(side, files)
		mentions(t, err, "-side")
	}
}

func TestNoEdgeIsMissing(t *testing.T) {
	m := poisson(3)
	b, x := make([]float64, m.Rows), make([]float64, m.Rows)
	CheckFlow(t, func(f *flow.Flow) { submit(f, m, b, x, make([]linalg.CGResult, 1), 1e-6, 10) })
}
