package math32_test

// The tests of accuracy, which also run on devices, are in internal/testing/suite/floats.

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/braid-gpu/braid/kernel/math32"
)

func TestFMA(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	// Short significands make many sums land on or beside a tie.
	draw := func(exponents int) float32 {
		significand := r.Int32N(1<<25) - 1<<24
		return float32(math.Ldexp(float64(significand>>r.IntN(20)|1), r.IntN(exponents)-exponents*2/3))
	}
	exact := func(x float32) *big.Float { return big.NewFloat(float64(x)).SetPrec(600) }
	for range 50_000 {
		x, y, z := draw(120), draw(120), draw(210)
		sum := exact(x)
		want, _ := sum.Mul(sum, exact(y)).Add(sum, exact(z)).Float32()
		if got := math32.FMA(x, y, z); got != want {
			t.Fatalf("FMA(%v, %v, %v) = %v, want %v", x, y, z, got, want)
		}
	}
}

func TestRepresentableResults(t *testing.T) {
	same := func(name string, got, want float32, args ...float32) {
		if got != want {
			t.Fatalf("%s%v = %v, want %v", name, args, got, want)
		}
	}
	for n := float32(-149); n <= 127; n++ {
		p := float32(math.Exp2(float64(n)))
		same("Exp2", math32.Exp2(n), p, n)
		same("Log2", math32.Log2(p), n, p)
		same("Pow", math32.Pow(2, n), p, 2, n)
	}
	for n := -37; n <= 38; n++ {
		p := float32(math.Pow10(n))
		same("Log10", math32.Log10(p), float32(n), p)
	}
	for x := float32(2); x < 4096; x++ {
		same("Pow", math32.Pow(x*x, 0.5), x, x*x, 0.5)
		for n, p := float32(1), -x; math32.Abs(p) < 1<<24; n, p = n+1, p*-x {
			same("Pow", math32.Pow(-x, n), p, -x, n)
			if n == 3 {
				same("Cbrt", math32.Cbrt(p), -x, p)
			}
		}
	}
	same("Hypot", math32.Hypot(3, 4), 5, 3, 4)
	same("Exp", math32.Exp(0), 1, 0)
	same("Cos", math32.Cos(0), 1, 0)
	same("Cosh", math32.Cosh(0), 1, 0)
	same("Erfc", math32.Erfc(0), 1, 0)
	same("Asin", math32.Asin(1), math.Pi/2, 1)
	same("Atan", math32.Atan(1), math.Pi/4, 1)
	same("Acos", math32.Acos(-1), math.Pi, -1)
}

func Example() {
	sin, cos := math32.Sincos(1e30)
	fmt.Println(math32.Exp(1), sin, cos, math32.Log(-1))
	// Output: 2.7182817 -0.79116344 -0.61160475 NaN
}
