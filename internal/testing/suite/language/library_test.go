package language

import (
	"math"
	"math/bits"
	stdrand "math/rand/v2"
	"testing"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/kernel"
	"github.com/braid-gpu/braid/kernel/fast"
	"github.com/braid-gpu/braid/kernel/rand"
)

// This file tests the packages other than math that kernels call.

type bitResults struct {
	counts [20]int
	words  [26]uint64
}

//braid:kernel
func bitFunctions(i kernel.Index, in [][2]uint64, out []bitResults) {
	x, y := in[i][0], in[i][1]
	b, h, w, u, k := uint8(x), uint16(x), uint32(x), uint(x), int(int8(y))
	out[i].counts = [...]int{
		bits.Len(u), bits.Len8(b), bits.Len16(h), bits.Len32(w), bits.Len64(x),
		bits.LeadingZeros(u), bits.LeadingZeros8(b), bits.LeadingZeros16(h), bits.LeadingZeros32(w), bits.LeadingZeros64(x),
		bits.TrailingZeros(u), bits.TrailingZeros8(b), bits.TrailingZeros16(h), bits.TrailingZeros32(w), bits.TrailingZeros64(x),
		bits.OnesCount(u), bits.OnesCount8(b), bits.OnesCount16(h), bits.OnesCount32(w), bits.OnesCount64(x),
	}
	sum, carry := bits.Add64(x, y, y&1)
	difference, borrow := bits.Sub64(x, y, x&1)
	high, low := bits.Mul64(x, y)
	sum32, carry32 := bits.Add32(w, uint32(y), 1)
	difference32, borrow32 := bits.Sub32(w, uint32(y), 1)
	high32, low32 := bits.Mul32(w, uint32(y))
	out[i].words = [...]uint64{
		uint64(bits.Reverse(u)), uint64(bits.Reverse8(b)), uint64(bits.Reverse16(h)), uint64(bits.Reverse32(w)), bits.Reverse64(x),
		uint64(bits.ReverseBytes(u)), uint64(bits.ReverseBytes16(h)), uint64(bits.ReverseBytes32(w)), bits.ReverseBytes64(x),
		uint64(bits.RotateLeft(u, k)), uint64(bits.RotateLeft8(b, k)), uint64(bits.RotateLeft16(h, k)), uint64(bits.RotateLeft32(w, k)), bits.RotateLeft64(x, k),
		sum, carry, difference, borrow, high, low,
		uint64(sum32), uint64(carry32), uint64(difference32), uint64(borrow32), uint64(high32), uint64(low32),
	}
}

func TestPackageBits(t *testing.T) {
	in := draws(200, func(r *stdrand.Rand) [2]uint64 { return [2]uint64{r.Uint64() >> r.IntN(64) << r.IntN(40), r.Uint64()} })
	agree(t, append(in, [2]uint64{}, [2]uint64{math.MaxUint64, math.MaxUint64}, [2]uint64{1 << 63, 64}), bitFunctions, bitFunctionsOp)
}

//braid:kernel
func fastForms(i kernel.Index, in []float32, out [][11]float32) {
	x := in[i]
	out[i] = [...]float32{
		fast.Sqrt(x), fast.Rsqrt(x), fast.Rcp(x), fast.Div(3, x), fast.Exp2(x), fast.Exp(-x),
		fast.Log2(x), fast.Log(x), fast.Sin(x), fast.Cos(-x), fast.Pow(x, 1.5),
	}
}

func TestFastFormsKeepTheirBounds(t *testing.T) {
	in := draws(500, func(r *stdrand.Rand) float32 { return 0.01 + 3.13*r.Float32() })
	Each(t, func(t *testing.T, dev *braid.Device) {
		out := Zeros[[11]float32](t, dev, len(in))
		OK(t, Run(t, dev, fastFormsOp(out.Range(), Array(t, dev, in), out)))
		for i, got := range Get(t, dev, out) {
			x := float64(in[i])
			for f, c := range []struct{ want, ulps, absolute float64 }{
				{math.Sqrt(x), 2, 0}, {1 / math.Sqrt(x), 2, 0}, {1 / x, 2, 0}, {3 / x, 3, 0}, {math.Exp2(x), 3, 0}, {math.Exp(-x), 3 + 2*x, 0},
				{math.Log2(x), 3, 0x1p-21}, {math.Log(x), 4, 0x1p-21}, {math.Sin(x), 0, 0x1p-20}, {math.Cos(x), 0, 0x1p-20}, {math.Pow(x, 1.5), 64, 0},
			} {
				ulp := math.Ldexp(1, math.Ilogb(c.want)-23)
				if !(math.Abs(float64(got[f])-c.want) <= max(c.ulps*ulp, c.absolute)) {
					t.Fatalf("function %d of %v is %v, want %v", f, x, got[f], c.want)
				}
			}
		}
	})
}

type variates struct {
	word    uint32
	double  uint64
	single  float32
	uniform float64
	bounded [3]int
	normal  float64
}

//braid:kernel
func drawVariates(i kernel.Index, seeds []uint64, out []variates) {
	r := rand.New(seeds[i], uint64(i))
	for range i % 5 {
		r.Uint32()
	}
	out[i] = variates{r.Uint32(), r.Uint64(), r.Float32(), r.Float64(), [3]int{r.IntN(1), r.IntN(i + 6), r.IntN(1<<62 + 1<<61)}, r.NormFloat64()}
}

func TestRandomNumbersEqualTheHosts(t *testing.T) {
	agree(t, draws(300, (*stdrand.Rand).Uint64), drawVariates, drawVariatesOp)
}
