// Package rows tests the loops that a CPU runs in place of the user's functions.
package rows

//go:generate go tool braid gen
