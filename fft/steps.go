package fft

// This file turns a transform into steps, each of which goes over the whole array, and chooses the memory between them.

import (
	"slices"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/internal/library"
)

const (
	// largestRadixPrime is the largest prime that has a butterfly.
	largestRadixPrime = 7
	// largestDirectPrime is the largest for which a direct sum is about as fast as Bluestein's algorithm.
	largestDirectPrime = 61
)

// A step is a part of a transform. Its arrays have no gaps, and as many elements as each other.
type step[F float] struct {
	run          func(dst, src *braid.Array[pair[F]], d direction[F]) braid.Op
	worksInPlace bool // dst may be src
}

// A method returns the steps for an axis on one kind of device. The length is above 1, and has no prime factor above largestDirectPrime.
type method[F float] func(a axis) []step[F]

// onEitherDevice returns the op that build makes with the method of whichever device runs it.
func onEitherDevice[F float](build func(method[F]) braid.Op) braid.Op {
	return library.ByDevice(build(gpuSteps[F]), build(cpuSteps[F]))
}

// along returns the steps of a transform along an axis of any length.
func (m method[F]) along(a axis) []step[F] {
	if a.length == 1 {
		return nil
	}
	if _, others := smallFactors(a.length, largestDirectPrime); others > 1 {
		return []step[F]{m.bluesteinStep(a)}
	}
	return m(a)
}

// over returns the steps of a transform over some dimensions of an array.
func (m method[F]) over(shape, dimensions []int) (steps []step[F]) {
	for _, dimension := range slices.Backward(slices.Sorted(slices.Values(dimensions))) {
		steps = append(steps, m.along(axisOf(shape, dimension))...)
	}
	return steps
}

// chain returns the op that takes src through some steps to dst. The arrays have no gaps, and may overlap.
func chain[F float](dst, src *braid.Array[pair[F]], steps []step[F], d direction[F]) braid.Op {
	if len(steps) == 0 && library.Same(dst, src) {
		return library.Touch(dst, src)
	}
	if len(steps) == 0 {
		return braid.Copy(dst.Reshape(-1), src.Reshape(-1))
	}
	outputs := outputsOf(dst, src, steps)
	last := len(steps) - 1
	var ops []braid.Op
	for i, s := range steps[:last] {
		ops = append(ops, s.run(outputs[i], src, d.unscaled()))
		src = outputs[i]
	}
	ops = append(ops, steps[last].run(outputs[last], src, d))
	if outputs[last] != dst {
		ops = append(ops, braid.Copy(dst, outputs[last]))
	}
	return braid.Seq(ops...)
}

// outputsOf returns the array that each step writes. Results stay where they are if a step
// works in place, and otherwise move between dst and a spare array. If only b must move them, that gives
//
//	src ─a▶ spare ─b▶ dst ─c▶ dst
//
// If the first step would then overwrite src, they move once more: in the last step, or failing that in a copy after it.
func outputsOf[F float](dst, src *braid.Array[pair[F]], steps []step[F]) []*braid.Array[pair[F]] {
	spare := library.Scratch[pair[F]](dst.Shape()...)
	endingIn := func(current, other *braid.Array[pair[F]], steps []step[F]) []*braid.Array[pair[F]] {
		outputs := make([]*braid.Array[pair[F]], len(steps))
		for i, s := range slices.Backward(steps) {
			outputs[i] = current
			if !s.worksInPlace {
				current, other = other, current
			}
		}
		return outputs
	}

	outputs := endingIn(dst, spare, steps)
	startsInPlace := steps[0].worksInPlace && library.Same(outputs[0], src)
	if startsInPlace || !library.Overlap(outputs[0], src) {
		return outputs
	}
	if last := len(steps) - 1; last > 0 && steps[last].worksInPlace {
		return append(endingIn(spare, dst, steps[:last]), dst)
	}
	return endingIn(spare, dst, steps)
}
