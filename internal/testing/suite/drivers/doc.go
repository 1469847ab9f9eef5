// Package drivers tests what Braid asks of drivers of each version and of GPUs that
// lack something, with a stand-in for the driver. No kernel really runs.
package drivers

//go:generate go tool braid gen
