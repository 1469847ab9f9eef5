// Package soak tests a device under a long mix of good and failing work from many goroutines.
package soak

//go:generate go tool braid gen
