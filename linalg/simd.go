//go:build goexperiment.simd && amd64

package linalg

// hasVectorLoops says whether this build has the CPU's vector loops.
const hasVectorLoops = true
