//go:build goexperiment.simd

package rowloop

import "simd/archsimd"

// HasVectors reports whether vector loops can run in this build and on this processor.
func HasVectors() bool { return archsimd.X86.AVX2() && archsimd.X86.FMA() }
