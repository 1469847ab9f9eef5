// Package limits tests work that is at each limit of docs/limits.md, and past it.
// Kernels that are past a limit do not compile, so they are in the tests of internal/compile/frontend.
package limits

//go:generate go tool braid gen
