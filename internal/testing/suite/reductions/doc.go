// Package reductions tests, on every device, the reductions that are local, by key, complex or large,
// and the check for NaNs and infinities.
package reductions

//go:generate go tool braid gen
