package main

// This file has the patterns that diffuse heat, which differ in what they do at the edges.

import (
	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/kernel"
)

const diffusivity = 0.2

//braid:kernel
func conductClamped(i, j kernel.Index, next, a []float64, n int) {
	up, down := max(i-1, 0), min(i+1, n-1)
	left, right := max(j-1, 0), min(j+1, n-1)
	laplacian := a[up*n+j] + a[down*n+j] + a[i*n+left] + a[i*n+right] - 4*a[i*n+j]
	next[i*n+j] = a[i*n+j] + diffusivity*laplacian
}

// clampedHeat keeps its grid in a flat slice, and clamps indices with min and max.
func clampedHeat(s *session, n, steps int) simulation {
	a, next := braid.MakeOn[float64](s.Stream, n*n), braid.MakeOn[float64](s.Stream, n*n)
	cells := braid.Box(braid.Span(0, n), braid.Span(0, n))
	return simulation{loop{
		op:    braid.Repeat(steps, conductClampedOp(cells, next, a, n), braid.Copy(a, next)),
		reset: randomise(a),
	}, words(a, next)}
}

//braid:kernel
func mirrorRows(j kernel.Index, u kernel.Mat[float64]) {
	last := u.Rows() - 1
	u.Set(0, j, u.At(1, j))
	u.Set(last, j, u.At(last-1, j))
}

//braid:kernel
func mirrorColumns(i kernel.Index, u kernel.Mat[float64]) {
	last := u.Cols() - 1
	u.Set(i, 0, u.At(i, 1))
	u.Set(i, last, u.At(i, last-1))
}

//braid:kernel
func conduct(i, j kernel.Index, next, u kernel.Mat[float64]) {
	laplacian := u.At(i-1, j) + u.At(i+1, j) + u.At(i, j-1) + u.At(i, j+1) - 4*u.At(i, j)
	next.Set(i, j, u.At(i, j)+diffusivity*laplacian)
}

// mirroredHeat has a border of ghost cells, which take their neighbours' values before each step.
func mirroredHeat(s *session, n, steps int) simulation {
	u, next := braid.MakeOn[float64](s.Stream, n, n), braid.Temp[float64](n, n)
	inner, edge := u.Range().Inner(1), braid.Span(1, n-1)
	return simulation{loop{
		op: braid.Repeat(steps,
			mirrorRowsOp(edge, u),
			mirrorColumnsOp(edge, u),
			conductOp(inner, next, u),
			braid.Copy(u.View(inner), next.View(inner)),
		),
		reset: randomise(u),
	}, words(u)}
}

//braid:kernel
func conductAlong(i kernel.Index, next, u []float64) {
	next[i] = u[i] + diffusivity*(u[i-1]-2*u[i]+u[i+1])
}

// rod has one dimension, and fixed ends.
func rod(s *session, n, steps int) simulation {
	u, next := braid.MakeOn[float64](s.Stream, n), braid.Temp[float64](n)
	inner := u.Range().Inner(1)
	return simulation{loop{
		op:    braid.Repeat(steps, conductAlongOp(inner, next, u), braid.Copy(u.View(inner), next.View(inner))),
		reset: randomise(u),
	}, words(u)}
}
