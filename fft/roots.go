package fft

// This file computes roots of unity, on the device. Angles stay integers until they are
// within an eighth of a turn, so a root is as accurate in a long transform as in a short one.

import (
	"math"
	"math/bits"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/internal/library"
	"github.com/braid-gpu/braid/kernel"
)

// An angle counts in units of 2⁻⁶⁴ of a turn. So whole turns drop out when it overflows.
type angle uint64

// A fineAngle has 64 more bits, so that even its large multiples are accurate angles.
type fineAngle struct{ high, low uint64 }

// turnOver returns the nth part of a turn.
func turnOver(n int) fineAngle {
	high, remainder := bits.Div64(1%uint64(n), 0, uint64(n))
	low, _ := bits.Div64(remainder, 0, uint64(n))
	return fineAngle{high, low}
}

func (a fineAngle) times(k int) angle {
	carry, _ := bits.Mul64(a.low, uint64(k))
	return angle(a.high*uint64(k) + carry)
}

// root returns exp(−ia), which is 1 turned clockwise by a.
func root[F float](a angle) pair[F] {
	// The angle is the nearest number of quarter turns, and a signed rest.
	quarters := uint32((a + 1<<61) >> 62)
	rest := int64(a << 2)
	radians := F(rest) * (math.Pi / 2 / (1 << 64))
	if isSingle[F]() {
		radians = F(int32(rest>>32)) * (math.Pi / 2 / (1 << 32)) // a GPU converts 32 bits faster
	}
	sin, cos := sincos(radians)
	w := pair[F]{cos, -sin}
	if quarters&1 != 0 {
		w = w.timesMinusI()
	}
	if quarters&2 != 0 {
		w = w.negated()
	}
	return w
}

// sincos sums Taylor's series for an x between −π/4 and π/4, as far as F needs.
func sincos[F float](x F) (sin, cos F) {
	square := x * x
	sin = 1.0 / 362880
	cos = -1.0 / 3628800
	if !isSingle[F]() {
		sin += square * (-1.0/39916800 + square*(1.0/6227020800+square*(-1.0/1307674368000+square*(1.0/355687428096000))))
		cos += square * (1.0/479001600 + square*(-1.0/87178291200+square*(1.0/20922789888000)))
	}
	sin = x + x*square*(-1.0/6+square*(1.0/120+square*(-1.0/5040+square*sin)))
	cos = 1 + square*(-1.0/2+square*(1.0/24+square*(-1.0/720+square*(1.0/40320+square*cos))))
	return sin, cos
}

// rootTable returns scratch for the n roots exp(−2πik/n), and the op that fills it.
func rootTable[F float](n int) (roots *braid.Array[pair[F]], fill braid.Op) {
	roots = library.Scratch[pair[F]](n)
	computed := n
	if n%4 == 0 {
		computed = n / 4
	}
	return roots, fillRootsOp(braid.Span(0, computed), roots, computed, turnOver(n))
}

// fillRoots computes the first roots of a table. If those are only a quarter, it turns them into the other three.
//
//braid:kernel fma
func fillRoots[F float](k kernel.Index, roots []pair[F], computed int, unit fineAngle) {
	set := func(quarter int, w pair[F]) {
		if at := k + quarter*computed; at < len(roots) {
			roots[at] = w
		}
	}
	w := root[F](unit.times(k))
	set(0, w)
	set(1, w.timesMinusI())
	set(2, w.negated())
	set(3, w.negated().timesMinusI())
}
