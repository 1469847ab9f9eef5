package devicetest

// This file lets a test build the same work on two devices, and then compare every array of it.

import (
	"testing"

	"github.com/braid-gpu/braid"
)

// Arrays makes the arrays of some work on one device, and remembers them.
type Arrays struct {
	T      testing.TB
	Device *braid.Device
	All    []*braid.Array[byte] // the bytes of each, in the order that they were made
}

// Filled returns a new array whose elements come from their positions.
func Filled[T any](a *Arrays, element func(i int) T, extents ...int) *braid.Array[T] {
	size := 1
	for _, extent := range extents {
		size *= extent
	}
	array := Array(a.T, a.Device, Sequence(size, element))
	a.All = append(a.All, braid.Reinterpret[byte](array))
	return array.Reshape(extents...)
}
