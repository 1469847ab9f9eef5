// Package footprints holds the tests of what follows from the elements that a launch
// really uses: the order of flows and sequences, what Check reports, and which launches are refused.
package footprints

//go:generate go tool braid gen
