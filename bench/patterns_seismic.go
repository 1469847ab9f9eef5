package main

// This file has the pattern of a seismic survey: a wave, a source that plays a signal, and a line of receivers.

import (
	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/kernel"
)

// secondDerivative has the weights of eighth order, by distance.
var secondDerivative = [...]float32{-205.0 / 72, 8.0 / 5, -1.0 / 5, 8.0 / 315, -1.0 / 560}

const seismicReach = len(secondDerivative) - 1

//braid:kernel
func propagate(i, j kernel.Index, next, now, before, stiffness kernel.Mat[float32]) {
	laplacian := 2 * secondDerivative[0] * now.At(i, j)
	for k := 1; k <= seismicReach; k++ {
		laplacian += secondDerivative[k] * (now.At(i-k, j) + now.At(i+k, j) + now.At(i, j-k) + now.At(i, j+k))
	}
	next.Set(i, j, 2*now.At(i, j)-before.At(i, j)+stiffness.At(i, j)*laplacian)
}

//braid:kernel
func shoot(u kernel.Mat[float32], signal []float32, step *int) {
	i, j := u.Rows()/2, u.Cols()/2
	u.Set(i, j, u.At(i, j)+signal[*step])
}

//braid:kernel
func listen(j kernel.Index, traces, u kernel.Mat[float32], step *int) {
	traces.Set(*step, j, u.At(seismicReach, j))
}

func seismic(s *session, n, steps int) simulation {
	const stableStiffness = 0.2
	grid := func() *braid.Array[float32] { return braid.MakeOn[float32](s.Stream, n, n) }
	next, now, before, stiffness := grid(), grid(), grid(), grid()
	signal, traces := braid.MakeOn[float32](s.Stream, steps), braid.MakeOn[float32](s.Stream, steps, n)
	step := braid.MakeOn[int](s.Stream)
	return simulation{loop{
		op: braid.For(step, steps,
			propagateOp(now.Range().Inner(seismicReach), next, now, before, stiffness),
			shootOp(next, signal, step),
			listenOp(braid.Span(0, n), traces, next, step),
			braid.Copy(before, now),
			braid.Copy(now, next),
		),
		reset: braid.Seq(
			randomise32(stiffness, stableStiffness), randomise32(signal, 1), randomise32(now, 1),
			braid.Copy(before, now), braid.Fill(next, 0), braid.Fill(traces, 0),
		),
	}, words(now, before, traces)}
}
