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

// Integer is the set of integer types, which every atomic operation takes.
type Integer interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uintptr
}

func isFloat[T Number]() bool { return T(1)/2 != 0 }

func isSigned[T Number]() bool {
	var zero T
	return zero-1 < 0
}

func isNaN[T Number](x T) bool { return x != x }
