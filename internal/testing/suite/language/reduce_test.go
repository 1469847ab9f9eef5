package language

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/kernel"
)

// A peak is a greatest value and the first index that has it.
type peak struct {
	value float32
	at    int
}

func (peak) Identity() peak { return peak{float32(math.Inf(-1)), math.MaxInt} }

func (p peak) Combine(q peak) peak {
	if q.value > p.value || q.value == p.value && q.at < p.at {
		return q
	}
	return p
}

type product uint16

func (product) Identity() product           { return 1 }
func (p product) Combine(q product) product { return p * q }

type census struct {
	residues [3]int32
	negative bool
}

func (census) Identity() census { return census{} }

func (c census) Combine(d census) census {
	for i, n := range d.residues {
		c.residues[i] += n
	}
	c.negative = c.negative || d.negative
	return c
}

//braid:kernel
func survey(i kernel.Index, x []float32,
	argmax *kernel.Reduce[peak], odd *kernel.Reduce[product], kinds *kernel.Reduce[census], sum *kernel.Sum[float64], least *kernel.Min[int8],
) {
	v := x[i]
	argmax.Add(peak{v, i})
	if int(v)&1 == 1 {
		odd.Add(product(int(v)))
	}
	c := census{negative: v < 0}
	c.residues[uint(int(v))%3] = 1
	kinds.Add(c)
	for range i % 3 {
		sum.Add(float64(v))
	}
	least.Add(int8(int(v) / 100))
}

func TestUserDefinedAndBuiltInReductionsInOneKernel(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		sizes := []int{0, 1, 33, 1000, 20_011}
		if IsGPU(dev) {
			sizes = append(sizes, 500_003, 4_000_003) // at the last, each block has several tiles
		}
		for _, n := range sizes {
			data := draws(n, func(r *rand.Rand) float32 { return float32(r.IntN(10_000) - 9000) })
			wantPeak, wantOdd, wantKinds, wantSum, wantLeast := peak{}.Identity(), product(1), census{}, 0.0, int8(math.MaxInt8)
			if n > 0 {
				wantPeak = peak{slices.Max(data), slices.Index(data, slices.Max(data))}
				wantKinds.negative, wantLeast = slices.Min(data) < 0, int8(int(slices.Min(data))/100)
			}
			for i, v := range data {
				if int(v)&1 == 1 {
					wantOdd *= product(int(v))
				}
				wantKinds.residues[uint(int(v))%3]++
				wantSum += float64(i%3) * float64(v)
			}
			argmax, odd, kinds := Array(t, dev, []peak{{1e9, 7}}), Zeros[product](t, dev), Zeros[census](t, dev)
			sum, least := Zeros[float64](t, dev), Zeros[int8](t, dev)
			op := surveyOp(braid.Span(0, n), Array(t, dev, data), argmax, odd, kinds, sum, least)
			OK(t, Run(t, dev, op, op))
			Holds(t, dev, argmax, wantPeak)
			Holds(t, dev, odd, wantOdd)
			Holds(t, dev, kinds, wantKinds)
			Holds(t, dev, sum, wantSum)
			Holds(t, dev, least, wantLeast)
		}
	})
}

//braid:kernel
func blockArgmax(t kernel.Thread, x kernel.Mat[float32], argmax *kernel.Reduce[peak], threads *kernel.Sum[uint32]) {
	threads.Add(1)
	if at := t.Global(); at.Y < x.Rows() && at.X < x.Cols() {
		argmax.Add(peak{x.At(at.Y, at.X), at.Y*x.Cols() + at.X})
	}
}

func TestReductionsOverAGrid(t *testing.T) {
	const rows, cols = 23, 41
	data := draws(rows*cols, func(r *rand.Rand) float32 { return float32(-r.IntN(300)) - 1 })
	Each(t, func(t *testing.T, dev *braid.Device) {
		x, argmax, threads := Array(t, dev, data, rows, cols), Zeros[peak](t, dev), Zeros[uint32](t, dev)
		OK(t, Run(t, dev, blockArgmaxOp(braid.Cover(cols, rows).Threads(7, 5), x, argmax, threads)))
		Holds(t, dev, argmax, peak{slices.Max(data), slices.Index(data, slices.Max(data))})
		Holds(t, dev, threads, 42*25)

		OK(t, Run(t, dev, blockArgmaxOp(braid.Blocks(0), x, argmax, threads)))
		Holds(t, dev, argmax, peak{}.Identity())
		Holds(t, dev, threads, 0)
	})
}

//braid:kernel
func extremes(i kernel.Index, x []float64, least *kernel.Min[float64], greatest *kernel.Max[float32]) {
	least.Add(x[i])
	greatest.Add(float32(x[i]))
}

func TestFloatExtremesFollowTheBuiltIns(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		minusZero := math.Copysign(0, -1)
		for _, c := range []struct{ most, one, least, greatest float64 }{
			{0, minusZero, minusZero, 0}, {minusZero, 0, minusZero, 0}, {1, math.NaN(), math.NaN(), math.NaN()}, {-2, math.Inf(-1), math.Inf(-1), -2},
		} {
			data := slices.Repeat([]float64{c.most}, 3000)
			data[1777] = c.one
			x, least, greatest := Array(t, dev, data), Zeros[float64](t, dev), Zeros[float32](t, dev)
			OK(t, Run(t, dev, extremesOp(x.Range(), x, least, greatest)))
			if lo, hi := Get(t, dev, least)[0], float64(Get(t, dev, greatest)[0]); bitsOf(lo) != bitsOf(c.least) || bitsOf(hi) != bitsOf(c.greatest) {
				t.Errorf("%v among many %v gives %v and %v, want %v and %v", c.one, c.most, lo, hi, c.least, c.greatest)
			}
		}
	})
}

//braid:kernel
func rowSums(i kernel.Index, in, out []octet) {
	var sum kernel.Sum[int32]
	var least kernel.Min[int32]
	var argmax kernel.Reduce[peak]
	for at, v := range in[i][:i%9] {
		sum.Add(v)
		least.Add(v)
		argmax.Add(peak{float32(v), at})
	}
	out[i] = octet{sum.Value(), least.Value(), int32(argmax.Value().at)}
}

func TestReductionsAsLocalVariables(t *testing.T) {
	agree(t, draws(18, randomOctet), rowSums, rowSumsOp)
}
