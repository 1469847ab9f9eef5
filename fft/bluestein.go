package fft

// This file has Bluestein's algorithm, for a length n with a large prime factor.
//
// Since 2jk = j² + k² − (k−j)², the transform is a convolution. With the chirp c[j] = exp(−πi·j²/n),
//
//	X[k] = c[k] · Σ (x[j]·c[j]) · conjugate(c[k−j])
//
// Padded with zeros to any length from 2n−1 on, that convolution is cyclic. So transforms of a convenient length compute it.

import (
	"math/bits"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/internal/library"
	"github.com/braid-gpu/braid/kernel"
)

// bluesteinStep returns one step for a whole axis.
func (m method[F]) bluesteinStep(a axis) step[F] {
	run := func(dst, src *braid.Array[pair[F]], d direction[F]) braid.Op {
		padded := axis{a.outer, paddedLength(2*a.length - 1), a.inner}
		chirp := library.Scratch[pair[F]](a.length)
		filter := library.Scratch[pair[F]](padded.length)
		work := library.Scratch[pair[F]](padded.elements())
		steps := m.along(padded)
		plain := forwards[F]()
		return braid.Seq(
			fillChirpOp(filter.Range(), chirp, filter, turnOver(2*a.length)),
			chain(filter, filter, m.along(axis{1, padded.length, 1}), plain),
			weighted(work, padded, src, chirp, d, plain),
			chain(work, work, steps, plain),
			weighted(work, padded, work, filter, plain, plain),
			chain(work, work, steps, backwards[F](padded.length)),
			weighted(dst, a, work, chirp, plain, d),
		)
	}
	return step[F]{run: run, worksInPlace: true}
}

// paddedLength returns the least length from n on that is 1, 3 or 5 times a power of two.
func paddedLength(n int) int {
	timesPowerOfTwo := func(odd int) int { return odd << bits.Len(uint((n-1)/odd)) }
	return min(timesPowerOfTwo(1), timesPowerOfTwo(3), timesPowerOfTwo(5))
}

// fillChirp writes the chirp, and a filter that has its conjugate from both ends, with zeros between.
// It takes whole turns out of each angle in integers, since j² is far too large for a float.
//
//braid:kernel fma
func fillChirp[F float](i kernel.Index, chirp, filter []pair[F], unit fineAngle) {
	var value pair[F]
	if j := uint64(min(i, len(filter)-i)); j < uint64(len(chirp)) {
		high, low := bits.Mul64(j, j)
		units := bits.Rem64(high, low, uint64(2*len(chirp)))
		value = root[F](unit.times(int(units)))
	}
	filter[i] = value.conjugate()
	if i < len(chirp) {
		chirp[i] = value
	}
}

// weighted returns the op that multiplies src by a weight for each position along the axis a of dst.
// The axis of src may have another length. Positions that have no weight get zeros.
func weighted[F float](dst *braid.Array[pair[F]], a axis, src, weights *braid.Array[pair[F]], in, out direction[F]) braid.Op {
	return weighOp(braid.Span(0, dst.Len()), dst, src.Reshape(a.outer, -1, a.inner), weights, a.finder(), in, out)
}

//braid:kernel fma
func weigh[F float](i kernel.Index, dst []pair[F], src kernel.Vol[pair[F]], weights []pair[F], f elementFinder, in, out direction[F]) {
	var value pair[F]
	if outer, j, inner := f.find(i); j < len(weights) {
		value = out.leave(in.enter(src.At(outer, j, inner)).times(weights[j]))
	}
	dst[i] = value
}
