//go:build goexperiment.simd

package rowloop

import "simd/archsimd"

// HasVectors reports whether vector loops can run in this build and on this processor.
func HasVectors() bool { return archsimd.X86.AVX2() && archsimd.X86.FMA() }

// LeaveVectors must follow vector loops. Until it has, some processors run Go's scalar floats more slowly.
func LeaveVectors() { archsimd.ClearAVXUpperBits() }
