package floats

// This file tests the special functions of package math, and those of package fast.

import (
	"math"
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/internal/compile/mathlib"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/kernel"
	"github.com/braid-gpu/braid/kernel/fast"
	"github.com/braid-gpu/braid/kernel/math32"
)

type specialResults [12]float64

//braid:kernel
func specialFunctions(i kernel.Index, in []float64, out []specialResults) {
	x, n := in[i], i%25-5
	lgamma, sign := math.Lgamma(x)
	out[i] = specialResults{
		math.Gamma(x), lgamma, float64(sign), math.Erfinv(x), math.Erfcinv(x), math.J0(x), math.J1(x), math.Y0(x), math.Y1(x),
		math.Jn(n, x), math.Yn(n, x), float64(math.Nextafter32(float32(x), 1)),
	}
}

// librarySpecialFunctions is specialFunctions with package mathlib, whose own tests bound its errors.
func librarySpecialFunctions(i kernel.Index, in []float64, out []specialResults) {
	x, n := in[i], i%25-5
	lgamma, sign := mathlib.Lgamma(x)
	out[i] = specialResults{
		mathlib.Gamma(x), lgamma, float64(sign), mathlib.Erfinv(x), mathlib.Erfcinv(x), mathlib.J0(x), mathlib.J1(x), mathlib.Y0(x), mathlib.Y1(x),
		mathlib.Jn(n, x), mathlib.Yn(n, x), float64(mathlib.Nextafter32(float32(x), 1)),
	}
}

func TestSpecialFunctions(t *testing.T) {
	in := Sequence(200, func(i int) float64 { return math.Pow(float64(i-100)/17, 3) })
	for _, x := range bothSigns(special) {
		in = append(in, float64(x))
	}
	Each(t, func(t *testing.T, dev *braid.Device) {
		oracle := specialFunctions
		if RunsIR(dev) {
			oracle = librarySpecialFunctions
		}
		out, want := Zeros[specialResults](t, dev, len(in)), make([]specialResults, len(in))
		OK(t, Run(t, dev, specialFunctionsOp(out.Range(), Array(t, dev, in), out)))
		for i, results := range Get(t, dev, out) {
			oracle(i, in, want)
			for f, got := range results {
				bothNaN := math.IsNaN(got) && math.IsNaN(want[i][f])
				if !bothNaN && math.Float64bits(got) != math.Float64bits(want[i][f]) {
					t.Fatalf("function %d of %v is %v, want %v", f, in[i], got, want[i][f])
				}
			}
		}
	})
}

//braid:kernel
func activations(i kernel.Index, in []float32, out [][2]float32) {
	out[i] = [2]float32{fast.Tanh(in[i]), fast.Erf(in[i])}
}

func TestFastTanhAndErfKeepTheirBounds(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		n := 1000
		if IsGPU(dev) {
			n = 1 << 20
		}
		in := Sequence(n, func(i int) float32 { return math32.Exp2(12*float32(i)/float32(n) - 8) })
		in = bothSigns(append(in, 0, 1e-30, 0.25, 1e10, math.MaxFloat32, math32.Inf(1), math32.NaN()))
		out := Zeros[[2]float32](t, dev, len(in))
		OK(t, Run(t, dev, activationsOp(out.Range(), Array(t, dev, in), out)))
		for i, results := range Get(t, dev, out) {
			x := float64(in[i])
			for f, c := range []struct{ want, absolute, relative float64 }{{math.Tanh(x), 0x1p-21, 0x1p-19}, {math.Erf(x), 0x1p-20, 0x1p-18}} {
				got := float64(results[f])
				isClose := math.Abs(got-c.want) <= min(c.absolute, c.relative*math.Abs(c.want)) && math.Abs(got) <= 1
				if !isClose && !(math.IsNaN(got) && math.IsNaN(x)) {
					t.Fatalf("function %d of %v is %v, want %v", f, x, got, c.want)
				}
			}
		}
	})
}
