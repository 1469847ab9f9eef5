// Package limits tests work that is at each limit of docs/limits.md, and past it.
// Kernels that are past a limit do not compile, so they are in the tests of internal/compile/frontend.
// The largest local array is in package values.
package limits

//go:generate go tool braid gen
