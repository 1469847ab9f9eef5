package fft

// This file has the butterflies, which are transforms of a few elements in registers.
// Every slice here has a constant length, which is the radix. So the compiler keeps only the code for that radix.

import "math"

// butterfly replaces v with its transform. The radix is from 2 to 10, or 16.
func butterfly[F float](v []pair[F]) {
	switch len(v) {
	case 2:
		v[0], v[1] = butterfly2(v[0], v[1])
	case 3:
		v[0], v[1], v[2] = butterfly3(v[0], v[1], v[2])
	case 4:
		v[0], v[1], v[2], v[3] = butterfly4(v[0], v[1], v[2], v[3])
	case 5:
		v[0], v[1], v[2], v[3], v[4] = butterfly5(v[0], v[1], v[2], v[3], v[4])
	case 6:
		butterfly6(v)
	case 7:
		butterfly7(v)
	case 8:
		butterfly8(v)
	case 9:
		butterfly9(v)
	case 10:
		butterfly10(v)
	case 16:
		butterfly16(v)
	}
}

func butterfly2[F float](a, b pair[F]) (x0, x1 pair[F]) {
	return pair[F]{a.Re + b.Re, a.Im + b.Im}, pair[F]{a.Re - b.Re, a.Im - b.Im}
}

func butterfly4[F float](a, b, c, d pair[F]) (x0, x1, x2, x3 pair[F]) {
	even0, even1 := butterfly2(a, c)
	odd0, odd1 := butterfly2(b, d)
	x0, x2 = butterfly2(even0, odd0)
	x1, x3 = butterfly2(even1, odd1.timesMinusI())
	return x0, x1, x2, x3
}

// timesEighthRoot multiplies by exp(−2πi/8).
func (a pair[F]) timesEighthRoot() pair[F] { return a.plus(a.timesMinusI()).scaled(math.Sqrt2 / 2) }

// butterfly8 transforms the even elements and the odd ones, and combines them.
func butterfly8[F float](v []pair[F]) {
	even0, even1, even2, even3 := butterfly4(v[0], v[2], v[4], v[6])
	odd0, odd1, odd2, odd3 := butterfly4(v[1], v[3], v[5], v[7])
	v[0], v[4] = butterfly2(even0, odd0)
	v[1], v[5] = butterfly2(even1, odd1.timesEighthRoot())
	v[2], v[6] = butterfly2(even2, odd2.timesMinusI())
	v[3], v[7] = butterfly2(even3, odd3.timesEighthRoot().timesMinusI())
}

// butterfly16 sees v as a 4×4 matrix. It transforms the columns, multiplies the result
// in row k and column j by exp(−2πijk/16), and transforms the rows into columns.
func butterfly16[F float](v []pair[F]) {
	const cos, sin = 0.92387953251128675613, 0.38268343236508977173 // of a sixteenth of a turn
	root1, root3, root9 := pair[F]{cos, -sin}, pair[F]{sin, -cos}, pair[F]{-cos, sin}
	a0, a1, a2, a3 := butterfly4(v[0], v[4], v[8], v[12])
	b0, b1, b2, b3 := butterfly4(v[1], v[5], v[9], v[13])
	c0, c1, c2, c3 := butterfly4(v[2], v[6], v[10], v[14])
	d0, d1, d2, d3 := butterfly4(v[3], v[7], v[11], v[15])
	v[0], v[4], v[8], v[12] = butterfly4(a0, b0, c0, d0)
	v[1], v[5], v[9], v[13] = butterfly4(a1, b1.times(root1), c1.timesEighthRoot(), d1.times(root3))
	v[2], v[6], v[10], v[14] = butterfly4(a2, b2.timesEighthRoot(), c2.timesMinusI(), d2.timesEighthRoot().timesMinusI())
	v[3], v[7], v[11], v[15] = butterfly4(a3, b3.times(root3), c3.timesEighthRoot().timesMinusI(), d3.times(root9))
}
