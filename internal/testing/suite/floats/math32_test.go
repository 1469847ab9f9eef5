package floats

import (
	"flag"
	"math"
	"testing"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/kernel"
	"github.com/braid-gpu/braid/kernel/math32"
)

var samples = flag.Int("samples", 5000, "random arguments of each kind in the test of accuracy")

func TestAccuracy(t *testing.T) {
	for f := range numFunctions {
		var w worst
		for _, p := range f.samples(*samples) {
			w = w.Combine(worst{ulps(f.at(p), f.trueValue(p)), p})
		}
		w.check(t, f)
	}
}

// Where an argument is zero or not finite, package math documents the result.
func TestSpecialCases(t *testing.T) {
	isSpecial := func(x float32) bool { return x == 0 || math32.IsInf(x, 0) || math32.IsNaN(x) }
	for f := range numFunctions {
		name, _ := f.describe()
		hasTwoArguments := name == "Pow" || name == "Atan2" || name == "Hypot"
		for _, p := range f.samples(0) {
			isDocumented := isSpecial(p.x) || hasTwoArguments && isSpecial(p.y)
			if isDocumented && ulps(f.at(p), f.trueValue(p)) != 0 {
				t.Errorf("%s of %v is %v, want %v", name, p, f.at(p), f.trueValue(p))
			}
		}
	}
}

// check reports the worst error of a function, and fails if that is above its bound.
func (w worst) check(t *testing.T, f function) {
	t.Helper()
	name, bound := f.describe()
	t.Logf("%-16s worst error %.3f ulp at %v", name, w.ulps, w.at)
	if w.ulps > bound {
		t.Errorf("%s is off by %v ulp at %v, and its bound is %v", name, w.ulps, w.at, bound)
	}
}

//braid:kernel
func evaluate(i kernel.Index, f function, in []pair, out []uint32) {
	out[i] = math.Float32bits(f.at(in[i]))
}

//braid:kernel fma
func evaluateFused(i kernel.Index, f function, in []pair, out []uint32) {
	out[i] = math.Float32bits(f.at(in[i]))
}

func TestSameBitsOnEveryDevice(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		n := 100
		if IsGPU(dev) {
			n = 20_000
		}
		for f := range numFunctions {
			pairs := f.samples(n)
			in, plain, fused := Array(t, dev, pairs), Zeros[uint32](t, dev, len(pairs)), Zeros[uint32](t, dev, len(pairs))
			OK(t, Run(t, dev, evaluateOp(in.Range(), f, in, plain)))
			OK(t, Run(t, dev, evaluateFusedOp(in.Range(), f, in, fused)))
			for _, out := range []*braid.Array[uint32]{plain, fused} {
				for i, got := range Get(t, dev, out) {
					if want := math.Float32bits(f.at(pairs[i])); got != want {
						name, _ := f.describe()
						t.Errorf("%s of %v has the bits %#x, want %#x", name, pairs[i], got, want)
						break
					}
				}
			}
		}
	})
}

// Processors differ in the NaNs that their arithmetic gives, so none of those may come out.
func TestThereIsOneNaN(t *testing.T) {
	for f := range numFunctions {
		name, _ := f.describe()
		if name == "Abs" || name == "Copysign" || name == "throughBFloat16" {
			continue
		}
		for _, p := range f.samples(100) {
			if got := f.at(p); math32.IsNaN(got) && math.Float32bits(got) != 0x7fffffff {
				t.Errorf("%s of %v has the bits %#x", name, p, math.Float32bits(got))
			}
		}
	}
}

//braid:kernel
func multiplyAdd(i kernel.Index, in [][3]float32, out []float32) {
	out[i] = math32.FMA(in[i][0], in[i][1], in[i][2])
}

func TestFMARoundsOnce(t *testing.T) {
	// Each sum is so close to halfway between two float32s that a float64 cannot tell on which side it is.
	const x, below, above = 1 + 0x1p-12, 1 + 0x1p-11, 1 + 0x1p-11 + 0x1p-23
	const a, b = 1 + 0x1p-23, 1 - 0x1p-23
	in := [][3]float32{
		{x, x, 0x1p-80}, {x, x, -0x1p-80}, {x, x, 0}, {-x, x, -0x1p-80},
		{a, b * 0x1p-24, a}, {a * 0x1p-75, b * 0x1p-75, 0x1p-127 + 0x1p-149}, {a, b * 0x1p103, math.MaxFloat32},
	}
	Each(t, func(t *testing.T, dev *braid.Device) {
		out := Zeros[float32](t, dev, len(in))
		OK(t, Run(t, dev, multiplyAddOp(out.Range(), Array(t, dev, in), out)))
		Holds(t, dev, out, above, below, below, -above, a, 0x1p-127+0x1p-149, math.MaxFloat32)
	})
}
