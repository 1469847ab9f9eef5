package fft

// This file transforms real data along the axis that is halved. The other axes then hold ordinary complex data.
//
// A row of an even length n is read as n/2 complex numbers z[j] = x[2j] + i·x[2j+1]. Their transform Z
// holds the transforms E of the even samples and O of the odd ones, which symmetry tells apart:
//
//	E[k] = (Z[k] + conjugate(Z[n/2−k])) / 2
//	O[k] = (Z[k] − conjugate(Z[n/2−k])) / 2i
//	X[k] = E[k] + exp(−2πik/n)·O[k]
//
// Any other axis is widened to complex numbers, which is twice the work.

import (
	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/internal/library"
	"github.com/braid-gpu/braid/kernel"
)

// isEvenRow reports whether the samples along an axis can be read as complex numbers.
func (a axis) isEvenRow() bool { return a.inner == 1 && a.length%2 == 0 }

// fromReal returns the op that transforms src along an axis. The arrays have no gaps. All of src is read before dst is written.
func (m method[F]) fromReal(dst *braid.Array[pair[F]], src *braid.Array[F], a axis) braid.Op {
	if a.isEvenRow() {
		packed := library.Scratch[pair[F]](a.outer, a.length/2)
		return braid.Seq(
			chain(packed, braid.Reinterpret[pair[F]](src.Reshape(-1)), m.along(axis{a.outer, a.length / 2, 1}), forwards[F]()),
			convertedRows(dst, packed, a, forwards[F]()),
		)
	}
	wide := library.Scratch[pair[F]](a.outer, a.length*a.inner)
	half := dst.Reshape(a.outer, -1)
	return braid.Seq(
		widenOp(braid.Span(0, wide.Len()), wide, src),
		chain(wide, wide, m.along(a), forwards[F]()),
		braid.Copy(half, wide.View(half.Range())),
	)
}

// toReal undoes fromReal, and divides by a total length. It too reads all of src before it writes dst.
func (m method[F]) toReal(dst *braid.Array[F], src *braid.Array[pair[F]], a axis, total int) braid.Op {
	unscaled := backwards[F](1)
	if a.isEvenRow() {
		packed := library.Scratch[pair[F]](a.outer, a.length/2)
		return braid.Seq(
			convertedRows(packed, src, a, backwards[F](total/2)),
			chain(braid.Reinterpret[pair[F]](dst.Reshape(-1)), packed, m.along(axis{a.outer, a.length / 2, 1}), unscaled),
		)
	}
	wide := library.Scratch[pair[F]](a.outer, a.length, a.inner)
	all := braid.Span(0, wide.Len())
	return braid.Seq(
		mirrorOp(all, wide, src.Reshape(a.outer, -1, a.inner), a.finder()),
		chain(wide, wide, m.along(a), unscaled),
		narrowOp(all, dst, wide, backwards[F](total).scale),
	)
}

// convertedRows returns the op that turns Z into X along an even row if it goes forwards, and X into Z if backwards.
func convertedRows[F float](dst, src *braid.Array[pair[F]], a axis, d direction[F]) braid.Op {
	couples := a.length/4 + 1
	return convertOp(braid.Span(0, a.outer*couples), dst.Reshape(a.outer, -1), src.Reshape(a.outer, -1), newDivisor(couples), turnOver(a.length), d)
}

// convert applies the formulas above to a couple of frequencies, k and n/2−k. They undo themselves if their
// input and output are conjugated. Only X has an element n/2: Z repeats from there.
//
//braid:kernel fma
func convert[F float](i kernel.Index, dst, src kernel.Mat[pair[F]], couples divisor, unit fineAngle, d direction[F]) {
	half := min(dst.Cols(), src.Cols())
	row, k := couples.divide(i)
	opposite := half - k
	in := d.enter(src.At(row, k))
	inOpposite := in
	if opposite < src.Cols() {
		inOpposite = d.enter(src.At(row, opposite))
	}
	if srcIsSpectrum := src.Cols() > half; srcIsSpectrum && k == 0 { // whose ends are real
		in.Im = 0
		inOpposite.Im = 0
	}
	even, odd := butterfly2(in.scaled(0.5), inOpposite.conjugate().scaled(0.5))
	out, outOpposite := butterfly2(even, odd.timesMinusI().times(root[F](unit.times(k))))
	if opposite < dst.Cols() {
		dst.Set(row, opposite, d.leave(outOpposite.conjugate()))
	}
	dst.Set(row, k, d.leave(out))
}

//braid:kernel
func widen[F float](i kernel.Index, wide []pair[F], samples []F) { wide[i] = pair[F]{Re: samples[i]} }

//braid:kernel
func narrow[F float](i kernel.Index, samples []F, wide []pair[F], scale F) {
	samples[i] = wide[i].Re * scale
}

// mirror restores the half of a spectrum that fromReal drops. It ignores the imaginary part of an element that is its own mirror image.
//
//braid:kernel
func mirror[F float](i kernel.Index, whole []pair[F], half kernel.Vol[pair[F]], f elementFinder) {
	outer, k, inner := f.find(i)
	opposite := f.length.value - k
	x := half.At(outer, min(k, opposite), inner)
	switch {
	case k == 0 || k == opposite:
		x.Im = 0
	case k > opposite:
		x = x.conjugate()
	}
	whole[i] = x
}
