package fft

// This file has the butterflies whose radix n has an odd factor. Their constants cosK and sinK are those of 2πK/n.
//
// For a prime they sum by the definition. Elements j and n−j have the same cosines and opposite sines, so those
// multiply their sum and their difference. Results k and n−k are related in the same way. That leaves a quarter of the products.

// oppositeResults returns results k and n−k from their terms with cosines and with sines.
func oppositeResults[F float](cosines, sines pair[F]) (xk, xOpposite pair[F]) {
	return butterfly2(cosines, sines.timesMinusI())
}

func (a pair[F]) plusScaled(b pair[F], factor F) pair[F] {
	return pair[F]{a.Re + b.Re*factor, a.Im + b.Im*factor}
}

func butterfly3[F float](a, b, c pair[F]) (x0, x1, x2 pair[F]) {
	const cos1, sin1 = -0.5, 0.86602540378443864676
	sum, difference := butterfly2(b, c)
	x1, x2 = oppositeResults(a.plusScaled(sum, cos1), difference.scaled(sin1))
	return a.plus(sum), x1, x2
}

func butterfly5[F float](a, b, c, d, e pair[F]) (x0, x1, x2, x3, x4 pair[F]) {
	const (
		cos1, sin1 = 0.3090169943749474241, 0.95105651629515357212
		cos2, sin2 = -0.8090169943749474241, 0.58778525229247312917
	)
	sum1, difference1 := butterfly2(b, e)
	sum2, difference2 := butterfly2(c, d)
	results := func(cosFor1, sinFor1, cosFor2, sinFor2 F) (xk, xOpposite pair[F]) {
		cosines := a.plusScaled(sum1, cosFor1).plusScaled(sum2, cosFor2)
		sines := difference1.scaled(sinFor1).plusScaled(difference2, sinFor2)
		return oppositeResults(cosines, sines)
	}
	x1, x4 = results(cos1, sin1, cos2, sin2)
	x2, x3 = results(cos2, sin2, cos1, -sin1)
	return a.plus(sum1).plus(sum2), x1, x2, x3, x4
}

func butterfly7[F float](v []pair[F]) {
	const (
		cos1, sin1 = 0.62348980185873353053, 0.78183148246802980871
		cos2, sin2 = -0.22252093395631440429, 0.97492791218182360702
		cos3, sin3 = -0.90096886790241912624, 0.43388373911755812048
	)
	first := v[0]
	sum1, difference1 := butterfly2(v[1], v[6])
	sum2, difference2 := butterfly2(v[2], v[5])
	sum3, difference3 := butterfly2(v[3], v[4])
	results := func(cosFor1, sinFor1, cosFor2, sinFor2, cosFor3, sinFor3 F) (xk, xOpposite pair[F]) {
		cosines := first.plusScaled(sum1, cosFor1).plusScaled(sum2, cosFor2).plusScaled(sum3, cosFor3)
		sines := difference1.scaled(sinFor1).plusScaled(difference2, sinFor2).plusScaled(difference3, sinFor3)
		return oppositeResults(cosines, sines)
	}
	v[0] = first.plus(sum1).plus(sum2).plus(sum3)
	v[1], v[6] = results(cos1, sin1, cos2, sin2, cos3, sin3)
	v[2], v[5] = results(cos2, sin2, cos3, -sin3, cos1, -sin1)
	v[3], v[4] = results(cos3, sin3, cos1, -sin1, cos2, sin2)
}

// butterfly9 is like [butterfly16], with a 3×3 matrix.
func butterfly9[F float](v []pair[F]) {
	const (
		cos1, sin1 = 0.7660444431189780352, 0.64278760968653932632
		cos2, sin2 = 0.17364817766693034885, 0.98480775301220805937
		cos4, sin4 = -0.93969262078590838405, 0.34202014332566873304
	)
	root1, root2, root4 := pair[F]{cos1, -sin1}, pair[F]{cos2, -sin2}, pair[F]{cos4, -sin4}
	a0, a1, a2 := butterfly3(v[0], v[3], v[6])
	b0, b1, b2 := butterfly3(v[1], v[4], v[7])
	c0, c1, c2 := butterfly3(v[2], v[5], v[8])
	v[0], v[3], v[6] = butterfly3(a0, b0, c0)
	v[1], v[4], v[7] = butterfly3(a1, b1.times(root1), c1.times(root2))
	v[2], v[5], v[8] = butterfly3(a2, b2.times(root2), c2.times(root4))
}

// butterfly6 is Good's algorithm, which needs no roots between its two steps, since 2 and n/2 have no common factor.
// It pairs each even element with the one that is n/2 further round. Result k is then number k mod n/2
// of the transform of their sums if k is even, and of their differences if it is odd.
func butterfly6[F float](v []pair[F]) {
	sum0, difference0 := butterfly2(v[0], v[3])
	sum1, difference1 := butterfly2(v[2], v[5])
	sum2, difference2 := butterfly2(v[4], v[1])
	v[0], v[4], v[2] = butterfly3(sum0, sum1, sum2)
	v[3], v[1], v[5] = butterfly3(difference0, difference1, difference2)
}

// butterfly10 is like [butterfly6].
func butterfly10[F float](v []pair[F]) {
	sum0, difference0 := butterfly2(v[0], v[5])
	sum1, difference1 := butterfly2(v[2], v[7])
	sum2, difference2 := butterfly2(v[4], v[9])
	sum3, difference3 := butterfly2(v[6], v[1])
	sum4, difference4 := butterfly2(v[8], v[3])
	v[0], v[6], v[2], v[8], v[4] = butterfly5(sum0, sum1, sum2, sum3, sum4)
	v[5], v[1], v[7], v[3], v[9] = butterfly5(difference0, difference1, difference2, difference3, difference4)
}
