// Package mathlib stands in for packages math and math/bits on the GPU. Each
// exported function but [ComplexDiv] has the name, signature and special cases
// of a standard one. Where that can panic, as for [Div64], the caller makes the check.
//
// Functions with an exact answer return the standard library's bits. The rest
// are within 4 ulp of the true value everywhere; accuracy_test.go holds each
// one's tighter bound. The exceptions are near the zeros of [Lgamma] below 0,
// and the Bessel functions, whose bounds are in special_test.go.
// NaN payloads are unspecified.
//
// The code is compiled to IR and inlined into kernels, so it keeps to a subset
// of Go: scalar variables, constants, if, for, switch and calls without
// recursion. It never panics, and it calls only those standard functions that
// are single GPU instructions. A product that reaches an addition is either a
// [math.FMA] or wrapped in float64(), which forbids fusion, so that every
// processor computes the same bits.
package mathlib
