package fft

// This file has the options.

import (
	"slices"

	"github.com/braid-gpu/braid/internal/errs"
)

// An Option changes what a transform does. The zero Option changes nothing.
type Option struct {
	axes    []int
	hasAxes bool
}

// Axes transforms only some dimensions, and takes the others as a batch. They count from 0, or
// from the end if they are negative, so Axes(-1) transforms each row. It is an error to name one twice.
// For real data, the one that is named last is halved. Of several such options, the last counts.
func Axes(axes ...int) Option { return Option{axes: slices.Clone(axes), hasAxes: true} }

// dimensionsOf returns the dimensions that some options choose in an array of a rank, counted from 0.
func dimensionsOf(rank int, opts []Option) ([]int, error) {
	axes := []int{0, 1, 2, 3}[:rank]
	for _, o := range opts {
		if o.hasAxes {
			axes = o.axes
		}
	}
	var dimensions []int
	for _, axis := range axes {
		if axis < -rank || axis >= rank {
			return nil, errs.Invalid("there is no axis %d in an array of rank %d", axis, rank)
		}
		dimension := (axis + rank) % rank
		if slices.Contains(dimensions, dimension) {
			return nil, errs.Invalid("the axes %v name dimension %d twice", axes, dimension)
		}
		dimensions = append(dimensions, dimension)
	}
	return dimensions, nil
}
