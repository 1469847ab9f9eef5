// Package linalg has dense and sparse linear algebra as ops, which run on any device,
// in a stream, a flow, a graph or a device loop.
//
// Every op names its result first. Arguments may be views, with or without gaps, and may be
// empty. They may also overlap: the result is as if all the inputs were read before any output was written.
//
// An overlap costs a temporary copy. So do gaps, unless they are in a matrix of [MatMul], [MatVec] or [Transpose].
//
// A vector is an array of which at most one extent is not 1. So a column of a
// matrix, which is a view of n×1 elements, is one. A scalar is an array of one element.
//
// An op whose arguments do not fit each other fails with [braid.ErrInvalid], and the line that made it.
//
// An op gives the same bits each time that it runs on the same model of device. Between
// devices, sums may round differently, and a GPU fuses the multiplications and additions of [MatMul].
package linalg

//go:generate go tool braid gen
//braid:nosource
