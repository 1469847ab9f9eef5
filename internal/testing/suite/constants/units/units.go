// Package units has a variable that the tests' kernels read, and that the tests change.
package units

import "math"

// A Scale has padding, a NaN and a slice.
type Scale struct {
	Exact   bool
	Missing float64
	Factors []int
}

// Length is that variable.
var Length = Scale{Missing: math.NaN(), Factors: []int{1, 10, 100}}
