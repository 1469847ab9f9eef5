package fft

// This file has the pass of a GPU for a prime that is too large for a butterfly, and too small for Bluestein's algorithm to pay.

import (
	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/kernel"
)

// directStep returns the step for a pass that sums each result by the definition.
func directStep[F float](p pass) step[F] {
	run := func(dst, src *braid.Array[pair[F]], d direction[F]) braid.Op {
		roots, fillRoots := rootTable[F](p.done * p.length)
		results := braid.Span(0, dst.Len())
		return braid.Seq(fillRoots, sumDirectlyOp(results, dst, srcOf(p, src, p.length), roots, p.finder(), newDivisor(p.length), p.done, d))
	}
	return step[F]{run: run}
}

// sumDirectly computes one result of a pass. The twiddle of a term and its root in the
// line's transform are both among the roots of done×length, so one lookup gives their product.
//
//braid:kernel fma
func sumDirectly[F float](i kernel.Index, dst []pair[F], src kernel.Vol[pair[F]], roots []pair[F], f lineFinder, length divisor, done int, d direction[F]) {
	rowOfAll, column := f.dstStride.divide(i)
	plane, row := length.divide(rowOfAll)
	from := f.inSrc(plane*f.dstStride.value + column)
	frequency := f.frequency(place{plane, column}) + row*done

	var sum pair[F]
	exponent := 0
	for r := range src.Rows() {
		sum = sum.plus(d.enter(src.At(from.plane, r, from.column)).times(roots[exponent]))
		exponent = sumModulo(exponent, frequency, len(roots))
	}
	dst[i] = d.leave(sum)
}
