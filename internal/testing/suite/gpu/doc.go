// Package gpu tests what only a real GPU shows: how its memory is shared, and that
// kernels stay right as they are loaded and unloaded.
package gpu

//go:generate go tool braid gen
