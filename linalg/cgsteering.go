package linalg

// This file has the scalars of the conjugate gradient method, and the kernels that run once to decide how it goes on.

import (
	"math"

	"github.com/braid-gpu/braid/internal/library"
)

const (
	// roundGoal is the part of its first residual that a round aims for, if the tolerance asks for less progress than that.
	roundGoal = 0.5
	// stalledAbove is the part of its first residual that a round may leave. If it leaves more, another would not help.
	stalledAbove = 0.75
)

// cgLimits says when the solver stops.
type cgLimits struct {
	tolerance  float64
	precision  float64 // the relative error of rounding an element, below which no round aims
	iterations int
}

// cgState is the scalars of the solver. Each is an array of its own, so that a persistent loop can keep it in a register.
type cgState struct {
	unit           *float64 // what 1 stands for in the scaled vectors
	bb, rr, pq     *float64 // dot products of scaled vectors
	oldRZ          *float64 // r·z at the start of the iteration
	alpha, beta    *float64
	goal           *float64 // the r·r at which the round ends
	residual       *float64 // the true, relative one at the start of the round
	iterations     *int
	status         *Status
	needsRound     *bool
	needsIteration *bool
}

func newCGState() cgStateArrays {
	number := library.Scratch[float64]
	return cgStateArrays{
		unit:           number(),
		bb:             number(),
		rr:             number(),
		pq:             number(),
		oldRZ:          number(),
		alpha:          number(),
		beta:           number(),
		goal:           number(),
		residual:       number(),
		iterations:     library.Scratch[int](),
		status:         library.Scratch[Status](),
		needsRound:     library.Scratch[bool](),
		needsIteration: library.Scratch[bool](),
	}
}

// startSolver expects the unit to be the largest magnitude in b, and rounds that down to a power of two unless it is 0 or subnormal.
//
//braid:kernel
func startSolver(s cgState) {
	const exponentBits = 0x7ff << 52
	*s.unit = max(*s.unit, 0) // the largest of no elements is −Inf
	if exponent := math.Float64bits(*s.unit) & exponentBits; exponent != 0 {
		*s.unit = math.Float64frombits(exponent)
	}
	*s.residual = math.MaxFloat64
	*s.iterations = 0
	*s.status = unfinished
}

// judgeRound looks at the true residual, and either ends the solver or sets the goal of the next round.
//
//braid:kernel
func judgeRound(s cgState, rz *float64, limits cgLimits) {
	residual := math.Sqrt(*s.rr / *s.bb)
	if *s.rr == 0 {
		residual = 0
	}
	status := *s.status
	switch {
	case residual <= limits.tolerance:
		status = Converged
	case status != unfinished: // an iteration has failed
	case !isFinite(residual):
		status = NotFinite
	case *s.iterations >= limits.iterations:
		status = IterationLimit
	case residual > stalledAbove**s.residual:
		status = Stalled
	default:
		status = judgePositive(*rz)
	}
	goal := min(max(limits.tolerance, limits.precision), roundGoal*residual)
	*s.goal = goal * goal * *s.bb
	*s.oldRZ = *rz
	*s.residual = residual
	*s.status = status
	*s.needsRound = status == unfinished
	*s.needsIteration = status == unfinished
}

// chooseStep sets α. That is 0 if p·Ap shows that the matrix is not positive definite, so that x stays as it is.
//
//braid:kernel
func chooseStep(s cgState) {
	alpha := *s.oldRZ / *s.pq
	if *s.pq <= 0 {
		alpha = 0
	}
	*s.alpha = alpha
}

// judgeIteration sets β, and decides whether this iteration is the last of its round.
//
//braid:kernel
func judgeIteration(s cgState, rz *float64, limits cgLimits) {
	hasReachedGoal := *s.rr <= *s.goal
	status := judgePositive(*s.pq)
	if status == unfinished && !hasReachedGoal {
		status = judgePositive(*rz)
	}
	*s.beta = *rz / *s.oldRZ
	*s.oldRZ = *rz
	*s.iterations++
	*s.status = status
	*s.needsIteration = status == unfinished && !hasReachedGoal && *s.iterations < limits.iterations
}

//braid:kernel
func report(result *CGResult, s cgState) {
	*result = CGResult{Status: *s.status, Iterations: *s.iterations, Residual: *s.residual}
}

// judgePositive returns the status for a product such as p·Ap, which is positive if the solver can go on.
func judgePositive(product float64) Status {
	switch {
	case !isFinite(product):
		return NotFinite
	case product <= 0:
		return NotPositiveDefinite
	}
	return unfinished
}

func isFinite(v float64) bool { return math.Abs(v) <= math.MaxFloat64 }
