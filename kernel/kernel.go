// Package kernel holds the types that kernels take as parameters.
//
// A kernel is a package-level function marked with a //braid:kernel comment.
// Everything here is plain Go, so a unit test can call a kernel directly.
package kernel

// Index marks the one to four leading parameters of a parallel kernel. The
// kernel runs once for each index of its range, in no particular order.
type Index = int

// Number is the set of types that can be summed and compared.
type Number interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 |
		~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uintptr |
		~float32 | ~float64
}
