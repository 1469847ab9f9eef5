// Package algo sorts and selects on a device.
//
// Every function returns an op, which can run in a stream, a flow, a graph or a device loop. Arrays may have any
// length, may be views with gaps, and may overlap: the op then acts as if it had read them all before it wrote any.
// Arguments that do not match give an op that fails with [braid.ErrInvalid].
//
// Numbers are in the order of [cmp.Compare]: NaNs come first and are equal to each other, and −0 equals +0.
// Equal numbers keep their order and their bits, so the results are the same on every device.
package algo

//go:generate go tool braid gen
//braid:nosource

import "github.com/braid-gpu/braid"

// rowsOf returns an array without gaps as a matrix, whose rows lie along its last dimension.
func rowsOf[T any](a *braid.Array[T]) *braid.Array[T] { return a.Reshape(rowsAndColumns(a)) }

// rowsAndColumns returns the extents of that matrix. A scalar is one row of one element.
func rowsAndColumns[T any](a *braid.Array[T]) (rows, cols int) {
	rows, cols = 1, 1
	for _, extent := range a.Shape() {
		rows *= cols
		cols = extent
	}
	return rows, cols
}
