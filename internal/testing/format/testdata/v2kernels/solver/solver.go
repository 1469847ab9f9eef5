// Package solver stands for a library whose kernels are generic.
package solver

import "github.com/braid-gpu/braid/kernel"

// A System gives the slope at a point.
type System interface{ Slope(y float64) float64 }

var (
	stages = [2]float64{0.25, 0.75}
	tags   = [2]uint8{0, 1}
)

//braid:kernel
func step[S System](i kernel.Index, system S, y []float64) {
	y[i] += stages[i%2] * system.Slope(y[i])
}

// A Tagged is a value of any type with a number before it.
type Tagged[T any] struct {
	Tag   uint8
	Value T
}

//braid:kernel
func gather[T any](i kernel.Index, dst []Tagged[T], src []T, fallback T) {
	pair := [2]T{fallback, src[len(src)-1-i]}
	dst[i] = Tagged[T]{tags[i%2], pair[i%2]}
}
