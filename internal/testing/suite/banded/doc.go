// Package banded tests, through the public API, that loops and chains which the CPU runs band by band give
// the results of the same work as it was written, and that Explain says why the others are not banded.
package banded

//go:generate go tool braid gen
