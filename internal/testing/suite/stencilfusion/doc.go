// Package stencilfusion tests the rewrites that footprints allow: fusing with guards,
// recomputing a producer in its consumer, and rotating loops that touch their borders.
package stencilfusion

//go:generate go tool braid gen
