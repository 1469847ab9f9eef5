package main

// This file has the patterns that copy nothing back: they work in place, or go to and fro.

import (
	"math"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/kernel"
)

// balanced returns the value that satisfies Poisson's equation at a cell, given its neighbours.
func balanced(u, rhs kernel.Mat[float64], i, j int) float64 {
	return 0.25 * (u.At(i-1, j) + u.At(i+1, j) + u.At(i, j-1) + u.At(i, j+1) + rhs.At(i, j))
}

//braid:kernel
func sweepThere(i, j kernel.Index, b, a, rhs kernel.Mat[float64]) {
	b.Set(i, j, balanced(a, rhs, i, j))
}

//braid:kernel
func sweepBack(i, j kernel.Index, a, b, rhs kernel.Mat[float64], change *kernel.Max[float64]) {
	v := balanced(b, rhs, i, j)
	a.Set(i, j, v)
	change.Add(math.Abs(v - b.At(i, j)))
}

//braid:kernel
func testChange(change *float64, done *int, again *bool, tolerance float64, most int) {
	*done += 2
	*again = *change > tolerance && *done < most
}

// pingPong solves Poisson's equation by Jacobi's method, from a to b and back.
// A step is one sweep. The tolerance is out of reach, so the limit on sweeps ends the loop.
func pingPong(s *session, n, steps int) simulation {
	grid := func() *braid.Array[float64] { return braid.MakeOn[float64](s.Stream, n, n) }
	a, b, rhs := grid(), grid(), grid()
	change, done, again := braid.MakeOn[float64](s.Stream), braid.MakeOn[int](s.Stream), braid.MakeOn[bool](s.Stream)
	inner := a.Range().Inner(1)
	return simulation{loop{
		op: braid.DoWhile(again,
			sweepThereOp(inner, b, a, rhs),
			sweepBackOp(inner, a, b, rhs, change),
			testChangeOp(change, done, again, 1e-9, steps),
		),
		reset: braid.Seq(braid.Fill(a, 0), braid.Fill(b, 0), randomise(rhs), braid.Fill(done, 0)),
		check: func() error { return expect(s, done, func(int) int { return steps }) },
	}, words(a, b, change)}
}

//braid:kernel
func overRelax(i, j kernel.Index, u, rhs kernel.Mat[float64], colour int) {
	const factor = 1.8
	if (i+j)%2 == colour {
		u.Set(i, j, u.At(i, j)+factor*(balanced(u, rhs, i, j)-u.At(i, j)))
	}
}

// redBlack solves Poisson's equation by successive over-relaxation. A step does both colours of a chessboard.
func redBlack(s *session, n, steps int) simulation {
	u, rhs := braid.MakeOn[float64](s.Stream, n, n), braid.MakeOn[float64](s.Stream, n, n)
	inner := u.Range().Inner(1)
	return simulation{loop{
		op:    braid.Repeat(steps, overRelaxOp(inner, u, rhs, 0), overRelaxOp(inner, u, rhs, 1)),
		reset: braid.Seq(braid.Fill(u, 0), randomise(rhs)),
	}, words(u)}
}

const courant = 0.5

//braid:kernel
func planeHx(i, j kernel.Index, hx, ez kernel.Mat[float64]) {
	hx.Set(i, j, hx.At(i, j)-courant*(ez.At(i, j+1)-ez.At(i, j)))
}

//braid:kernel
func planeHy(i, j kernel.Index, hy, ez kernel.Mat[float64]) {
	hy.Set(i, j, hy.At(i, j)+courant*(ez.At(i+1, j)-ez.At(i, j)))
}

//braid:kernel
func planeEz(i, j kernel.Index, ez, hx, hy kernel.Mat[float64]) {
	curl := (hy.At(i, j) - hy.At(i-1, j)) - (hx.At(i, j) - hx.At(i, j-1))
	ez.Set(i, j, ez.At(i, j)+courant*curl)
}

//braid:kernel
func pointSource(ez kernel.Mat[float64], step *int) {
	i, j := ez.Rows()/2, ez.Cols()/2
	ez.Set(i, j, ez.At(i, j)+pulse(*step))
}

// yeePlane solves Maxwell's equations in two dimensions, with a source that reads a counter of steps.
func yeePlane(s *session, n, steps int) simulation {
	grid := func() *braid.Array[float64] { return braid.MakeOn[float64](s.Stream, n, n) }
	ez, hx, hy := grid(), grid(), grid()
	step := braid.MakeOn[int](s.Stream)
	whole, short := braid.Span(0, n), braid.Span(0, n-1)
	return simulation{loop{
		op: braid.Repeat(steps,
			planeHxOp(braid.Box(whole, short), hx, ez),
			planeHyOp(braid.Box(short, whole), hy, ez),
			planeEzOp(ez.Range().Inner(1), ez, hx, hy),
			pointSourceOp(ez, step),
			countOp(step),
		),
		reset: braid.Seq(randomise(ez), braid.Fill(hx, 0), braid.Fill(hy, 0), braid.Fill(step, 0)),
	}, words(ez, hx, hy)}
}
