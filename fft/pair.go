package fft

// This file has the arithmetic of complex numbers.

// float is the precision of a kernel.
type float interface{ float32 | float64 }

// isSingle reports whether F is float32. It is a constant to the compiler.
func isSingle[F float]() bool { return F(1)+F(1e-10) == 1 }

// A pair is a complex number, laid out as Go's are. Go multiplies complex64s in float64, which is slow on most GPUs.
// Its fields are exported only because that shortens the names of generic code in a binary.
type pair[F float] struct{ Re, Im F }

func (a pair[F]) plus(b pair[F]) pair[F] { return pair[F]{a.Re + b.Re, a.Im + b.Im} }

func (a pair[F]) times(b pair[F]) pair[F] {
	return pair[F]{a.Re*b.Re - a.Im*b.Im, a.Re*b.Im + a.Im*b.Re}
}

func (a pair[F]) scaled(factor F) pair[F] { return pair[F]{a.Re * factor, a.Im * factor} }
func (a pair[F]) negated() pair[F]        { return pair[F]{-a.Re, -a.Im} }
func (a pair[F]) conjugate() pair[F]      { return pair[F]{a.Re, -a.Im} }
func (a pair[F]) timesMinusI() pair[F]    { return pair[F]{a.Im, -a.Re} }

// A direction lets kernels that know only the forward transform do the inverse too, which is
//
//	inverse(x) = conjugate(forward(conjugate(x))) / n
//
// A kernel passes what it loads through enter, and what it stores through leave.
type direction[F float] struct {
	sign  F // 1 for the forward transform, and −1 for the inverse
	scale F
}

func forwards[F float]() direction[F] { return direction[F]{sign: 1, scale: 1} }

// backwards returns the direction of an inverse transform of n elements in all.
func backwards[F float](n int) direction[F] { return direction[F]{sign: -1, scale: F(1 / float64(n))} }

// unscaled returns the direction for a step that leaves the scaling to a later one.
func (d direction[F]) unscaled() direction[F] { return direction[F]{sign: d.sign, scale: 1} }

func (d direction[F]) enter(a pair[F]) pair[F] { return pair[F]{a.Re, a.Im * d.sign} }

func (d direction[F]) leave(a pair[F]) pair[F] {
	return pair[F]{a.Re * d.scale, a.Im * (d.sign * d.scale)}
}
