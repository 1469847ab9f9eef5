// Command cg solves Ax = A·1 by preconditioned conjugate gradient, with the whole
// loop on the device. A is symmetric and positive definite.
//
//	cg FILE.mtx   a matrix in Matrix Market format
//	cg -side N    the Poisson matrix of an N×N grid
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"math"
	"slices"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/examples/internal/mtx"
	"github.com/braid-gpu/braid/linalg"
)

const maxSide = 8192

func poisson(side int32) *mtx.Matrix {
	entries := make([]mtx.Entry, 0, 5*side*side)
	for at := range side * side {
		add := func(present bool, col int32, v float64) {
			if present {
				entries = append(entries, mtx.Entry{Row: at, Col: col, Val: v})
			}
		}
		add(at >= side, at-side, -1)
		add(at%side > 0, at-1, -1)
		add(true, at, 4)
		add(at%side < side-1, at+1, -1)
		add(at/side < side-1, at+side, -1)
	}
	return mtx.New(int(side*side), int(side*side), entries)
}

func load(side int, files []string) (*mtx.Matrix, error) {
	switch {
	case side == 0 && len(files) == 1:
		return mtx.Open(files[0])
	case side == 0 || len(files) > 0:
		return nil, errors.New("want either one FILE.mtx, after any flags, or -side N")
	case side < 0 || side > maxSide:
		return nil, fmt.Errorf("-side must be from 1 to %d, not %d", maxSide, side)
	}
	return poisson(int32(side)), nil
}

// validate refuses the matrices that are plainly not finite, symmetric and positive definite.
func validate(m *mtx.Matrix) error {
	if m.Rows != m.Cols || m.Rows == 0 {
		return fmt.Errorf("the matrix is %d×%d; it must be square and not empty", m.Rows, m.Cols)
	}
	for e := range m.Entries {
		if math.IsNaN(e.Val) || math.IsInf(e.Val, 0) {
			return fmt.Errorf("the matrix is not finite: (%d,%d) is %v", e.Row+1, e.Col+1, e.Val)
		}
	}
	for e := range m.Entries {
		if mirror := m.At(e.Col, e.Row); math.Abs(e.Val-mirror) > 1e-12*math.Abs(e.Val) {
			return fmt.Errorf("the matrix is not symmetric: (%d,%d) is %v and (%[2]d,%[1]d) is %[4]v", e.Row+1, e.Col+1, e.Val, mirror)
		}
	}
	for i := range int32(m.Rows) {
		if m.At(i, i) <= 0 {
			return fmt.Errorf("the matrix is not positive definite: (%d,%[1]d) is %v", i+1, m.At(i, i))
		}
	}
	return nil
}

// run returns the iterations taken and the true relative residual, ‖b − Ax‖/‖b‖.
func run(ctx context.Context, dev *braid.Device, m *mtx.Matrix, tol float64, limit int) (int, float64, error) {
	if !(tol > 0 && tol < 1) || limit < 1 {
		return 0, 0, fmt.Errorf("-tol must be between 0 and 1, and -max at least 1; they are %v and %d", tol, limit)
	}
	if err := validate(m); err != nil {
		return 0, 0, err
	}
	b := m.Times(slices.Repeat([]float64{1}, m.Rows))
	if !slices.ContainsFunc(b, func(v float64) bool { return v != 0 }) {
		return 0, 0, errors.New("the matrix is not positive definite: each row adds up to 0")
	}
	_, result, err := solve(ctx, dev, m, b, tol, limit)
	if err != nil {
		return 0, 0, err
	}
	if result.Status != linalg.Converged {
		err = fmt.Errorf("did not converge: the residual is %.3g after %d iterations; %s", result.Residual, result.Iterations, advice[result.Status])
	}
	return result.Iterations, result.Residual, err
}

var advice = map[linalg.Status]string{
	linalg.IterationLimit:      "raise -max",
	linalg.Stalled:             "-tol is too small for the matrix",
	linalg.NotPositiveDefinite: "the matrix is not positive definite",
	linalg.NotFinite:           "the entries of the matrix are too large or too small",
}

func main() {
	log.SetFlags(0)
	log.SetPrefix("cg: ")
	side := flag.Int("side", 0, "use the Poisson matrix of a grid with this side, instead of a file")
	tol := flag.Float64("tol", 1e-8, "the relative residual to reach")
	limit := flag.Int("max", 100_000, "the most iterations")
	flag.Parse()
	m, err := load(*side, flag.Args())
	if err != nil {
		log.Fatal(err)
	}
	dev, err := braid.Open(braid.Auto)
	if err != nil {
		log.Fatal(err)
	}
	defer dev.Close()
	iterations, residual, err := run(context.Background(), dev, m, *tol, *limit)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("iterations=%d residual=%.3e\n", iterations, residual)
}
