package linalg

// Float is the set of element types that the arithmetic takes.
type Float interface{ ~float32 | ~float64 }

// isFloat32 reports whether T is float32, or is defined as that.
func isFloat32[T Float]() bool {
	const vanishing = 1e-60 // too small for a float32
	tiny := float64(vanishing)
	return T(tiny) == 0
}

// times rounds a product, so that no processor fuses it with an addition.
func times[T Float](a, b T) T {
	return T(a * b) //nolint:unconvert // the conversion is what rounds
}

func square(v float64) float64 { return times(v, v) }
