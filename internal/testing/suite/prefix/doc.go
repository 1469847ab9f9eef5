// Package prefix holds the tests of launches whose number of indices is on the device, and of loops that number their passes.
package prefix

//go:generate go tool braid gen
