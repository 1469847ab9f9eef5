// Package values tests kernels that have much data of their own: literals, large values, many parameters and large local arrays.
package values

//go:generate go tool braid gen
