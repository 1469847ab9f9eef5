// Package warps tests votes, shuffles and barriers in random kernels, whose lanes may or may not keep in step.
package warps
