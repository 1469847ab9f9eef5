package floats

// This file chooses arguments, and measures errors.

import (
	"math"

	"github.com/braid-gpu/braid/kernel/math32"
	"github.com/braid-gpu/braid/kernel/rand"
)

// argument returns one of the 2³² arguments that a sweep gives a function. For
// a function of one argument those are all the float32s, and otherwise random pairs.
func (f function) argument(n uint32) pair {
	x := math.Float32frombits(n)
	if f < firstBinary {
		return pair{x: x}
	}
	r := rand.New(1, uint64(n))
	kind, bits, unit := r.Uint32()%5, r.Uint32(), r.Float32()
	switch kind {
	case 0: // The magnitudes are alike.
		return pair{x, math.Float32frombits(n ^ bits&0x81ffffff)}
	case 1: // The second is a small integer.
		return pair{math32.FMA(unit, 8, -4), float32(int8(bits))}
	case 2: // The first is near 1, and the power is in range.
		x = math.Float32frombits(math.Float32bits(1) + uint32(int32(bits)>>(8+n%16)))
		fallthrough
	case 3: // The power is in range.
		return pair{math32.Abs(x), math32.FMA(unit, 282, -152) / math32.Log2(math32.Abs(x))}
	}
	return pair{x, math.Float32frombits(bits)}
}

// special lists the magnitudes for which functions have special cases, NaNs of both kinds among them.
var special = []float32{
	0, 0x1p-149, 0x1p-126, 0.5, 1, 2, 3, 0x1p23 + 1, 0x1p24, math.MaxFloat32,
	math32.Inf(1), math.Float32frombits(0x7fc00000), math.Float32frombits(0x7f812345),
}

// hard lists magnitudes near which some function changes its method, overflows or underflows.
var hard = []float32{
	0x1p-126, 0x1p-25, 0x1p-24, 0x1p-14, 0x1p-12, math.Ln2 / 2, 0.47, 0.5, 0.625, math.Sqrt2 / 2, math.Pi / 4, 1, 1 + 0x1p-11, 1 + 0x3p-8,
	math.Sqrt2, 1.5, math.Pi / 2, 2.5, math.Pi, 4, 10, 10.1, 20, 86, 126 * math.Ln2, 128 * math.Ln2, 89, 129 * math.Ln2, 90,
	150 * math.Ln2, 104, 125, 128, 150, 151, 4096, 65520, 1e5, 0x1p23, 0x1p25, 0x1p89, 0x1.ffp127,
	// These are very close to multiples of π/2.
	252.898208, 52516.4336, 16367173 * 0x1p72, 10741887 * 0x1p11,
}

// bothSigns returns each value and its negation.
func bothSigns(values []float32) (signed []float32) {
	for _, v := range values {
		signed = append(signed, v, math.Float32frombits(math.Float32bits(v)^1<<31))
	}
	return signed
}

// samples returns the special and hard arguments of a function, and twice n others.
func (f function) samples(n int) (pairs []pair) {
	seconds := []float32{0}
	if f >= firstBinary {
		seconds = bothSigns(special)
	}
	for _, x := range bothSigns(special) {
		for _, y := range seconds {
			pairs = append(pairs, pair{x, y})
		}
	}
	for _, x := range bothSigns(hard) {
		bits := math.Float32bits(x)
		pairs = append(pairs, pair{math.Float32frombits(bits - 1), -1}, pair{x, 1}, pair{math.Float32frombits(bits + 1), 1})
	}
	r := rand.New(2, uint64(f))
	for range n {
		moderate := math32.Ldexp(r.Float32()-0.5, r.IntN(12)-3)
		pairs = append(pairs, f.argument(r.Uint32()), f.argument(math.Float32bits(moderate)))
	}
	return pairs
}

// ulps returns the distance from got to want in units of want's last place as a float32, but 0 if got is want
// correctly rounded. Infinity counts as 2**128. A wrong sign or special case is infinitely far.
func ulps(got float32, want float64) float64 {
	const top = 0x1p128
	wide := float64(got)
	switch {
	case math.IsNaN(wide) && math.IsNaN(want):
		return 0
	case math.Float32bits(got) == math.Float32bits(float32(want)):
		return 0
	case math.IsNaN(wide) || math.IsNaN(want) || math.Signbit(wide) != math.Signbit(want):
		return math.Inf(1)
	case want == 0 || math.IsInf(want, 0):
		return math.Inf(1)
	}
	place := min(max(math.Ilogb(want), -126), 127) - 23
	return math.Ldexp(math.Abs(min(math.Abs(wide), top)-math.Abs(want)), -place)
}

// A worst is the largest error so far, in ulp, and where it is.
type worst struct {
	ulps float64
	at   pair
}

func (worst) Identity() worst { return worst{} }

func (w worst) Combine(other worst) worst {
	if other.ulps > w.ulps {
		return other
	}
	return w
}
