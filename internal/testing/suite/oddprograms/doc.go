// Package oddprograms holds random programs with what tidy simulations lack: shifted, reshaped and reinterpreted
// views, empty and negative ranges, scalars that are cells of a grid, and faults.
package oddprograms

//go:generate go tool braid gen
