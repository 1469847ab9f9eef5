// Package atomics tests atomic operations on every device: the relaxed ones of package
// kernel, on floats, narrow integers and vectors, and the sequential ones of sync/atomic.
package atomics

//go:generate go tool braid gen
