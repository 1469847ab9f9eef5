package fft

// This file puts whole transforms together, from arguments that are valid and not empty.

import (
	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/internal/library"
)

func transformPairs[F float](dst, src *braid.Array[pair[F]], dimensions []int, isInverse bool) braid.Op {
	shape := src.Shape()
	d := forwards[F]()
	if isInverse {
		d = backwards[F](totalLength(shape, dimensions))
	}
	in, load := library.Packed(src)
	out, store := library.Output(dst, false)
	transform := onEitherDevice(func(m method[F]) braid.Op { return chain(out, in, m.over(shape, dimensions), d) })
	return braid.Seq(load, transform, store)
}

// forwardReal transforms the last of the dimensions, which halves it, and then the others.
func forwardReal[F float](dst *braid.Array[pair[F]], src *braid.Array[F], dimensions []int) braid.Op {
	halved, others := lastAndOthers(dimensions)
	in, load := library.Packed(src)
	out, store := library.Output(dst, false)
	transform := onEitherDevice(func(m method[F]) braid.Op {
		return braid.Seq(
			m.fromReal(out, in, axisOf(src.Shape(), halved)),
			chain(out, out, m.over(dst.Shape(), others), forwards[F]()),
		)
	})
	return braid.Seq(load, transform, store)
}

// inverseReal undoes forwardReal, in the opposite order.
func inverseReal[F float](dst *braid.Array[F], src *braid.Array[pair[F]], dimensions []int) braid.Op {
	halved, others := lastAndOthers(dimensions)
	total := totalLength(dst.Shape(), dimensions)
	in, load := library.Packed(src)
	out, store := library.Output(dst, false)
	transform := onEitherDevice(func(m method[F]) braid.Op {
		steps := m.over(src.Shape(), others)
		if len(steps) == 0 {
			return m.toReal(out, in, axisOf(dst.Shape(), halved), total)
		}
		half := library.Scratch[pair[F]](src.Shape()...)
		return braid.Seq(chain(half, in, steps, backwards[F](1)), m.toReal(out, half, axisOf(dst.Shape(), halved), total))
	})
	return braid.Seq(load, transform, store)
}

func lastAndOthers(dimensions []int) (last int, others []int) {
	return dimensions[len(dimensions)-1], dimensions[:len(dimensions)-1]
}

// totalLength returns how many elements each transform of a batch has.
func totalLength(shape, dimensions []int) int {
	total := 1
	for _, dimension := range dimensions {
		total *= shape[dimension]
	}
	return total
}
