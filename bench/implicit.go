package main

// This file takes backward Euler steps of the Allen–Cahn equation in one dimension, with fixed ends.
// Each step solves
//
//	u − old − coupling·(left − 2u + right) − timeStep·(u − u³) = 0
//
// by Newton's method, and each of Newton's corrections by conjugate gradient, with the kernels of cg.go.

import (
	"context"
	"fmt"
	"math"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/kernel"
)

const (
	timeStep = 0.05
	coupling = 5.0 // diffusivity·Δt/Δx²

	newtonTolerance = 1e-20 // of the squared residual
	cgReduction     = 1e-8  // what a linear solve must multiply the squared residual by
	mostNewtonSteps = 20
	mostCGSteps     = 200
)

//braid:kernel
func startPhases(i kernel.Index, u []float64) { u[i] = uniform(i) - 0.5 }

//braid:kernel
func newtonResidual(i kernel.Index, r, u, old []float64) {
	r[i] = old[i] - u[i] + coupling*(u[i-1]-2*u[i]+u[i+1]) + timeStep*(u[i]-u[i]*u[i]*u[i])
}

//braid:kernel
func testNewton(rr *float64, tests *int, unsolved *bool) {
	*tests++
	*unsolved = *rr > newtonTolerance && *tests <= mostNewtonSteps
}

//braid:kernel
func linearise(i kernel.Index, diagonal, u []float64) {
	diagonal[i] = 1 + 2*coupling - timeStep*(1-3*u[i]*u[i])
}

//braid:kernel
func beginCG(rr, goal *float64, steps *int) {
	*goal = cgReduction * *rr
	*steps = 0
}

//braid:kernel
func applyJacobian(i kernel.Index, q, diagonal, p []float64) {
	q[i] = diagonal[i]*p[i] - coupling*(p[i-1]+p[i+1])
}

//braid:kernel
func testCG(rr, next, goal *float64, steps, total *int, again *bool) {
	*rr = *next
	*steps++
	*total++
	*again = *rr > *goal && *steps < mostCGSteps
}

//braid:kernel
func correct(i kernel.Index, u, delta []float64) { u[i] += delta[i] }

// An implicitAnswer is what peers/reference prints for a size and a number of time steps.
type implicitAnswer struct {
	n, steps int
	inner    int     // the steps of conjugate gradient, in all
	squares  float64 // the sum of u² at the end
}

func implicit(s *session) error {
	return s.timeLoop(allenCahn(s, implicitAnswer{n: 2560, steps: 100, inner: 4455, squares: 1.687062537178e+03}))
}

func allenCahn(s *session, want implicitAnswer) loop {
	vector := func() *braid.Array[float64] { return braid.MakeOn[float64](s.Stream, want.n) }
	number := func() *braid.Array[float64] { return braid.MakeOn[float64](s.Stream) }
	counter := func() *braid.Array[int] { return braid.MakeOn[int](s.Stream) }
	u, old, diagonal, delta := vector(), vector(), vector(), vector()
	r, p, q := vector(), vector(), vector()
	rr, next, pq, goal := number(), number(), number(), number()
	newtonTests, cgSteps, total := counter(), counter(), counter()
	unsolved, again := braid.MakeOn[bool](s.Stream), braid.MakeOn[bool](s.Stream)
	inner := u.Range().Inner(1)

	measure := braid.Seq(
		newtonResidualOp(inner, r, u, old),
		innerProductOp(inner, rr, r, r),
		testNewtonOp(rr, newtonTests, unsolved),
	)
	solve := braid.Seq(
		braid.Fill(delta, 0),
		braid.Copy(p, r),
		beginCGOp(rr, goal, cgSteps),
		braid.DoWhile(again,
			applyJacobianOp(inner, q, diagonal, p),
			innerProductOp(inner, pq, p, q),
			updateXOp(inner, delta, p, rr, pq),
			updateROp(inner, r, q, rr, pq),
			innerProductOp(inner, next, r, r),
			updatePOp(inner, p, r, next, rr),
			testCGOp(rr, next, goal, cgSteps, total, again),
		),
	)
	return loop{
		name: "implicit", size: want.n, steps: want.steps,
		op: braid.Repeat(want.steps,
			braid.Copy(old, u),
			braid.Fill(newtonTests, 0),
			measure,
			braid.While(unsolved, lineariseOp(inner, diagonal, u), solve, correctOp(inner, u, delta), measure),
		),
		reset: braid.Seq(startPhasesOp(u.Range(), u), braid.Fill(total, 0)),
		check: func() error { return s.run(braid.Read(u, want.checkPhases), braid.Read(total, want.checkInner)) },
	}
}

func (want implicitAnswer) checkPhases(_ context.Context, u []float64) error {
	squares := 0.0
	for _, v := range u {
		squares += v * v
	}
	if !(math.Abs(squares/want.squares-1) < 1e-9) {
		return fmt.Errorf("n=%d has squares=%.12e, want %.12e", want.n, squares, want.squares)
	}
	return nil
}

// checkInner allows 1%, since the order of a sum can tip a test of convergence.
func (want implicitAnswer) checkInner(_ context.Context, total []int) error {
	if math.Abs(float64(total[0]-want.inner)) > 0.01*float64(want.inner) {
		return fmt.Errorf("n=%d has inner=%d, want %d", want.n, total[0], want.inner)
	}
	return nil
}
