package kernel

import "unsafe"

// Summable is the set of types that a [Sum] can add.
type Summable interface {
	Number | ~complex64 | ~complex128
}

// Sum adds up the values given to Add. Integers wrap. Floats, and the parts of complex numbers, are
// added in float64 and rounded to T at the end, so the error for n values is at most n×1.2e-16 times
// the sum of their magnitudes, plus 1.2e-7 times that sum if T is float32 or complex64.
//
// Like every reduction, its zero value is empty. As a parameter it combines the values of all
// indices, a launch overwrites the target array with the result, and the kernel may only call Add.
// As a local variable it belongs to one index, which reads it with Value.
type Sum[T Summable] struct {
	_ [0]T // tells reflection what T is

	// These words start with a T, or with a float64 or complex128 in place of a narrower T. The rest is zero.
	total, imaginary uint64 //nolint:unused // a complex number at the address of the first covers both
}

// The conditions of these two methods have no names, since calls would keep Go's compiler from inlining small kernels.

// Add contributes v.
func (s *Sum[T]) Add(v T) {
	total := unsafe.Pointer(&s.total)
	switch {
	case T(1)/2 == 0 || unsafe.Alignof(v) == 8: // an integer, or made of float64
		*(*T)(total) += v
	case unsafe.Sizeof(v) == 4: // a float32
		*(*float64)(total) += float64(*(*float32)(unsafe.Pointer(&v)))
	default: // a complex64
		*(*complex128)(total) += complex128(*(*complex64)(unsafe.Pointer(&v)))
	}
}

// Value returns the sum, which is 0 when empty.
func (s *Sum[T]) Value() (v T) {
	total := unsafe.Pointer(&s.total)
	switch {
	case T(1)/2 == 0 || unsafe.Alignof(v) == 8: // an integer, or made of float64
		v = *(*T)(total)
	case unsafe.Sizeof(v) == 4: // a float32
		*(*float32)(unsafe.Pointer(&v)) = float32(*(*float64)(total))
	default: // a complex64
		*(*complex64)(unsafe.Pointer(&v)) = complex64(*(*complex128)(total))
	}
	return v
}
