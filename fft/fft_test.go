package fft_test

// This file checks results, for many lengths and shapes.

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/fft"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
)

func TestEveryShortLength(t *testing.T) {
	Real(t, func(t *testing.T, dev *braid.Device) {
		r := seeded()
		for n := 1; n <= effort(dev, 0, 70, 130); n++ {
			for _, check := range checkers {
				check(t, dev, r, whole(3, n).only(1))
			}
		}
	})
}

// These reach every kernel and radix, and each way in which a tile meets memory.
func TestEveryPath(t *testing.T) {
	complexProblems := []problem{
		// The interpreter looks for races in the first launch of each program, so these have several stages along both axes.
		whole(32, 32),
		whole(12, 126),
		whole(2, 4),
		whole(512),                 // 16×8×4
		whole(3, 128).only(1),      // 16×8
		whole(32, 5).only(0),       // lines side by side
		whole(9, 10, 2).only(0, 1), // single stages
		whole(210),                 // 7×6×5
		whole(2, 24, 3).only(1),    // too few lines side by side for threads to take them so
		whole(3, 8),
		whole(11 * 13 * 2), // direct sums, and a tile after them
		whole(67, 2).only(0),
		whole(4200), // two passes
	}
	realProblems := []problem{whole(3, 8), whole(2, 6), whole(2, 5), whole(4, 3).only(1, 0)}
	Each(t, func(t *testing.T, dev *braid.Device) {
		r := seeded()
		for _, p := range complexProblems {
			for _, check := range complexCheckers[:effort(dev, 2, 4, 4)] {
				check(t, dev, r, p)
			}
		}
		for _, p := range realProblems {
			for _, check := range realCheckers {
				check(t, dev, r, p)
			}
		}
	})
}

// randomLength returns one up to a limit. It is mostly a product of small primes, which any length seldom is.
func randomLength(r *rand.Rand, limit int) int {
	n := int(math.Pow(float64(limit)+1, r.Float64()))
	families := [][]int{{2}, {2, 2, 3, 5}, {2, 3, 5, 7, 11}, nil}
	primes := families[r.IntN(len(families))]
	if primes == nil {
		const longestForGonum = 500 // it takes n² steps for a prime
		return 1 + (n-1)%longestForGonum
	}
	length := 1
	for {
		next := length * primes[r.IntN(len(primes))]
		if next > limit || length >= n {
			return length
		}
		length = next
	}
}

func randomProblem(r *rand.Rand, elements int) problem {
	shape := make([]int, 1+r.IntN(4))
	for _, dimension := range r.Perm(len(shape)) {
		shape[dimension] = randomLength(r, elements)
		elements /= shape[dimension]
	}
	return problem{shape, r.Perm(len(shape))[:1+r.IntN(len(shape))]}
}

func TestRandomShapesAndAxes(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		r := seeded()
		for i := range effort(dev, 8, 160, 320) {
			checkers[i%len(checkers)](t, dev, r, randomProblem(r, effort(dev, 200, 5000, 100_000)))
		}
	})
}

func TestLargeArrays(t *testing.T) {
	GPU(t, func(t *testing.T, dev *braid.Device) {
		r := seeded()
		for i, p := range []problem{
			whole(1 << 21), whole(1024, 1024), whole(1000, 1000), whole(128, 64, 128), whole(4096, 200), whole(3, 1<<18).only(1),
			whole(1<<18, 3).only(0), whole(1_000_000), whole(729, 625), whole(100_000, 8).only(1), whole(257, 263), whole(17 * 44100),
		} {
			complexCheckers[i%4](t, dev, r, p)
			realCheckers[(i+1)%4](t, dev, r, p)
		}
	})
}

// directSum returns element k of the transform by its definition, with an error of about one rounding.
func directSum(x []complex128, k int) complex128 {
	var sum, lost complex128
	for j, v := range x {
		// The angle is some quarter turns, which are exact, and a small rest.
		quarters := (4*(j*k%len(x)) + len(x)/2) / len(x)
		rest := 4*(j*k%len(x)) - quarters*len(x)
		sin, cos := math.Sincos(math.Pi / 2 * float64(rest) / float64(len(x)))
		term := v*complex(cos, -sin)*[]complex128{1, -1i, -1, 1i}[quarters%4] - lost
		next := sum + term
		lost = next - sum - term
		sum = next
	}
	return sum
}

func checkAccuracy[C complexNumber](t *testing.T, dev *braid.Device, in grid, at []int, want []complex128) {
	t.Helper()
	a := arrayOf[C](t, dev, in)
	defer a.Close()
	OK(t, Run(t, dev, fft.Forward(a, a)))
	spectrum := Get(t, dev, a)
	forward := relativeError(Sequence(len(at), func(i int) C { return spectrum[at[i]] }), want) / epsilon[C]()
	OK(t, Run(t, dev, fft.Inverse(a, a)))
	roundTrip := relativeError(Get(t, dev, a), in.data) / epsilon[C]()
	t.Logf("n=%d %T: %.1f roundings, and %.1f there and back", a.Len(), spectrum[0], forward, roundTrip)
	if limit := 2.5 * math.Sqrt(math.Log2(float64(a.Len()))); !(forward <= limit && roundTrip <= 1.5*limit) {
		t.Errorf("n=%d has errors above the limit of %.1f roundings", a.Len(), limit)
	}
}

func TestAccuracyAgainstTheDefinition(t *testing.T) {
	lengths := []int{256, 1000, 61 * 59, 4096, 1009, 3 * 7 * 7 * 71, 1 << 15, 65537, 1_000_000, 1_000_003, 1 << 20}
	Each(t, func(t *testing.T, dev *braid.Device) {
		r := seeded()
		for _, n := range lengths[:effort(dev, 2, 7, len(lengths))] {
			in := noise(r, []int{n})
			at := Sequence(32, func(int) int { return r.IntN(n) })
			want := Sequence(len(at), func(i int) complex128 { return directSum(in.data, at[i]) })
			checkAccuracy[complex64](t, dev, in, at, want)
			checkAccuracy[complex128](t, dev, in, at, want)
		}
	})
}

func TestIgnoredPartsMayBeAnything(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		nan := math.NaN()
		even, odd := Zeros[float64](t, dev, 2), Zeros[float64](t, dev, 3)
		OK(t, Run(t, dev,
			fft.InverseReal(even, Array(t, dev, []complex128{complex(4, nan), complex(2, nan)})),
			fft.InverseReal(odd, Array(t, dev, []complex128{complex(3, nan), 0})),
		))
		Holds(t, dev, even, 3, 1)
		Holds(t, dev, odd, 1, 1, 1)
	})
}

func TestEmptyAndSingleElements(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		for _, shape := range [][]int{{0}, {0, 4}, {4, 0}, {2, 0, 3}} {
			p := whole(shape...)
			empty, samples := Zeros[complex64](t, dev, shape...), Zeros[float32](t, dev, shape...)
			half := poisoned[complex64](t, dev, p.halfShape())
			OK(t, Run(t, dev, fft.Forward(empty, empty), fft.Inverse(empty, empty), fft.InverseReal(samples, half), fft.ForwardReal(half, samples)))
			Equal(t, Get(t, dev, half), make([]complex64, half.Len()))
		}
		one, scalar := Array(t, dev, []complex64{2 + 3i}), Zeros[complex64](t, dev)
		OK(t, Run(t, dev, fft.Forward(scalar, one.Sub(0)), fft.Inverse(scalar, scalar), fft.Inverse(one, one)))
		Holds(t, dev, scalar, 2+3i)
		Holds(t, dev, one, 2+3i)
		for _, check := range checkers {
			check(t, dev, seeded(), whole(1, 1))
			check(t, dev, seeded(), whole(2, 1).only(1))
		}
	})
}

func TestOptionsAndNamedTypes(t *testing.T) {
	type volts float32
	type phasor complex64
	Real(t, func(t *testing.T, dev *braid.Device) {
		src, dst := Array(t, dev, []phasor{1, 2, 3, 4}, 2, 2), Zeros[phasor](t, dev, 2, 2)
		for _, c := range []struct {
			opts []fft.Option
			want []phasor
		}{
			{nil, []phasor{10, -2, -4, 0}},
			{[]fft.Option{{}}, []phasor{10, -2, -4, 0}},
			{[]fft.Option{fft.Axes(-1), {}}, []phasor{3, -1, 7, -1}},
			{[]fft.Option{fft.Axes(1), fft.Axes(-2)}, []phasor{4, 6, -2, -2}},
			{[]fft.Option{fft.Axes()}, []phasor{1, 2, 3, 4}},
		} {
			OK(t, Run(t, dev, fft.Forward(dst, src, c.opts...)))
			Holds(t, dev, dst, c.want...)
		}
		samples := Array(t, dev, []volts{1, 2, 3, 4}, 2, 2)
		OK(t, Run(t, dev, fft.ForwardReal(dst, samples), braid.Fill(samples, 0), fft.InverseReal(samples, dst)))
		Holds(t, dev, dst, 10, -2, -4, 0)
		Holds(t, dev, samples, 1, 2, 3, 4)
	})
}
