// Package blocked tests, through the public API, that loops which are blocked in time give the
// results of the same loops as they were written, and that Explain says why the others are not blocked.
package blocked

//go:generate go tool braid gen
