package library

// This file serves the ops that work on the first elements of an array, as many as the device says.

//go:generate go tool braid gen

import (
	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/kernel"
)

// A Count says how many elements of its arrays an op works on.
type Count struct {
	// Array is for a kernel's parameter of type []int, which it passes to [Length].
	// It is empty if all the elements count, and otherwise holds their number.
	Array *braid.Array[int]
	// Load must run before those kernels.
	Load braid.Op
}

// All returns the count of an op that works on whole arrays.
func All() Count { return Count{Array: Scratch[int](0)} }

// CountOf returns the count that the one element of an array holds when the op starts. If that
// is negative or above a limit, Load faults. The op may overwrite the array afterwards.
func CountOf[C kernel.Integer](name string, count *braid.Array[C], limit int) Count {
	if err := CheckOne(name, count); err != nil {
		return Count{Array: Scratch[int](1), Load: braid.Fail(err)}
	}
	n := Scratch[int](1)
	return Count{Array: n, Load: readCountOp(n, count, limit)}
}

//braid:kernel
func readCount[C kernel.Integer](n *int, count *C, limit int) {
	if *count < 0 || uint64(*count) > uint64(limit) {
		panic("the count is negative, or greater than the number of elements")
	}
	*n = int(*count)
}

// IsAll reports whether the op works on whole arrays.
func (c Count) IsAll() bool { return c.Array.Len() == 0 }

// Range returns the indices that count, of an array of n elements.
func (c Count) Range(n int) braid.Range {
	if c.IsAll() {
		return braid.Span(0, n)
	}
	return braid.Prefix(braid.Span(0, n), c.Array)
}

// Length tells a kernel how many of n elements count.
//
//braid:helper
func Length(n int, count []int) int {
	if len(count) == 0 {
		return n
	}
	return min(count[0], n)
}
