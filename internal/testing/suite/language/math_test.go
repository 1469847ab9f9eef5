package language

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/internal/compile/mathlib"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/kernel"
)

type pair struct{ x, y float64 }

// specials returns all pairs of the arguments that package math has special cases for.
func specials() (pairs []pair) {
	values := []float64{math.NaN()}
	for _, v := range []float64{0, 0.5, 1, 2, 3, math.Inf(1)} {
		values = append(values, v, math.Copysign(v, -1))
	}
	for _, x := range values {
		for _, y := range values {
			pairs = append(pairs, pair{x, y})
		}
	}
	return pairs
}

func randomPair(r *rand.Rand) pair {
	draw := func() float64 {
		exponents := []int{1, 4, 10, 60, 1074}[r.IntN(5)]
		return math.Ldexp(2*r.Float64()-1, min(r.IntN(2*exponents)-exponents+1, 1023))
	}
	return pair{draw(), draw()}
}

//braid:kernel
func exactMath(i kernel.Index, in []pair, out [][24]uint64) {
	x, y := in[i].x, in[i].y
	fraction, exponent := math.Frexp(x)
	whole, part := math.Modf(x)
	for at, v := range [...]float64{
		math.Sqrt(x), math.Floor(x), math.Ceil(x), math.Trunc(x), math.Round(x), math.RoundToEven(x),
		math.Mod(x, y), math.Remainder(x, y), math.FMA(x, y, -x), math.Abs(x), math.Copysign(x, float64(i%3-1)), math.Dim(x, y),
		math.Max(x, y), math.Min(x, y), math.Nextafter(x, y), math.Logb(x), math.Ldexp(x, i%200-100), fraction, whole, part,
		float64(exponent), float64(math.Ilogb(x)), float64(count(math.IsInf(x, i%3-1)) + 2*count(math.IsNaN(x)) + 4*count(math.Signbit(y) && !math.IsNaN(y))),
		float64(math.Float32frombits(math.Float32bits(float32(x))^1<<31)) + math.Float64frombits(uint64(i)),
	} {
		out[i][at] = bitsOf(v)
	}
}

func TestExactFunctionsGiveGoBits(t *testing.T) {
	agree(t, append(specials(), draws(300, randomPair)...), exactMath, exactMathOp)
}

type transcendentalResults [27]float64

var transcendentalNames = [len(transcendentalResults{})]string{
	"Cbrt", "Exp", "Exp2", "Expm1", "Log", "Log2", "Log10", "Log1p", "Sin", "Cos", "Tan", "Asin", "Acos", "Atan",
	"Sinh", "Cosh", "Tanh", "Asinh", "Acosh", "Atanh", "Erf", "Erfc", "Pow", "Hypot", "Atan2", "Sincos sin", "Sincos cos",
}

//braid:kernel
func transcendentals(i kernel.Index, in []pair, out []transcendentalResults) {
	x, y := in[i].x, in[i].y
	sin, cos := math.Sincos(y)
	out[i] = transcendentalResults{
		math.Cbrt(x), math.Exp(x), math.Exp2(x), math.Expm1(x), math.Log(x), math.Log2(x), math.Log10(x), math.Log1p(x),
		math.Sin(x), math.Cos(x), math.Tan(x), math.Asin(x), math.Acos(x), math.Atan(x),
		math.Sinh(x), math.Cosh(x), math.Tanh(x), math.Asinh(x), math.Acosh(x), math.Atanh(x), math.Erf(x), math.Erfc(x),
		math.Pow(x, y), math.Hypot(x, y), math.Atan2(x, y), sin, cos,
	}
}

// accurate is transcendentals with the functions of package mathlib, whose own
// tests bound their distance from the true values.
func accurate(x, y float64) transcendentalResults {
	sin, cos := mathlib.Sincos(y)
	return transcendentalResults{
		mathlib.Cbrt(x), mathlib.Exp(x), mathlib.Exp2(x), mathlib.Expm1(x), mathlib.Log(x), mathlib.Log2(x), mathlib.Log10(x), mathlib.Log1p(x),
		mathlib.Sin(x), mathlib.Cos(x), mathlib.Tan(x), mathlib.Asin(x), mathlib.Acos(x), mathlib.Atan(x),
		mathlib.Sinh(x), mathlib.Cosh(x), mathlib.Tanh(x), mathlib.Asinh(x), mathlib.Acosh(x), mathlib.Atanh(x), mathlib.Erf(x), mathlib.Erfc(x),
		mathlib.Pow(x, y), mathlib.Hypot(x, y), mathlib.Atan2(x, y), sin, cos,
	}
}

// near reports whether got is within 4 ulp of want, and identical if that is zero or not finite.
func near(got, want float64) bool {
	if want == 0 || math.IsInf(want, 0) || math.IsNaN(want) {
		return bitsOf(got) == bitsOf(want)
	}
	return math.Abs(got-want) <= 4*(math.Nextafter(math.Abs(want), math.Inf(1))-math.Abs(want))
}

func TestTranscendentals(t *testing.T) {
	special := specials()
	in := append(specials(), draws(1000, randomPair)...)
	standard := make([]transcendentalResults, len(in))
	for i := range in {
		transcendentals(i, in, standard)
	}
	Each(t, func(t *testing.T, dev *braid.Device) {
		out := Zeros[transcendentalResults](t, dev, len(in))
		OK(t, Run(t, dev, transcendentalsOp(out.Range(), Array(t, dev, in), out)))
		for i, results := range Get(t, dev, out) {
			want := accurate(in[i].x, in[i].y)
			if runsGo(t) {
				want = standard[i]
			}
			for f, got := range results {
				if bitsOf(got) != bitsOf(want[f]) {
					t.Fatalf("%s of %v is %v, want %v", transcendentalNames[f], in[i], got, want[f])
				}
				if i < len(special) && !near(got, standard[i][f]) {
					t.Fatalf("%s of %v is %v, and in Go %v", transcendentalNames[f], in[i], got, standard[i][f])
				}
			}
		}
	})
}

//braid:kernel
func landmarks(one float64, out *[8]float64) {
	*out = [8]float64{
		math.Sin(1e22 * one), math.Exp(one), math.Log(10 * one), 4 * math.Atan(one),
		math.Pow(2*one, 0.5), math.Erf(one), math.Asinh(one / 2), math.Pow10(int(23 * one)),
	}
}

func TestTranscendentalsOfKnownValue(t *testing.T) {
	want := [8]float64{-0.8522008497671888017727, math.E, math.Ln10, math.Pi, math.Sqrt2, 0.8427007929497148693412, 0.4812118250596034474978, 1e23}
	Each(t, func(t *testing.T, dev *braid.Device) {
		out := Zeros[[8]float64](t, dev)
		OK(t, Run(t, dev, landmarksOp(1, out)))
		for i, got := range Get(t, dev, out)[0] {
			if !near(got, want[i]) {
				t.Errorf("result %d is %v, want %v", i, got, want[i])
			}
		}
	})
}

//braid:kernel fma
func fused(x float64, y float32, out *[4]float64) {
	out[0], out[1], out[2], out[3] = x*x-1, float64(1-y*y), float64(x*x)-1, float64(1-float32(y*y))
}

//braid:kernel
func unfused(x float64, y float32, out *[4]float64) { out[0], out[1] = x*x-1, float64(1-y*y) }

func TestMultiplyAddFusesOnlyWhenAsked(t *testing.T) {
	const x, y = 1 + 0x1p-30, 1 + 0x1p-13
	Each(t, func(t *testing.T, dev *braid.Device) {
		with, without := [4]float64{0x1p-29 + 0x1p-60, -0x1p-12 - 0x1p-26, 0x1p-29, -0x1p-12}, [4]float64{0x1p-29, -0x1p-12}
		a, b := Zeros[[4]float64](t, dev), Zeros[[4]float64](t, dev)
		OK(t, Run(t, dev, fusedOp(x, y, a), unfusedOp(x, y, b)))
		if runsGo(t) { // where fusing is up to the Go compiler, unless a conversion forbids it
			Equal(t, Get(t, dev, a)[0][2:], with[2:])
			SkipIfGoFuses(t)
			copy(with[:2], without[:2])
		}
		Holds(t, dev, a, with)
		Holds(t, dev, b, without)
	})
}
