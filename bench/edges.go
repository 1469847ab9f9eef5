package main

// This file blurs an image and then finds its edges, in a graph with no loop.

import (
	"math"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/kernel"
)

var gaussian = [3]float32{0.25, 0.5, 0.25}

//braid:kernel
func blur(y, x kernel.Index, blurred, image kernel.Mat[float32]) {
	var sum float32
	for dy := -1; dy <= 1; dy++ {
		for dx := -1; dx <= 1; dx++ {
			sum += gaussian[dy+1] * gaussian[dx+1] * image.At(y+dy, x+dx)
		}
	}
	blurred.Set(y, x, sum)
}

//braid:kernel
func sobel(y, x kernel.Index, strength, a kernel.Mat[float32]) {
	gx := (a.At(y-1, x+1) + 2*a.At(y, x+1) + a.At(y+1, x+1)) - (a.At(y-1, x-1) + 2*a.At(y, x-1) + a.At(y+1, x-1))
	gy := (a.At(y+1, x-1) + 2*a.At(y+1, x) + a.At(y+1, x+1)) - (a.At(y-1, x-1) + 2*a.At(y-1, x) + a.At(y-1, x+1))
	strength.Set(y, x, float32(math.Sqrt(float64(gx*gx+gy*gy))))
}

func edges(s *session) error {
	gpu := []answer{{8192, 1, 0x1d9f558b80ad4a38}}
	cpu := []answer{{2048, 1, 0x64aacac629dcaca7}}
	return s.timeAnswers(edgeDetection, gpu, cpu)
}

// edgeDetection always takes one step.
func edgeDetection(s *session, n, _ int) simulation {
	image, strength := braid.MakeOn[float32](s.Stream, n, n), braid.MakeOn[float32](s.Stream, n, n)
	blurred := braid.Temp[float32](n, n)
	all := image.Range()
	return simulation{loop{
		name: "edges", size: n, steps: 1,
		op:    braid.Seq(blurOp(all.Inner(1), blurred, image), sobelOp(all.Inner(2), strength, blurred)),
		reset: braid.Seq(randomise32(image, 1), braid.Fill(strength, 0)),
	}, words(strength)}
}
