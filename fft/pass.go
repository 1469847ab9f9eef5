package fft

// This file describes the passes of Stockham's algorithm, of which a transform along one axis is made.
//
// Before a pass, the axis holds many transforms of some length "done", each of a part of the input.
// The pass combines them, "length" at a time, into transforms of done×length. It takes
//
//	src[outer][length][rest][done][inner]    to    dst[outer][rest][length][done][inner]
//
// where outer and inner stand for the dimensions before and after the axis. A line is the elements that
// differ only in the index r of length. The pass multiplies each by its twiddle, exp(−2πi·r·k/(done×length)),
// where k is the index of done, and then transforms each line. An axis of 1,000 may take these passes:
//
//	length   10    10    10
//	done      1    10   100
//	rest    100    10     1
//
// The results end in their natural order, and neighbouring lines are neighbours in memory.

import (
	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/kernel"
)

// A pass has the extents above.
type pass struct{ outer, length, rest, done, inner int }

// passes returns the passes of some lengths, after earlier ones whose lengths have the product done.
func (a axis) passes(done int, lengths []int) (passes []pass) {
	for _, length := range lengths {
		passes = append(passes, pass{a.outer, length, a.length / done / length, done, a.inner})
		done *= length
	}
	return passes
}

func (p pass) lines() int { return p.outer * p.srcStride() }

// srcStride and dstStride return the distance between the elements of a line. As many lines lie side by side.
func (p pass) srcStride() int { return p.rest * p.done * p.inner }
func (p pass) dstStride() int { return p.done * p.inner }

// keepsPlaces reports whether each line has the same place in dst as in src.
func (p pass) keepsPlaces() bool { return p.rest == 1 }

// srcOf and dstOf reshape an array so that each line is a column of a plane, if rows is the length of the pass.
// With a factor of that, each line is several columns, a stride apart.
func srcOf[F float](p pass, a *braid.Array[pair[F]], rows int) *braid.Array[pair[F]] {
	return a.Reshape(p.outer, rows, -1)
}

func dstOf[F float](p pass, a *braid.Array[pair[F]], rows int) *braid.Array[pair[F]] {
	return a.Reshape(p.outer*p.rest, rows, -1)
}

// A lineFinder tells a kernel where the lines of a pass are, which are numbered in the order of memory.
type lineFinder struct{ srcStride, dstStride, inner divisor }

func (p pass) finder() lineFinder {
	return lineFinder{newDivisor(p.srcStride()), newDivisor(p.dstStride()), newDivisor(p.inner)}
}

// A place is a column of a plane of a [kernel.Vol].
type place struct{ plane, column int }

func (f lineFinder) inSrc(line int) place {
	plane, column := f.srcStride.divide(line)
	return place{plane, column}
}

func (f lineFinder) inDst(line int) place {
	plane, column := f.dstStride.divide(line)
	return place{plane, column}
}

// frequency returns the index of done, from a line's place in dst.
func (f lineFinder) frequency(inDst place) int {
	k, _ := f.inner.divide(inDst.column)
	return k
}

func load[F float](v []pair[F], src kernel.Vol[pair[F]], from place, d direction[F]) {
	for r := range v {
		v[r] = d.enter(src.At(from.plane, r, from.column))
	}
}

func store[F float](dst kernel.Vol[pair[F]], to place, v []pair[F], d direction[F]) {
	for r := range v {
		dst.Set(to.plane, r, to.column, d.leave(v[r]))
	}
}
