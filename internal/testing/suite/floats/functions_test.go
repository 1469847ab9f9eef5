package floats

// This file numbers the float32 functions, so that a few kernels serve for them all.

import (
	"math"
	"path"
	"reflect"
	"runtime"

	"github.com/braid-gpu/braid/kernel/half"
	"github.com/braid-gpu/braid/kernel/math32"
)

// A function is the number of one. Those of one argument come first.
type function int

const (
	firstBinary  function = 31
	numFunctions function = 45
)

// unary returns a function of one argument, its float64 form, and the bound of its error in ulp.
func (f function) unary() (got func(float32) float32, want func(float64) float64, bound float64) {
	switch f {
	case 0:
		return math32.Exp, math.Exp, 2
	case 1:
		return math32.Exp2, math.Exp2, 2
	case 2:
		return math32.Expm1, math.Expm1, 2
	case 3:
		return math32.Log, math.Log, 2
	case 4:
		return math32.Log2, math.Log2, 2
	case 5:
		return math32.Log10, math.Log10, 2
	case 6:
		return math32.Log1p, math.Log1p, 2
	case 7:
		return math32.Sin, math.Sin, 2
	case 8:
		return math32.Cos, math.Cos, 2
	case 9:
		return math32.Tan, math.Tan, 2
	case 10:
		return math32.Asin, math.Asin, 2
	case 11:
		return math32.Acos, math.Acos, 2
	case 12:
		return math32.Atan, math.Atan, 2
	case 13:
		return math32.Sinh, math.Sinh, 2
	case 14:
		return math32.Cosh, math.Cosh, 2
	case 15:
		return math32.Tanh, math.Tanh, 2
	case 16:
		return math32.Asinh, math.Asinh, 2
	case 17:
		return math32.Acosh, math.Acosh, 2
	case 18:
		return math32.Atanh, math.Atanh, 2
	case 19:
		return math32.Erf, math.Erf, 2
	case 20:
		return math32.Erfc, math.Erfc, 2
	case 21:
		return math32.Cbrt, math.Cbrt, 2
	case 22:
		return math32.Sqrt, math.Sqrt, 0
	case 23:
		return math32.Abs, math.Abs, 0
	case 24:
		return math32.Floor, math.Floor, 0
	case 25:
		return math32.Ceil, math.Ceil, 0
	case 26:
		return math32.Trunc, math.Trunc, 0
	case 27:
		return math32.Round, math.Round, 0
	case 28:
		return math32.RoundToEven, math.RoundToEven, 0
	case 29:
		return throughFloat16, nearestFloat16, 0
	default:
		return throughBFloat16, nearestBFloat16, 0
	}
}

// binary is unary for a function of two arguments.
func (f function) binary() (got func(x, y float32) float32, want func(x, y float64) float64, bound float64) {
	switch f - firstBinary {
	case 0:
		return math32.Pow, pow64, 2
	case 1:
		return math32.Atan2, math.Atan2, 2
	case 2:
		return math32.Hypot, math.Hypot, 2
	case 3:
		return math32.Mod, math.Mod, 0
	case 4:
		return math32.Remainder, math.Remainder, 0
	case 5:
		return math32.Copysign, math.Copysign, 0
	case 6:
		return math32.Max, math.Max, 0
	case 7:
		return math32.Min, math.Min, 0
	case 8:
		return math32.Dim, math.Dim, 0
	case 9:
		return sincos32, sincos64, 2
	case 10:
		return modf32, modf64, 0
	case 11:
		return rescale32, rescale64, 0
	case 12:
		return productError32, productError64, 0
	default:
		return classify32, classify64, 0
	}
}

// describe returns the function's name, and the bound of its error in ulp.
func (f function) describe() (name string, bound float64) {
	nameOf := func(fn reflect.Value) string { return path.Ext(runtime.FuncForPC(fn.Pointer()).Name())[1:] }
	if f < firstBinary {
		got, _, bound := f.unary()
		return nameOf(reflect.ValueOf(got)), bound
	}
	got, _, bound := f.binary()
	return nameOf(reflect.ValueOf(got)), bound
}

// A pair is the arguments of a function, which may ignore the second.
type pair struct{ x, y float32 }

func (f function) at(p pair) float32 {
	if f < firstBinary {
		got, _, _ := f.unary()
		return got(p.x)
	}
	got, _, _ := f.binary()
	return got(p.x, p.y)
}

func (f function) trueValue(p pair) float64 {
	if f < firstBinary {
		_, want, _ := f.unary()
		return want(float64(p.x))
	}
	_, want, _ := f.binary()
	return want(float64(p.x), float64(p.y))
}

// pow64 is math.Pow without its repeated squaring, whose error grows with y.
func pow64(x, y float64) float64 {
	p := math.Pow(x, y)
	isInRange := 0x1p-200 < math.Abs(p) && math.Abs(p) < 0x1p200
	squaresOften := math.Abs(x) != 1 && math.Abs(y) > 1000
	if isInRange && squaresOften {
		return math.Copysign(math.Exp(y*math.Log(math.Abs(x))), p)
	}
	return p
}

// The rest give other signatures one of those two.

func throughFloat16(x float32) float32  { return half.NewFloat16(x).Float32() }
func throughBFloat16(x float32) float32 { return half.NewBFloat16(x).Float32() }

func nearestFloat16(x float64) float64  { return nearest(x, 10, 15) }
func nearestBFloat16(x float64) float64 { return nearest(x, 7, 127) }

// nearest rounds x to a format with so many bits of fraction and such a greatest exponent.
func nearest(x float64, fractionBits, maxExponent int) float64 {
	place := min(max(math.Ilogb(x), 1-maxExponent), maxExponent) - fractionBits
	rounded := math.Ldexp(math.RoundToEven(math.Ldexp(x, -place)), place)
	if math.Abs(rounded) >= math.Ldexp(2, maxExponent) {
		return math.Copysign(math.Inf(1), x)
	}
	return rounded
}

// pick returns one of two results, by the sign of y.
func pick[T float32 | float64](y, ifPositive, otherwise T) T {
	if y > 0 {
		return ifPositive
	}
	return otherwise
}

func sincos32(x, y float32) float32 {
	sin, cos := math32.Sincos(x)
	return pick(y, sin, cos)
}

func sincos64(x, y float64) float64 { return pick(y, math.Sin(x), math.Cos(x)) }

func modf32(x, y float32) float32 {
	whole, part := math32.Modf(x)
	return pick(y, whole, part)
}

func modf64(x, y float64) float64 {
	whole, part := math.Modf(x)
	return pick(y, whole, part)
}

// rescale32 gives the fraction of x the exponent of y, times four.
func rescale32(x, y float32) float32 {
	fraction, _ := math32.Frexp(x)
	_, exponent := math32.Frexp(y)
	return math32.Ldexp(fraction, 4*exponent)
}

func rescale64(x, y float64) float64 {
	fraction, _ := math.Frexp(x)
	_, exponent := math.Frexp(y)
	return math.Ldexp(fraction, 4*exponent)
}

func productError32(x, y float32) float32 { return math32.FMA(x, y, -(x * y)) }
func productError64(x, y float64) float64 { return math.FMA(x, y, -float64(float32(x*y))) }

// packed returns a number with a bit for each fact.
func packed(facts ...bool) (bits int) {
	for _, fact := range facts {
		bits *= 2
		if fact {
			bits++
		}
	}
	return bits
}

func classify32(x, _ float32) float32 {
	return float32(packed(math32.IsNaN(x), math32.IsInf(x, -1), math32.IsInf(x, 0), math32.IsInf(x, 1),
		x == math32.Inf(-1), x == math32.Inf(0), !math32.IsNaN(x) && math32.Signbit(x)))
}

func classify64(x, _ float64) float64 {
	return float64(packed(math.IsNaN(x), math.IsInf(x, -1), math.IsInf(x, 0), math.IsInf(x, 1),
		x == math.Inf(-1), x == math.Inf(0), !math.IsNaN(x) && math.Signbit(x)))
}
