// Package steering holds the tests of kernels whose indices follow from bools, and from fields of what they are passed by value.
package steering

//go:generate go tool braid gen
