// Package units has variables that the tests' kernels read, and that the tests change.
package units

import (
	"math"

	"github.com/braid-gpu/braid/kernel/math32"
)

// A Scale has padding, a NaN and a slice.
type Scale struct {
	Exact   bool
	Missing float64
	Factors []int
}

// Length is plain data.
var Length = Scale{Missing: math.NaN(), Factors: []int{1, 10, 100}}

// Roundings holds functions, of this package and of Go's.
var Roundings = []func(float64) float64{math.Floor, math.Ceil, Unrounded}

// Unrounded returns x.
func Unrounded(x float64) float64 { return x }

var (
	rate    = 1 + 1.0/(1<<30)
	squared = rate * rate
	spread  = float32(2.37)

	// Growth has other bits where Go fuses, even though the product is in another declaration.
	Growth = squared - 1

	// Bell takes such a sum through a function.
	Bell = math32.Exp(1 - spread*spread)

	// Axis is a unit vector, and then two numbers that no processor has to round.
	Axis = append(normalised(0.1, 0.7, -0.3), 0, 0.5)
)

func normalised(x, y, z float32) []float32 {
	length := float32(math.Sqrt(float64(x*x + y*y + z*z)))
	return []float32{x / length, y / length, z / length}
}
