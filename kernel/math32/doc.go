// Package math32 is package math for float32. On a GPU it uses no float64,
// which most GPUs compute many times more slowly.
//
// Each function has the name and the special cases of one in package math. Those with an exact
// answer give it, and the rest are within 2 ulp of the true value for every argument.
//
// Results have the same bits on every device and processor, whether or not a kernel is marked
// fma. That includes NaN, which is always [NaN]'s, except that [Abs] and [Copysign] change only
// the sign. The CPU pays for this by emulating [FMA], so there package math is faster.
package math32

// A GPU runs this very source: `go generate ./internal/compile/ir` compiles it into the IR's library.
// So it keeps to the subset of Go that package mathlib describes, and to two more rules:
//
//   - A product that may reach an addition is an argument of fma or is wrapped in float32(),
//     which stops Go's compiler from fusing the two on some processors.
//   - No NaN that arithmetic has made or passed on is returned, since processors differ in its bits.
