// Package numbers tests floats at their limits: long sums, subnormals, and
// conversions that do not fit.
package numbers

//go:generate go tool braid gen
