package mathlib

import (
	"flag"
	"fmt"
	"hash/fnv"
	"math"
	"math/rand/v2"
	"testing"
)

var samples = flag.Int("samples", 400, "arguments drawn from each range in the accuracy tests")

// A sampler draws arguments from one range.
type sampler func(*rand.Rand) float64

func seeded() *rand.Rand { return rand.New(rand.NewPCG(1, 2)) }

func uniform(lo, hi float64) sampler {
	return func(r *rand.Rand) float64 { return math.FMA(float64(r.Uint64()>>1)*0x1p-63, hi-lo, lo) }
}

// binades draws positive numbers with an exponent in [lo, hi].
func binades(lo, hi int) sampler {
	return func(r *rand.Rand) float64 {
		return math.Ldexp(float64(1<<52|r.Uint64()>>12), lo+r.IntN(hi-lo+1)-52)
	}
}

func signed(s sampler) sampler {
	return func(r *rand.Rand) float64 { return math.Copysign(s(r), float64(r.Int64()-1<<62)) }
}

// beside draws numbers that approach c from the side of sign.
func beside(c, sign float64) sampler {
	return func(r *rand.Rand) float64 { return math.FMA(sign, binades(-52, -2)(r), c) }
}

// quarterTurns draws the float64 nearest a multiple of π/2.
func quarterTurns(r *rand.Rand) float64 {
	return rounded(mul(exact(math.Floor(binades(0, 55)(r))), shifted(refPi, -1)))
}

var (
	positive  = binades(-1074, 1023)
	anyFinite = signed(positive)
	moderate  = signed(binades(-30, 6))
	belowOne  = signed(binades(-1074, -1))

	expRanges  = []sampler{anyFinite, moderate, uniform(-2, 2), uniform(-750, 712), uniform(-746, -707), uniform(709, 711)}
	logRanges  = []sampler{positive, uniform(0.5, 2), uniform(0, 16), beside(1, 1), beside(1, -1)}
	trigRanges = []sampler{anyFinite, moderate, uniform(-7, 7), signed(binades(20, 70)), quarterTurns}
	unitRanges = []sampler{belowOne, uniform(-1, 1), signed(binades(-30, -1)), signed(beside(1, -1)), uniform(0.4, 0.6)}
	lineRanges = []sampler{anyFinite, moderate, uniform(-1, 1), uniform(-6, 6), signed(binades(20, 70))}
)

var unaryCases = []struct {
	name     string
	got, std func(float64) float64
	ref      func(num) num
	bound    float64 // in ulp
	ranges   []sampler
}{
	{"Cbrt", Cbrt, math.Cbrt, func(x num) num { return withSign(refPow(abs(x), quo(one, exact(3))), x) }, 0.51, lineRanges},
	{"Exp", Exp, math.Exp, refExp, 1.1, expRanges},
	{"Exp2", Exp2, math.Exp2, func(x num) num { return refExp(mul(x, refLn2)) }, 1.1, append([]sampler{uniform(-1080, -1020), uniform(1020, 1025)}, expRanges...)},
	{"Expm1", Expm1, math.Expm1, refExpm1, 1.6, expRanges},
	{"Log", Log, math.Log, refLog, 1.5, logRanges},
	{"Log2", Log2, math.Log2, func(x num) num { return quo(refLog(x), refLn2) }, 1.5, logRanges},
	{"Log10", Log10, math.Log10, func(x num) num { return quo(refLog(x), refLn10) }, 1.5, logRanges},
	{"Log1p", Log1p, math.Log1p, refLog1p, 2, []sampler{positive, belowOne, uniform(-1, 2), beside(-1, 1), binades(-60, 60)}},
	{"Sin", Sin, math.Sin, refSin, 1.1, trigRanges},
	{"Cos", Cos, math.Cos, refCos, 1.1, trigRanges},
	{"Tan", Tan, math.Tan, func(x num) num { return quo(refSin(x), refCos(x)) }, 2, trigRanges},
	{"Asin", Asin, math.Asin, func(x num) num { return refAtan2(x, otherLeg(x)) }, 2.1, unitRanges},
	{"Acos", Acos, math.Acos, func(x num) num { return refAtan2(otherLeg(x), x) }, 1.5, unitRanges},
	{"Atan", Atan, math.Atan, func(x num) num { return refAtan2(x, one) }, 2, lineRanges},
	{"Sinh", Sinh, math.Sinh, refSinh, 2, expRanges},
	{"Cosh", Cosh, math.Cosh, refCosh, 2, expRanges},
	{"Tanh", Tanh, math.Tanh, func(x num) num { return quo(refSinh(x), refCosh(x)) }, 2, lineRanges},
	{"Asinh", Asinh, math.Asinh, refAsinh, 2.5, lineRanges},
	{"Acosh", Acosh, math.Acosh, func(x num) num { return refLog(add(x, otherLeg(x))) }, 2.5, []sampler{binades(0, 1023), binades(0, 70), uniform(1, 2), beside(1, 1)}},
	{"Atanh", Atanh, math.Atanh, func(x num) num { return shifted(sub(refLog1p(x), refLog1p(neg(x))), -1) }, 2.5, unitRanges},
	{"Erf", Erf, math.Erf, refErf, 1.5, lineRanges},
	{"Erfc", Erfc, math.Erfc, refErfc, 3, append([]sampler{uniform(0.4, 2), uniform(2, 28), uniform(26, 27.5)}, lineRanges...)},
}

// worst tracks the largest error of one function.
type worst struct {
	err  float64
	args []float64
}

func (w *worst) see(got float64, want num, args ...float64) {
	if e := ulps(got, want); e > w.err {
		w.err, w.args = e, args
	}
}

func (w *worst) check(t *testing.T, bound float64) {
	t.Helper()
	t.Logf("worst error %.3f ulp at %v", w.err, w.args)
	if w.err > bound {
		t.Errorf("the bound is %v ulp", bound)
	}
}

func TestUnaryAccuracy(t *testing.T) {
	for _, c := range unaryCases {
		t.Run(c.name, func(t *testing.T) {
			var w worst
			r := seeded()
			for _, draw := range c.ranges {
				for range *samples {
					x := draw(r)
					w.see(c.got(x), c.ref(exact(x)), x)
				}
			}
			w.check(t, c.bound)
		})
	}
}

func TestHardReductions(t *testing.T) {
	// The denominators of the continued fraction of 2**e × 2/π are the
	// significands that bring exponent e closest to a multiple of π/2.
	var w worst
	for e := -52; e <= 971; e++ {
		f := quo(shifted(one, e+1), widePi)
		prev, m := 0.0, 1.0
		for first := true; ; first = false {
			n, _ := f.Int(nil)
			whole := exact(0).SetPrec(piPrec).SetInt(n)
			if !first {
				next := math.FMA(rounded(whole), m, prev)
				if next >= 1<<53 {
					break
				}
				prev, m = m, next
			}
			f = quo(one, sub(f, whole))
		}
		x := math.Ldexp(m, e)
		sin, cos := refSin(exact(x)), refCos(exact(x))
		w.see(Sin(x), sin, x)
		w.see(Cos(x), cos, x)
		w.see(Tan(x), quo(sin, cos), x)
	}
	w.check(t, 1.5)
}

func TestPowAccuracy(t *testing.T) {
	var w worst
	r := seeded()
	for _, base := range append([]sampler{uniform(1.35, 1.45), uniform(0.68, 0.73)}, logRanges...) {
		for _, logResult := range []sampler{moderate, uniform(-750, 712), signed(uniform(690, 712))} {
			for range *samples {
				x := base(r)
				y := logResult(r) / Log(x)
				w.see(Pow(x, y), refPow(exact(x), exact(y)), x, y)
			}
		}
	}
	w.check(t, 1.5)
}

func TestPlaneAccuracy(t *testing.T) {
	for _, c := range []struct {
		name  string
		got   func(x, y float64) float64
		ref   func(x, y num) num
		bound float64
	}{{"Hypot", Hypot, refHypot, 1.3}, {"Atan2", Atan2, refAtan2, 2}} {
		t.Run(c.name, func(t *testing.T) {
			var w worst
			r := seeded()
			for _, draw := range []sampler{anyFinite, moderate, uniform(-2, 2), signed(binades(1020, 1023)), signed(binades(-1074, -1015))} {
				for range *samples {
					x, y := draw(r), draw(r)
					w.see(c.got(x, y), c.ref(exact(x), exact(y)), x, y)
				}
			}
			w.check(t, c.bound)
		})
	}
}

// TestSameBitsEverywhere fails if a compiler that fuses multiplications, as on
// arm64 or with GOAMD64=v3, changes a result. Changing an algorithm changes the
// digest too.
func TestSameBitsEverywhere(t *testing.T) {
	digest, r := fnv.New64a(), seeded()
	var buf []byte
	for _, c := range unaryCases {
		for _, draw := range c.ranges {
			for range 500 {
				x, y := draw(r), moderate(r)
				buf = fmt.Appendf(buf[:0], "%b %b %b %b", c.got(x), Pow(x, y), Atan2(x, y), Hypot(x, y))
				digest.Write(buf)
			}
		}
	}
	if got, want := digest.Sum64(), uint64(0x54f30274263da39b); got != want {
		t.Errorf("digest = %#x, want %#x", got, want)
	}
}
