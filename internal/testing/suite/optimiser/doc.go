// Package optimiser tests, through the public API, that optimised plans give the
// results of plain Go, and that each pass applies where it should and nowhere else.
package optimiser

//go:generate go tool braid gen
