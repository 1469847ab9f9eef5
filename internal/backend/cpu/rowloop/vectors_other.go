//go:build !(goexperiment.simd && amd64)

package rowloop

// HasVectors reports whether vector loops can run in this build and on this processor.
func HasVectors() bool { return false }
