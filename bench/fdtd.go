package main

// This file solves Maxwell's equations on a Yee grid, by finite differences in the time domain.
// The coefficients ce and ch hold the time step over each cell's permittivity and permeability.

import (
	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/kernel"
)

//braid:kernel
func updateEx(i, j, k kernel.Index, ex, hy, hz, ce kernel.Vol[float64]) {
	curl := (hz.At(i, j, k) - hz.At(i, j-1, k)) - (hy.At(i, j, k) - hy.At(i, j, k-1))
	ex.Set(i, j, k, ex.At(i, j, k)+ce.At(i, j, k)*curl)
}

//braid:kernel
func updateEy(i, j, k kernel.Index, ey, hz, hx, ce kernel.Vol[float64]) {
	curl := (hx.At(i, j, k) - hx.At(i, j, k-1)) - (hz.At(i, j, k) - hz.At(i-1, j, k))
	ey.Set(i, j, k, ey.At(i, j, k)+ce.At(i, j, k)*curl)
}

//braid:kernel
func updateEz(i, j, k kernel.Index, ez, hx, hy, ce kernel.Vol[float64]) {
	curl := (hy.At(i, j, k) - hy.At(i-1, j, k)) - (hx.At(i, j, k) - hx.At(i, j-1, k))
	ez.Set(i, j, k, ez.At(i, j, k)+ce.At(i, j, k)*curl)
}

// pulse is a current that swings one way and then the other, around step 30.
func pulse(step int) float64 {
	t := float64(step-30) / 10
	return t / ((1 + t*t) * (1 + t*t))
}

//braid:kernel
func excite(i, j, k kernel.Index, ez kernel.Vol[float64], step *int) {
	ez.Set(i, j, k, ez.At(i, j, k)+pulse(*step))
}

//braid:kernel
func updateHx(i, j, k kernel.Index, hx, ey, ez, ch kernel.Vol[float64]) {
	curl := (ez.At(i, j+1, k) - ez.At(i, j, k)) - (ey.At(i, j, k+1) - ey.At(i, j, k))
	hx.Set(i, j, k, hx.At(i, j, k)-ch.At(i, j, k)*curl)
}

//braid:kernel
func updateHy(i, j, k kernel.Index, hy, ez, ex, ch kernel.Vol[float64]) {
	curl := (ex.At(i, j, k+1) - ex.At(i, j, k)) - (ez.At(i+1, j, k) - ez.At(i, j, k))
	hy.Set(i, j, k, hy.At(i, j, k)-ch.At(i, j, k)*curl)
}

//braid:kernel
func updateHz(i, j, k kernel.Index, hz, ex, ey, ch kernel.Vol[float64]) {
	curl := (ey.At(i+1, j, k) - ey.At(i, j, k)) - (ex.At(i, j+1, k) - ex.At(i, j, k))
	hz.Set(i, j, k, hz.At(i, j, k)-ch.At(i, j, k)*curl)
}

// startMedium varies the medium from cell to cell, within the limit of stability.
//
//braid:kernel
func startMedium(i kernel.Index, ce, ch []float64) {
	ce[i] = 0.5 - uniform(2*i)/4
	ch[i] = 0.5 - uniform(2*i+1)/4
}

func fdtd(s *session) error {
	gpu := []answer{{256, 100, 0x04dce05c4b72c3de}, {32, 1000, 0x071ad39744721516}}
	cpu := []answer{{96, 10, 0x271fcf8b7f4ff5ea}, {32, 100, 0x66519f5ff81bae3b}}
	return s.timeAnswers(yeeGrid, gpu, cpu)
}

// yeeGrid starts with noise in Ez, so that every cell bears on the answer.
func yeeGrid(s *session, n, steps int) simulation {
	cube := func() *braid.Array[float64] { return braid.MakeOn[float64](s.Stream, n, n, n) }
	ex, ey, ez := cube(), cube(), cube()
	hx, hy, hz := cube(), cube(), cube()
	ce, ch := cube(), cube()
	step := braid.MakeOn[int](s.Stream)
	interior := ex.Range().Inner(1)
	lower := braid.Box(braid.Span(0, n-1), braid.Span(0, n-1), braid.Span(0, n-1))
	middle := braid.Span(n/2, n/2+1)
	return simulation{loop{
		name: "fdtd", size: n, steps: steps,
		op: braid.For(step, steps,
			updateExOp(interior, ex, hy, hz, ce),
			updateEyOp(interior, ey, hz, hx, ce),
			updateEzOp(interior, ez, hx, hy, ce),
			exciteOp(braid.Box(middle, middle, middle), ez, step),
			updateHxOp(lower, hx, ey, ez, ch),
			updateHyOp(lower, hy, ez, ex, ch),
			updateHzOp(lower, hz, ex, ey, ch),
		),
		reset: braid.Seq(
			braid.Fill(ex, 0), braid.Fill(ey, 0), randomise(ez),
			braid.Fill(hx, 0), braid.Fill(hy, 0), braid.Fill(hz, 0),
			startMediumOp(braid.Span(0, n*n*n), ce, ch),
		),
	}, words(ex, ey, ez, hx, hy, hz)}
}
