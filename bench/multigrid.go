package main

// This file solves Poisson's equation, −∇²u = f, on the unit square by V-cycles of multigrid.
// Each level has 2ᵏ+1 points a side, and the coarsest has 3.

import (
	"errors"
	"math"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/kernel"
)

// vCycles are enough to bring the error within the tolerance of checkGrid.
const vCycles = 20

// smooth is a sweep of damped Jacobi. h2 is the square of the grid's spacing.
//
//braid:kernel
func smooth(i, j kernel.Index, next, u, f kernel.Mat[float64], h2 float64) {
	const damping = 0.8
	relaxed := 0.25 * (u.At(i-1, j) + u.At(i+1, j) + u.At(i, j-1) + u.At(i, j+1) + h2*f.At(i, j))
	next.Set(i, j, u.At(i, j)+damping*(relaxed-u.At(i, j)))
}

//braid:kernel
func residual(i, j kernel.Index, r, u, f kernel.Mat[float64], h2 float64) {
	laplacian := (u.At(i-1, j) + u.At(i+1, j) + u.At(i, j-1) + u.At(i, j+1) - 4*u.At(i, j)) / h2
	r.Set(i, j, f.At(i, j)+laplacian)
}

// restrict gives a coarse point the weighted mean of the nine fine points around it.
//
//braid:kernel
func restrict(i, j kernel.Index, coarse, fine kernel.Mat[float64]) {
	y, x := 2*i, 2*j
	sides := fine.At(y-1, x) + fine.At(y+1, x) + fine.At(y, x-1) + fine.At(y, x+1)
	corners := fine.At(y-1, x-1) + fine.At(y-1, x+1) + fine.At(y+1, x-1) + fine.At(y+1, x+1)
	coarse.Set(i, j, (4*fine.At(y, x)+2*sides+corners)/16)
}

// prolong adds the coarse correction to a fine point, by bilinear interpolation.
//
//braid:kernel
func prolong(i, j kernel.Index, fine, coarse kernel.Mat[float64]) {
	above, below, left, right := i/2, (i+1)/2, j/2, (j+1)/2
	sum := coarse.At(above, left) + coarse.At(above, right) + coarse.At(below, left) + coarse.At(below, right)
	fine.Set(i, j, fine.At(i, j)+0.25*sum)
}

func multigrid(s *session) error {
	return errors.Join(
		s.timeAgainstUnoptimised(vCycling, s.scaled(1025, 257), vCycles),
		s.timeAgainstUnoptimised(vCycling, 129, vCycles),
	)
}

// vCycle returns an op that improves u, whose side is n, with two sweeps on the way down and two on the way up.
func vCycle(u, f *braid.Array[float64], n int) braid.Op {
	h2 := 1 / float64((n-1)*(n-1))
	inner := u.Range().Inner(1)
	next := braid.Temp[float64](n, n)
	smoothing := braid.Repeat(2, smoothOp(inner, next, u, f, h2), braid.Copy(u.View(inner), next.View(inner)))
	if n == 3 {
		return smoothing
	}
	half := n/2 + 1
	r := braid.Temp[float64](n, n)
	coarseU, coarseF := braid.Temp[float64](half, half), braid.Temp[float64](half, half)
	return braid.Seq(
		smoothing,
		residualOp(inner, r, u, f, h2),
		restrictOp(coarseF.Range().Inner(1), coarseF, r),
		braid.Fill(coarseU, 0),
		vCycle(coarseU, coarseF, half),
		prolongOp(inner, u, coarseU),
		smoothing,
	)
}

// vCycling has the right-hand side whose solution on the grid is a sine mode.
func vCycling(s *session, n, cycles int) simulation {
	u, f := braid.MakeOn[float64](s.Stream, n, n), braid.MakeOn[float64](s.Stream, n, n)
	right := braid.MakeOn[bool](s.Stream)
	h := 1 / float64(n-1)
	eigenvalue := 8 * math.Pow(math.Sin(math.Pi*h/2)/h, 2)
	return simulation{loop{
		name: "multigrid", size: n, steps: cycles,
		op:    braid.Repeat(cycles, vCycle(u, f, n)),
		reset: braid.Seq(braid.Fill(u, 0), startGridOp(f.Range(), f, eigenvalue)),
		check: s.holds(checkGridOp(u.Range(), u, 1, right), right),
	}, words(u)}
}
