package mathlib

// This file computes the Bessel functions of the first kind, J, and the second, Y. Both obey
//
//	f(k-1) + f(k+1) = (2k/x) f(k),
//
// where k is the order. Below hankelStart, orders 0 and 1 come from running that downwards, which
// is Miller's method. From there on they come from Hankel's form, a sine wave that slowly changes.
//
// One function gives all four. The compiler drops what a caller does not use.

import "math"

const (
	hankelStart = 8
	eulerGamma  = 0.577215664901532860606512090082
)

// bessel returns J and Y of orders 0 and 1, for a finite x > 0. The two J are also right at zero.
func bessel(x float64) (j0, j1, y0, y1 float64) {
	if x < hankelStart {
		return besselByMiller(x)
	}
	return besselByHankel(x)
}

// besselByMiller starts at an order so high that J is negligible, with any value. The steps down to
// order 0 then give each J times one unknown factor, which J₀ + 2J₂ + 2J₄ + … = 1 reveals. Y comes
// from Neumann's series, in which L = ln(x/2) + γ and the sums are over k ≥ 1:
//
//	(π/2) Y₀ = L J₀ - 2 Σ (-1)ᵏ J₂ₖ / k
//	(π/2) Y₁ = (L-1) J₁ - J₀/x - Σ (-1)ᵏ J₂ₖ₊₁ (2k+1) / (k(k+1))
//
// The loop holds order n divided by (x/2)ⁿ, which needs no division and cannot overflow. So each
// sum is a polynomial in z = (x/2)², and grows by Horner's rule.
func besselByMiller(x float64) (j0, j1, y0, y1 float64) {
	half := float64(x * 0.5)
	z := half * half
	even, odd := 1.0, 0.0 // orders 2k and 2k+1
	var evens, sum0, sum1 float64
	for k := 10 + math.Floor(x); k > 0; k-- {
		weight := 1 / (k * (k + 1))
		evens = math.FMA(evens, z, even)
		sum0 = math.FMA(sum0, -z, even*(weight*(k+1)))
		sum1 = math.FMA(sum1, -z, odd*(weight*(k+k+1)))
		odd = math.FMA(k+k, even, -half*(half*odd))
		even = math.FMA(k+k-1, odd, -half*(half*even))
	}
	factor := math.FMA(2*z, evens, even)
	j0 = even / factor
	j1 = float64(half * (odd / factor))

	exponent, f := logReduce(x)
	log := logCombine(exponent-1, f)
	y0 = float64((2 / math.Pi) * math.FMA(log+eulerGamma, j0, 2*z*sum0/factor))
	regular := math.FMA(log+(eulerGamma-1), j1, half*z*sum1/factor)
	y1 = math.FMA(2/math.Pi, regular, -(2/math.Pi)*j0/x)
	return j0, j1, y0, y1
}

// besselByHankel uses these for order n, where χ = x - (2n+1)π/4:
//
//	J = √(2/πx) (P cos χ - Q sin χ)
//	Y = √(2/πx) (P sin χ + Q cos χ)
func besselByHankel(x float64) (j0, j1, y0, y1 float64) {
	inverse := 1 / x
	z := inverse * inverse
	p0, q0 := hankelP0Poly(z), inverse*hankelQ0Poly(z)
	p1, q1 := hankelP1Poly(z), inverse*hankelQ1Poly(z)

	// These are √2 times the sine and cosine of x - π/4, which itself would be rounded.
	s, c := Sincos(x)
	sin, cos := s-c, s+c
	amplitude := (1 / math.SqrtPi) / math.Sqrt(x)
	j0 = float64(amplitude * math.FMA(p0, cos, -q0*sin))
	y0 = float64(amplitude * math.FMA(p0, sin, q0*cos))
	j1 = float64(amplitude * math.FMA(p1, sin, q1*cos))
	y1 = float64(amplitude * math.FMA(-p1, cos, q1*sin))
	return j0, j1, y0, y1
}

// firstKind returns J₀ and J₁ of any x.
func firstKind(x float64) (j0, j1 float64) {
	if IsInf(x, 0) {
		return 0, 0
	}
	j0, j1, _, _ = bessel(math.Abs(x))
	if x < 0 {
		j1 = -j1
	}
	return j0, j1
}

// secondKind returns Y₀ and Y₁ of any x.
func secondKind(x float64) (y0, y1 float64) {
	switch {
	case x < 0:
		return math.NaN(), math.NaN()
	case x == 0:
		return math.Inf(-1), math.Inf(-1)
	case IsInf(x, 1):
		return 0, 0
	}
	_, _, y0, y1 = bessel(x)
	return y0, y1
}

// J0 returns the Bessel function of the first kind and order 0.
func J0(x float64) float64 {
	j0, _ := firstKind(x)
	return j0
}

// J1 returns the Bessel function of the first kind and order 1.
func J1(x float64) float64 {
	_, j1 := firstKind(x)
	return j1
}

// Y0 returns the Bessel function of the second kind and order 0.
func Y0(x float64) float64 {
	y0, _ := secondKind(x)
	return y0
}

// Y1 returns the Bessel function of the second kind and order 1.
func Y1(x float64) float64 {
	_, y1 := secondKind(x)
	return y1
}

// raiseOrder returns a Bessel function of order n ≥ 0 at x, given those of orders 0 and 1.
// It stops at an overflow, after which the recurrence would give NaN.
func raiseOrder(n, x, f0, f1 float64) float64 {
	if n == 0 {
		return f0
	}
	for k := 1.0; k < n && isFinite(f1); k++ {
		f0, f1 = f1, math.FMA((k+k)/x, f1, -f0)
	}
	return f1
}

// Jn returns the Bessel function of the first kind and order n. Its time grows with |n|.
func Jn(n int, x float64) float64 {
	order, a := math.Abs(float64(n)), math.Abs(x)
	switch {
	case math.IsNaN(x):
		return x
	case IsInf(x, 0) || x == 0 && n != 0:
		return 0
	}
	// Raising the order of J is stable only while it stays below the argument.
	stable := min(order, math.Floor(a))
	j0, j1, _, _ := bessel(a)
	j := float64(raiseOrder(stable, a, j0, j1) * firstKindRatio(order, stable, a))
	if n&1 != 0 && (n < 0) != (x < 0) {
		return -j
	}
	return j
}

// firstKindRatio returns J of order n over J of order m, at x, where m is n, or m < n and m = floor(x).
//
// The ratio r(k) of orders k and k-1 is x / (2k - x r(k+1)). That continued
// fraction forgets its starting value within some 8∛x steps downwards.
func firstKindRatio(n, m, x float64) float64 {
	switch {
	case m == n:
		return 1
	case n > 3*x && n > 1000: // J is below (ex/2n)ⁿ, which underflows
		return 0
	}
	total, ratio := 1.0, 0.0
	for k := n + 16 + math.Floor(4*math.Sqrt(x)); k > m; k-- {
		ratio = x / math.FMA(-x, ratio, k+k)
		if k <= n {
			total *= ratio
		}
	}
	return total
}

// Yn returns the Bessel function of the second kind and order n. Its time grows with |n|.
func Yn(n int, x float64) float64 {
	if IsInf(x, 1) {
		return 0
	}
	y0, y1 := secondKind(x)
	y := raiseOrder(math.Abs(float64(n)), x, y0, y1)
	if n < 0 && n&1 != 0 {
		return -y
	}
	return y
}
