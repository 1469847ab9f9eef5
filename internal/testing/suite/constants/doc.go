// Package constants tests package-level variables and strings in kernels, on every device.
package constants

//go:generate go tool braid gen
