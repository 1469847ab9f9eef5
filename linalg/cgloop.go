package linalg

// This file is the conjugate gradient method. With M for the diagonal preconditioner, an iteration is
//
//	q = Ap
//	α = r·z / p·q
//	r = r − αq
//	z = M⁻¹r
//	β = the new r·z over the old
//	x = x + αp
//	p = z + βp
//
// Rounding makes that r drift from the true residual b − Ax. So the iterations come in rounds. Each starts from the
// true residual, and only that can end the solver. Usually one round does all the work, and a second confirms it.
//
// The vectors other than x are scaled by a power of two that brings b near 1. That changes
// no digit, and keeps their squares from overflowing or vanishing if b is huge or tiny.
//
// The kernels over vectors have no branches, so that a GPU has all their loads in flight at once. cgsteering.go has the decisions.

import (
	"math"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/internal/library"
	"github.com/braid-gpu/braid/kernel"
)

// conjugateGradient is CG for arrays without gaps, where x shares no memory with the others. The diagonal may be empty.
func conjugateGradient[T Float](x *braid.Array[T], result *braid.Array[CGResult], a CSR[T], b, diagonal *braid.Array[T], limits cgLimits) braid.Op {
	all, s := elementsOf(x), newCGState()
	r, p, q := library.Scratch[T](a.Rows), library.Scratch[T](a.Rows), library.Scratch[T](a.Rows)

	// Without a preconditioner z is r. With one, it takes the place of q, which is no longer needed by then.
	z, rz := r, s.rr
	var precondition braid.Op
	if diagonal.Len() > 0 {
		z, rz = q, library.Scratch[float64]()
		precondition = divideByDiagonalOp(all, rz, z, r, diagonal)
	}

	return braid.Seq(
		findLargestOp(all, s.unit, b),
		startSolverOp(s),
		measureRightSideOp(all, s.bb, x, b, s.unit),
		braid.DoWhile(s.needsRound,
			a.checkedTimesVector(q, x),
			computeResidualOp(all, s.rr, r, b, q, s.unit),
			precondition,
			braid.Copy(p, z),
			judgeRoundOp(s, rz, limits),
			braid.While(s.needsIteration,
				a.timesVector(q, p),
				measureCurvatureOp(all, s.pq, p, q),
				chooseStepOp(s),
				updateResidualOp(all, s.rr, r, q, s.alpha),
				precondition,
				judgeIterationOp(s, rz, limits),
				stepAndTurnOp(all, x, p, z, s.alpha, s.beta, s.unit),
			),
		),
		reportOp(result, s),
	)
}

//braid:kernel
func findLargest[T Float](i kernel.Index, largest *kernel.Max[float64], b []T) {
	largest.Add(math.Abs(float64(b[i])))
}

// measureRightSide also sets x to zero if b is, since no other x would have a finite relative residual.
//
//braid:kernel
func measureRightSide[T Float](i kernel.Index, bb *kernel.Sum[float64], x, b []T, unit *float64) {
	bb.Add(square(inUnits(b[i], *unit)))
	if *unit == 0 {
		x[i] = 0
	}
}

//braid:kernel
func computeResidual[T Float](i kernel.Index, rr *kernel.Sum[float64], r, b, ax []T, unit *float64) {
	residual := T(inUnits(b[i]-ax[i], *unit))
	r[i] = residual
	rr.Add(square(float64(residual)))
}

// inUnits divides by the unit of the scaled vectors. That is 0 if b is, and then any will do.
func inUnits[T Float](v T, unit float64) float64 {
	return float64(v) / max(unit, math.SmallestNonzeroFloat64)
}

//braid:kernel
func divideByDiagonal[T Float](i kernel.Index, rz *kernel.Sum[float64], z, r, diagonal []T) {
	residual := r[i]
	quotient := residual / diagonal[i]
	z[i] = quotient
	rz.Add(float64(residual) * float64(quotient))
}

//braid:kernel
func measureCurvature[T Float](i kernel.Index, pq *kernel.Sum[float64], p, q []T) {
	pq.Add(float64(p[i]) * float64(q[i]))
}

//braid:kernel
func updateResidual[T Float](i kernel.Index, rr *kernel.Sum[float64], r, q []T, alpha *float64) {
	residual := r[i] - times(T(*alpha), q[i])
	r[i] = residual
	rr.Add(square(float64(residual)))
}

//braid:kernel
func stepAndTurn[T Float](i kernel.Index, x, p, z []T, alpha, beta, unit *float64) {
	direction := p[i]
	turned := z[i] + times(T(*beta), direction)
	x[i] += T(*alpha * float64(direction) * *unit)
	p[i] = turned
}
