package linalg

// This file has the interface of the conjugate gradient solver. cgloop.go and cgsteering.go have the method.

import (
	"cmp"
	"fmt"
	"math"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/library"
)

// CGOptions says when [CG] stops, and how it is preconditioned. The zero value has the defaults.
type CGOptions[T Float] struct {
	// Tolerance is the relative residual to reach. If it is 0, that is 1e-8 for float64 and 1e-4 for float32.
	Tolerance float64
	// MaxIterations is the most iterations to make. If it is 0, that is ten times the number of unknowns.
	MaxIterations int
	// Diagonal, unless it is nil, is a vector of positive numbers by which each residual is divided.
	// The diagonal of the matrix makes that Jacobi's preconditioner.
	Diagonal *braid.Array[T]
}

const (
	defaultTolerance32          = 1e-4
	defaultTolerance64          = 1e-8
	defaultIterationsPerUnknown = 10
)

// A CGResult says how [CG] has ended.
type CGResult struct {
	Status     Status
	Iterations int
	// Residual is ‖b − Ax‖/‖b‖, computed afresh from the x that CG leaves. It is 0 if b is.
	Residual float64
}

// A Status is the reason for which a solver has stopped. The zero Status says that it has not.
type Status int

const (
	unfinished Status = iota
	// Converged says that the residual is at most the tolerance. With any other status it is not.
	Converged
	// IterationLimit says that the iterations ran out.
	IterationLimit
	// Stalled says that rounding keeps the residual from falling further.
	Stalled
	// NotPositiveDefinite says that the matrix or the preconditioner has proved not to be positive definite.
	NotPositiveDefinite
	// NotFinite says that an argument holds a NaN or an infinity, or that the arithmetic has produced one.
	NotFinite
)

// String returns the status in words, such as "not positive definite".
func (s Status) String() string {
	switch s {
	case unfinished:
		return "unfinished"
	case Converged:
		return "converged"
	case IterationLimit:
		return "iteration limit"
	case Stalled:
		return "stalled"
	case NotPositiveDefinite:
		return "not positive definite"
	case NotFinite:
		return "not finite"
	}
	return fmt.Sprintf("Status(%d)", int(s))
}

// CG returns an op that solves Ax = b by the conjugate gradient method, in a loop
// that stays on the device. The matrix must be symmetric and positive definite.
//
// The vector x holds the first guess, and gets the solution. If the guess is good enough, there is no
// iteration, and if b is zero, x becomes zero. The op needs temporary memory for three vectors.
// Any arguments may overlap, except x and result.
//
// The op always ends, and it is no error if it finds no solution. So look at the one
// element of result: its Status is [Converged] just if the residual is within the tolerance.
func CG[T Float](x *braid.Array[T], result *braid.Array[CGResult], a CSR[T], b *braid.Array[T], opts CGOptions[T]) braid.Op {
	return cg(x, result, a, b, opts).Named("linalg.CG")
}

func cg[T Float](x *braid.Array[T], result *braid.Array[CGResult], a CSR[T], b *braid.Array[T], opts CGOptions[T]) braid.Op {
	if err := a.check(); err != nil {
		return braid.Fail(err)
	}
	if a.Rows != a.Cols {
		return library.Invalid("the matrix must be square, and is %d×%d", a.Rows, a.Cols)
	}
	if err := cmp.Or(checkVector("x", x, a.Rows), library.CheckOne("result", result), checkVector("b", b, a.Rows), opts.check(a.Rows)); err != nil {
		return braid.Fail(err)
	}
	if library.Overlap(x, result) {
		return library.Invalid("x and result overlap, and both are written")
	}

	a, loadA := a.packed()
	b, loadB := library.Packed(b)
	diagonal, loadDiagonal := library.Packed(cmp.Or(opts.Diagonal, nothingOf(b)))
	guess, store := library.Output(x, a.overlaps(x) || library.Overlap(x, b) || library.Overlap(x, diagonal))
	var loadX braid.Op
	if guess != x {
		loadX = braid.Copy(guess, x)
	}
	solve := conjugateGradient(guess, result, a, b, diagonal, opts.limits(a.Rows))
	return braid.Seq(loadA, loadB, loadDiagonal, loadX, solve, store)
}

func (o CGOptions[T]) check(unknowns int) error {
	switch {
	case o.Tolerance < 0 || math.IsNaN(o.Tolerance):
		return errs.Invalid("the Tolerance cannot be %v", o.Tolerance)
	case o.MaxIterations < 0:
		return errs.Invalid("MaxIterations cannot be %d", o.MaxIterations)
	case o.Diagonal != nil:
		return checkVector("Diagonal", o.Diagonal, unknowns)
	}
	return nil
}

// limits returns those of the options, with the defaults filled in.
func (o CGOptions[T]) limits(unknowns int) cgLimits {
	tolerance, precision := defaultTolerance64, 0x1p-53
	if isFloat32[T]() {
		tolerance, precision = defaultTolerance32, 0x1p-24
	}
	return cgLimits{
		tolerance:  cmp.Or(o.Tolerance, tolerance),
		precision:  precision,
		iterations: cmp.Or(o.MaxIterations, defaultIterationsPerUnknown*unknowns),
	}
}
