package mathlib

// This file tests the gamma function, the inverse error function and the Bessel functions.

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"
)

// bernoulli holds B₂, B₄ and so on, as fractions.
var bernoulli = [][2]float64{{1, 6}, {-1, 30}, {1, 42}, {-1, 30}, {5, 66}, {-691, 2730}, {7, 6}, {-3617, 510}, {43867, 798}, {-174611, 330}}

// refLgamma returns ln |Γ(x)|, from Stirling's series at 40 or above.
func refLgamma(x num) num {
	if x.Sign() < 0 {
		whole, _ := x.Int(nil)
		sin := refSin(mul(refPi, sub(x, new(big.Float).SetInt(whole))))
		return sub(refLog(quo(refPi, abs(mul(x, sin)))), refLgamma(neg(x)))
	}
	factors := one
	for rounded(x) < 40 {
		factors, x = mul(factors, x), add(x, one)
	}
	sum := sub(mul(sub(x, exact(0.5)), refLog(x)), x)
	power := x
	for i, b := range bernoulli {
		n := float64(2*i + 2)
		sum = add(sum, quo(exact(b[0]), mul(exact(b[1]*n*(n-1)), power)))
		power = mul(power, mul(x, x))
	}
	return add(sum, refLog(quo(sqrt(shifted(refPi, 1)), factors)))
}

// besidePole draws numbers close to a negative integer.
func besidePole(r *rand.Rand) float64 { return signed(binades(-44, -2))(r) - float64(r.IntN(200)) }

// fewSamples is the number for each range where the oracle is slow.
func fewSamples() int { return *samples / 10 }

// seeAgainst is see with the error in ulp of scale, if that is larger than want.
func (w *worst) seeAgainst(scale, got float64, want num, args ...float64) {
	if math.Abs(rounded(want)) >= scale || math.IsNaN(got) {
		w.see(got, want, args...)
		return
	}
	w.see(scale, add(exact(scale), abs(sub(exact(got), want))), args...)
}

func TestGammaAccuracy(t *testing.T) {
	var gamma, lgamma worst
	r := seeded()
	for _, draw := range []sampler{
		positive, belowOne, moderate, uniform(0, 3), uniform(0, 16), uniform(-5, 0), uniform(-200, 200), uniform(171, 172),
		uniform(-185, -170), besidePole, beside(1, 1), beside(1, -1), beside(2, 1), beside(2, -1), signed(binades(7, 50)),
	} {
		for range fewSamples() {
			x := draw(r)
			if isGammaPole(x) {
				continue
			}
			want := refLgamma(exact(x))
			got, sign := Lgamma(x)
			if _, wantSign := math.Lgamma(x); sign != wantSign {
				t.Fatalf("the sign of Lgamma(%v) is %d", x, sign)
			}
			gamma.see(Gamma(x), mul(exact(float64(sign)), refExp(want)), x)
			if x < 0 { // where the zeros are not float64s
				lgamma.seeAgainst(1, got, want, x)
			} else {
				lgamma.see(got, want, x)
			}
		}
	}
	gamma.check(t, 2)
	lgamma.check(t, 4)
}

func TestFactorialsAreExact(t *testing.T) {
	for n, factorial := 1.0, 1.0; n <= 23; n, factorial = n+1, factorial*n {
		same(t, "Gamma", Gamma(n), factorial, n)
	}
}

func TestErfinvAccuracy(t *testing.T) {
	var w worst
	r := seeded()
	for _, draw := range append([]sampler{uniform(0.98, 1)}, unitRanges...) {
		for range fewSamples() {
			x := draw(r)
			got := Erfinv(x)
			y := exact(got) // from which one step of Newton's method doubles the correct digits
			w.see(got, sub(y, quo(sub(refErf(y), exact(x)), shifted(gaussian(y), 1))), x)
		}
	}
	w.check(t, 3)
}

var refEuler, _ = exact(0).SetString("0.577215664901532860606512090082402431042159335939923598805767")

// refBessel returns J and Y of order 0 or 1, for x > 0.
func refBessel(n float64, x num) (j, y num) {
	if rounded(x) > 40 {
		return refHankel(n, x)
	}
	// These are the power series, in which weight is ln(x/2) - (ψ(k+1) + ψ(k+n+1))/2.
	half := shifted(x, -1)
	term, weight := one, add(refLog(half), refEuler)
	j, y = exact(0), exact(0)
	if n == 1 {
		term, weight, y = half, sub(weight, exact(0.5)), quo(neg(one), x)
	}
	for k := 1.0; k < 20+2*rounded(x); k++ {
		j, y = add(j, term), add(y, mul(term, weight))
		term = quo(mul(term, mul(half, half)), exact(-k*(k+n)))
		weight = sub(weight, quo(exact(k+n/2), exact(k*(k+n))))
	}
	return j, quo(shifted(y, 1), refPi)
}

// refHankel is refBessel by the asymptotic series, each of whose terms is a quarter turn ahead of the last.
func refHankel(n float64, x num) (j, y num) {
	sin, cos := refSin(x), refCos(x)
	re, im := add(cos, sin), sub(sin, cos)
	if n == 1 {
		re, im = im, neg(re)
	}
	term := quo(one, sqrt(mul(refPi, x)))
	j, y = exact(0), exact(0)
	for k := 1.0; k < 40; k++ {
		j, y = add(j, mul(term, re)), add(y, mul(term, im))
		term = quo(mul(term, exact(4*n*n-(2*k-1)*(2*k-1))), mul(x, exact(8*k)))
		re, im = neg(im), re
	}
	return j, y
}

// besselScale returns what the error of a Bessel function is measured against: the height
// of its waves, or zero where it has none yet and the error is relative.
func besselScale(order, x float64) float64 {
	if x < max(order, 0.5) {
		return 0
	}
	return 1 / math.Sqrt(x)
}

func TestBesselAccuracy(t *testing.T) {
	var j0, j1, y0, y1 worst
	r := seeded()
	for _, draw := range []sampler{positive, binades(-30, 6), uniform(0, 2), uniform(0, 8), uniform(6, 10), uniform(8, 100)} {
		for range fewSamples() {
			x := draw(r)
			j, y := refBessel(0, exact(x))
			j0.seeAgainst(besselScale(0, x), J0(-x), j, x)
			y0.seeAgainst(besselScale(0, x), Y0(x), y, x)
			j, y = refBessel(1, exact(x))
			j1.seeAgainst(besselScale(1, x), -J1(-x), j, x)
			y1.seeAgainst(besselScale(1, x), Y1(x), y, x)
		}
	}
	for _, w := range []worst{j0, j1, y0, y1} {
		w.check(t, 8)
	}
}

// refHigherBessel is refBessel for any order n ≥ 1, and x below a few hundred.
func refHigherBessel(n int, x num) (j, y num) {
	wide := new(big.Float).SetPrec(4 * refPrec).Set(shifted(x, -1))
	_, below := refBessel(0, x)
	_, y = refBessel(1, x)
	first := wide
	for k := 1.0; k < float64(n); k++ {
		below, y = y, sub(quo(mul(exact(2*k), y), x), below)
		first = quo(mul(first, wide), exact(k+1))
	}
	return series(first, mul(wide, wide), func(k float64) (p, q float64) { return -1, k * (k + float64(n)) }), y
}

func TestHigherBesselAccuracy(t *testing.T) {
	r := seeded()
	for _, n := range []int{1, 2, 3, 10, 31, 150} {
		var w worst
		order := float64(n)
		for _, draw := range []sampler{binades(-200, 0), uniform(0, 2*order), uniform(0.9*order, 1.1*order), uniform(0, 200)} {
			for range fewSamples() / 4 {
				x := draw(r)
				j, y := refHigherBessel(n, exact(x))
				w.seeAgainst(besselScale(order, x), Jn(-n, -x), j, order, x)
				w.seeAgainst(besselScale(order, x), Yn(n, x), y, order, x)
			}
		}
		w.check(t, 8+2*order)
	}
}

func TestSpecialCasesOfSpecialFunctions(t *testing.T) {
	// like is same where package math's result is special, and otherwise allows for its own errors.
	like := func(name string, got, want float64, args ...any) {
		if !isRegular(want) || !(math.Abs(got-want) <= 1e-13*max(1, math.Abs(want))) {
			same(t, name, got, want, args...)
		}
	}
	for _, x := range bothSigns(0, 1e-200, 0.5, 1, 2, 2.5, 3, 200.5, 201.5, 0x1p53, math.Inf(1), math.NaN()) {
		got, sign := Lgamma(x)
		want, wantSign := math.Lgamma(x)
		like("Lgamma", got, want, x)
		like("the sign of Lgamma", float64(sign), float64(wantSign), x)
		like("Gamma", Gamma(x), math.Gamma(x), x)
		like("Erfinv", Erfinv(x), math.Erfinv(x), x)
		like("Erfcinv", Erfcinv(x), math.Erfcinv(x), x)
		like("J0", J0(x), math.J0(x), x)
		like("J1", J1(x), math.J1(x), x)
		like("Y0", Y0(x), math.Y0(x), x)
		like("Y1", Y1(x), math.Y1(x), x)
		for _, n := range []int{0, 1, 2, -2, 3, -3, 2001} {
			like("Jn", Jn(n, x), math.Jn(n, x), n, x)
			like("Yn", Yn(n, x), math.Yn(n, x), n, x)
		}
	}
	same(t, "Jn", Jn(math.MinInt, 5), 0)
	same(t, "Yn", Yn(math.MaxInt, 5), math.Inf(-1))
}

func TestNextafter32(t *testing.T) {
	pairs(func(x, y float64) {
		a, b := float32(x), float32(y)
		same(t, "Nextafter32", float64(Nextafter32(a, b)), float64(math.Nextafter32(a, b)), a, b)
	})
}
