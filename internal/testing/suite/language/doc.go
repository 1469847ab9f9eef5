// Package language tests what kernels can say, against native Go or known values.
// Each test runs on every device present, and no kernel has a data race.
package language

//go:generate go tool braid gen
