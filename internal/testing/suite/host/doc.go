// Package host tests what only the CPU back end does: show races to Go's detector,
// keep within the process's limits, and copy views with gaps.
package host

//go:generate go tool braid gen
