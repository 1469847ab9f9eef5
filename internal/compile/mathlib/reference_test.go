package mathlib

// This file is the oracle: series and identities evaluated in big.Float.

import (
	"math"
	"math/big"
)

const (
	refPrec = 192
	piPrec  = 1400 // enough to reduce the largest float64 modulo π/2
)

type num = *big.Float

func exact(x float64) num { return new(big.Float).SetPrec(refPrec).SetFloat64(x) }

// These round to the precision of the more precise operand.
func add(a, b num) num         { return new(big.Float).Add(a, b) }
func sub(a, b num) num         { return new(big.Float).Sub(a, b) }
func mul(a, b num) num         { return new(big.Float).Mul(a, b) }
func quo(a, b num) num         { return new(big.Float).Quo(a, b) }
func neg(a num) num            { return new(big.Float).Neg(a) }
func abs(a num) num            { return new(big.Float).Abs(a) }
func sqrt(a num) num           { return new(big.Float).Sqrt(a) }
func shifted(a num, k int) num { return new(big.Float).SetMantExp(a, k) }

func rounded(a num) float64 {
	f, _ := a.Float64()
	return f
}

var (
	one     = exact(1)
	refLn2  = shifted(arcSeries(quo(one, exact(3)), 1), 1)
	refLn10 = refLog(exact(10))
	widePi  = machinPi()
	refPi   = new(big.Float).SetPrec(refPrec).Set(widePi)
)

func machinPi() num {
	wide := exact(1).SetPrec(piPrec)
	return sub(shifted(arcSeries(quo(wide, exact(5)), -1), 4), shifted(arcSeries(quo(wide, exact(239)), -1), 2))
}

// series sums the terms t(0) = first and t(n) = t(n-1) × x × p/q, where p and q
// are ratio(n).
func series(first, x num, ratio func(n float64) (p, q float64)) num {
	sum, term := new(big.Float).Copy(first), new(big.Float).Copy(first)
	for n := 1.0; term.Sign() != 0 && term.MantExp(nil) > sum.MantExp(nil)-int(sum.Prec()); n++ {
		p, q := ratio(n)
		term.Mul(term, x).Mul(term, big.NewFloat(p)).Quo(term, big.NewFloat(q))
		sum.Add(sum, term)
	}
	return sum
}

// arcSeries returns atanh(x) if sign is 1 and atan(x) if it is -1.
func arcSeries(x num, sign float64) num {
	return series(x, mul(x, x), func(n float64) (p, q float64) { return sign * (2*n - 1), 2*n + 1 })
}

func refExpm1(x num) num {
	if math.Abs(rounded(x)) > 0.5 {
		return sub(refExp(x), one)
	}
	return series(x, x, func(n float64) (p, q float64) { return 1, n + 1 })
}

// refExp saturates far outside the range of float64.
func refExp(x num) num {
	f := rounded(x)
	if math.Abs(f) > 2000 {
		return shifted(one, int(math.Copysign(2500, f)))
	}
	k := math.Round(f / math.Ln2)
	return shifted(add(one, refExpm1(sub(x, mul(exact(k), refLn2)))), int(k))
}

func refLog(x num) num {
	k := mul(x, exact(math.Sqrt2/2)).MantExp(nil)
	m := shifted(x, -k)
	return add(mul(exact(float64(k)), refLn2), shifted(arcSeries(quo(sub(m, one), add(m, one)), 1), 1))
}

func refLog1p(x num) num {
	if math.Abs(rounded(x)) > 0.25 {
		return refLog(add(one, x))
	}
	return shifted(arcSeries(quo(x, add(x, exact(2))), 1), 1)
}

// withSign returns a, negated if x is negative.
func withSign(a, x num) num {
	if x.Signbit() {
		return neg(a)
	}
	return a
}

// refSinTurned returns sin(x + quarters×π/2), for x ≥ 0.
func refSinTurned(x num, quarters uint64) num {
	halfPi := shifted(widePi, -1)
	n, _ := add(quo(x, halfPi), exact(0.5)).Int(nil)
	r := sub(x, mul(new(big.Float).SetInt(n), halfPi)).SetPrec(refPrec)
	q := uint64(n.Bit(0)+2*n.Bit(1)) + quarters
	first, offset := r, 1.0
	if q&1 != 0 {
		first, offset = one, -1
	}
	sum := series(first, mul(r, r), func(n float64) (p, q float64) { return -1, 2 * n * (2*n + offset) })
	if q&2 != 0 {
		return neg(sum)
	}
	return sum
}

func refSin(x num) num { return withSign(refSinTurned(abs(x), 0), x) }
func refCos(x num) num { return refSinTurned(abs(x), 1) }

func refHypot(x, y num) num { return sqrt(add(mul(x, x), mul(y, y))) }

func refAtan2(y, x num) num {
	if x.Sign() < 0 {
		return sub(withSign(refPi, y), refAtan2(y, neg(x)))
	}
	for range 4 { // each pass halves the angle
		x = add(x, refHypot(x, y))
	}
	return shifted(arcSeries(quo(y, x), -1), 4)
}

// otherLeg returns √|1-x²|.
func otherLeg(x num) num { return sqrt(abs(sub(one, mul(x, x)))) }

func refSinh(x num) num { return shifted(sub(refExpm1(x), refExpm1(neg(x))), -1) }
func refCosh(x num) num { return shifted(add(refExp(x), refExp(neg(x))), -1) }

func refAsinh(x num) num {
	return withSign(refLog1p(add(abs(x), quo(mul(x, x), add(one, refHypot(x, one))))), x)
}

func refErf(x num) num {
	if math.Abs(rounded(x)) > 5 {
		return withSign(sub(one, refErfc(abs(x))), x)
	}
	sum := series(x, mul(x, x), func(n float64) (p, q float64) { return 2, 2*n + 1 })
	return mul(shifted(sum, 1), gaussian(x))
}

func refErfc(x num) num {
	if rounded(x) <= 5 {
		return sub(one, refErf(x))
	}
	fraction := x // Laplace's continued fraction
	for n := 70.0; n > 0; n-- {
		fraction = add(x, quo(exact(n/2), fraction))
	}
	return quo(gaussian(x), fraction)
}

// gaussian returns exp(-x²)/√π.
func gaussian(x num) num { return quo(refExp(neg(mul(x, x))), sqrt(refPi)) }

func refPow(x, y num) num { return refExp(mul(y, refLog(x))) }

// ulps returns the distance from got to want in units of want's last place.
// Infinity counts as 2**1024, and so does everything above it.
func ulps(got float64, want num) float64 {
	if math.IsNaN(got) {
		return math.Inf(1)
	}
	limit := shifted(one, 1024)
	saturate := func(a num) num {
		if abs(a).Cmp(limit) > 0 {
			return withSign(limit, a)
		}
		return a
	}
	want = saturate(want)
	place := -1074
	if want.Sign() != 0 {
		place = min(max(want.MantExp(nil)-53, place), 971)
	}
	return rounded(abs(shifted(sub(saturate(exact(got)), want), -place)))
}
