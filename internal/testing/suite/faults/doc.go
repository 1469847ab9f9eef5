// Package faults tests what follows from a kernel's panic: which work is skipped,
// and what the error says of the place.
package faults

//go:generate go tool braid gen
