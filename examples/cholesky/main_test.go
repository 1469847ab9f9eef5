package main

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/examples/cholesky/tiled"
	"github.com/braid-gpu/braid/flow"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
)

func TestAgainstGonum(t *testing.T) {
	for _, c := range [][2]int{{1, 1}, {7, 16}, {20, 1}, {100, 16}, {150, 7}, {256, 64}} {
		n, tile, random := c[0], c[1], rand.New(rand.NewPCG(1, 2))
		var (
			spd      mat.SymDense
			cholesky mat.Cholesky
		)
		spd.SymOuterK(1, mat.NewDense(n, 2*n, Sequence(2*n*n, func(int) float64 { return random.NormFloat64() })))
		if !cholesky.Factorize(&spd) {
			t.Fatal("gonum cannot factor the matrix")
		}
		Ordering(t, func(t *testing.T, dev *braid.Device) {
			a := mat.DenseCopyOf(&spd).RawMatrix().Data
			OK(t, factor(Context(t), dev, a, n, tile))
			for at, got := range a {
				i, j := at/n, at%n
				want := spd.At(i, j) // the lower triangle is left alone
				if i <= j {
					want = cholesky.RawU().At(i, j)
				}
				if !(math.Abs(got-want) < 1e-10) {
					t.Fatalf("n=%d tile=%d: (%d,%d) is %v, want %v", n, tile, i, j, got, want)
				}
			}
		})
	}
}

func TestIndefiniteMatrixIsLeftAlone(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		a := covariance(12, 0.5)
		a[9*12+9] = -1
		before := slices.Clone(a)
		err := factor(Context(t), dev, a, 12, 4)
		if fault, ok := errors.AsType[*braid.Fault](err); !ok || !strings.Contains(fault.Reason, "not positive definite") {
			t.Errorf("got error %v", err)
		}
		Equal(t, a, before)
	})
}

func TestBadFlagsAreNamed(t *testing.T) {
	for _, err := range []error{run(0, 8, ""), run(1<<30, 8, ""), run(8, 0, "")} {
		if err == nil || !strings.Contains(err.Error(), "-n must be") {
			t.Errorf("got error %v", err)
		}
	}
}

func TestNoEdgeIsMissing(t *testing.T) {
	const n = 50
	CheckFlow(t, func(f *flow.Flow) { tiled.Factor(flow.Bind(f, covariance(n, 0.5), n, n), 4, f.Do) })
}
