package mathlib

import (
	"fmt"
	"math"
	"strconv"
	"testing"
)

// bothSigns returns each value and its negation.
func bothSigns(values ...float64) []float64 {
	for _, v := range values {
		values = append(values, -v)
	}
	return values
}

var edges = bothSigns(0, 5e-324, 1.5e-323, minNormal, 1e-200, 0.5-0x1p-54, 0.5, 1, 1.5, 2, 2.5, 3,
	0x1p52-0.5, 0x1p53-1, 0x1p53, 1e200, 0x1p1023, math.MaxFloat64, math.Inf(1), math.NaN())

// same fails unless got and want have equal bits or are both NaN.
func same(t *testing.T, name string, got, want float64, args ...any) {
	if math.Float64bits(got) != math.Float64bits(want) && (!math.IsNaN(got) || !math.IsNaN(want)) {
		t.Helper()
		t.Fatalf("%s%v = %v, want %v", name, args, got, want)
	}
}

// pairs calls f with every pair of edges and with random pairs.
func pairs(f func(x, y float64)) {
	for _, x := range edges {
		for _, y := range edges {
			f(x, y)
		}
	}
	r := seeded()
	for _, draw := range []sampler{anyFinite, moderate, signed(binades(0, 110)), signed(binades(-1074, -960))} {
		for range 2000 {
			x, y := draw(r), draw(r)
			f(x, y)
			f(float64(y*float64(r.IntN(64))/2), y)
		}
	}
}

func TestExactFunctions(t *testing.T) {
	r := seeded()
	pairs(func(x, y float64) {
		same(t, "Round", Round(x), math.Round(x), x)
		same(t, "Logb", Logb(x), math.Logb(x), x)
		same(t, "Ilogb", float64(Ilogb(x)), float64(math.Ilogb(x)), x)
		same(t, "Mod", Mod(x, y), math.Mod(x, y), x, y)
		same(t, "Remainder", Remainder(x, y), math.Remainder(x, y), x, y)
		same(t, "Copysign", Copysign(x, y), math.Copysign(x, y), x, y)
		same(t, "Max", Max(x, y), math.Max(x, y), x, y)
		same(t, "Min", Min(x, y), math.Min(x, y), x, y)
		same(t, "Dim", Dim(x, y), math.Dim(x, y), x, y)
		same(t, "Nextafter", Nextafter(x, y), math.Nextafter(x, y), x, y)
		for _, k := range []int{0, -1, -2, 1, r.IntN(4400) - 2200, r.IntN(60) - 1080 - math.Ilogb(x)%2000, 1 << 40, -1 << 40} {
			same(t, "Ldexp", Ldexp(x, k), math.Ldexp(x, k), x, k)
			if IsInf(x, k) != math.IsInf(x, k) {
				t.Fatalf("IsInf(%v, %d) is wrong", x, k)
			}
		}
		got := fmt.Sprint(Signbit(x), fmt.Sprintln(Modf(x)), fmt.Sprintln(Frexp(x)))
		want := fmt.Sprint(math.Signbit(x), fmt.Sprintln(math.Modf(x)), fmt.Sprintln(math.Frexp(x)))
		if got != want {
			t.Fatalf("Signbit, Modf and Frexp of %v = %q, want %q", x, got, want)
		}
	})
}

func TestSpecialCases(t *testing.T) {
	for _, c := range unaryCases {
		for _, x := range edges {
			if want := c.std(x); !isRegular(x) || math.IsNaN(want) || math.Abs(x) == 1 && !isRegular(want) {
				same(t, c.name, c.got(x), want, x)
			} else if e := ulps(c.got(x), c.ref(exact(x))); e > c.bound {
				t.Errorf("%s(%v) is off by %v ulp", c.name, x, e)
			}
		}
	}
	for _, x := range edges {
		for _, y := range edges {
			special := !isRegular(x) || !isRegular(y)
			if special {
				same(t, "Atan2", Atan2(x, y), math.Atan2(x, y), x, y)
				same(t, "Hypot", Hypot(x, y), math.Hypot(x, y), x, y)
			}
			got, want := Pow(x, y), math.Pow(x, y)
			if special || !isRegular(want) || math.Abs(x) == 1 || y == 1 {
				same(t, "Pow", got, want, x, y)
			} else if Signbit(got) != Signbit(want) {
				t.Errorf("Pow(%v, %v) = %v, want %v", x, y, got, want)
			}
		}
	}
}

func TestRepresentableResults(t *testing.T) {
	for n := -1074; n <= 1023; n++ {
		p, f := math.Ldexp(1, n), float64(n)
		same(t, "Exp2", Exp2(f), p, n)
		same(t, "Log2", Log2(p), f, p)
		same(t, "Pow", Pow(2, f), p, 2, n)
	}
	for n := -400; n <= 400; n++ {
		p, _ := strconv.ParseFloat(fmt.Sprint("1e", n), 64) // out of range gives +Inf
		same(t, "Pow10", Pow10(n), p, n)
		if n >= -307 && n <= 308 {
			same(t, "Log10", Log10(p), float64(n), p)
		}
	}
	for x := 2.0; x < 3000; x++ {
		same(t, "Cbrt", Cbrt(-x*x*x), -x, -x*x*x)
		same(t, "Pow", Pow(x*x, 0.5), x, x*x, 0.5)
		for n, p := 1.0, -x; math.Abs(p) < 1<<53; n, p = n+1, p*-x {
			same(t, "Pow", Pow(-x, n), p, -x, n)
		}
	}
	pairs(func(x, _ float64) { same(t, "Pow", Pow(x, 1), x, x, 1) })
}

// The real part of this quotient is 0 + -0 if the underflowing product is
// rounded, and -0 if it is fused. Variables keep the division at run time.
var probeDividend, probeDivisor = complex(0, -5e-324), complex(1, 5e-324)

func TestComplexDiv(t *testing.T) {
	if math.Signbit(real(probeDividend / probeDivisor)) {
		t.Skip("this build fuses the multiplications in Go's own complex division")
	}
	check := func(a, b, c, d float64) {
		re, im := ComplexDiv(a, b, c, d)
		want := complex(a, b) / complex(c, d)
		same(t, "real ComplexDiv", re, real(want), a, b, c, d)
		same(t, "imag ComplexDiv", im, imag(want), a, b, c, d)
	}
	parts := bothSigns(0, 5e-324, 1, 3, math.MaxFloat64, math.Inf(1), math.NaN())
	for i, n := 0, len(parts); i < n*n*n*n; i++ {
		check(parts[i%n], parts[i/n%n], parts[i/n/n%n], parts[i/n/n/n])
	}
	r := seeded()
	for _, draw := range []sampler{anyFinite, moderate} {
		for range 20000 {
			check(draw(r), draw(r), draw(r), draw(r))
		}
	}
}
