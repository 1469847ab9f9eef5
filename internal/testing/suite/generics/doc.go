// Package generics tests kernels whose type parameters are more than numbers, and arrays of structs of arrays.
package generics

//go:generate go tool braid gen
