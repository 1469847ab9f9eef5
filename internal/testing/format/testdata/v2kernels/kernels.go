package v2kernels

import (
	"errors"
	"math"
	"math/bits"
	"slices"
	"sync/atomic"

	"github.com/braid-gpu/braid/internal/testing/format/testdata/v2kernels/solver"
	"github.com/braid-gpu/braid/internal/testing/format/testdata/v2kernels/tables"
	"github.com/braid-gpu/braid/kernel"
	"github.com/braid-gpu/braid/kernel/fast"
	"github.com/braid-gpu/braid/kernel/half"
	"github.com/braid-gpu/braid/kernel/math32"
)

//braid:instantiate solver.step[Decay]
//braid:instantiate solver.step[*Growth]

// Decay is a system that is passed by value.
type Decay struct{ Rate float64 }

func (d Decay) Slope(y float64) float64 { return -d.Rate * y }

// Growth is a system that is passed by pointer.
type Growth struct{ Rate float64 }

func (g *Growth) Slope(y float64) float64 { return g.Rate * y }

var (
	_ solver.System = Decay{}

	weights  = []float32{0.5, 0.25, 2}
	diagonal = math.Hypot(3, 4)
	errOdd   = errors.New("odd")
)

//braid:kernel
func LookUp(i kernel.Index, out []int32) {
	literal := [4]int32{100, 200, 300, 400}
	out[i] = literal[i] + tables.Primes[i] + tables.Square(i) + int32("0123"[i]) + int32(4*weights[i%3]) + int32(diagonal)
}

//braid:kernel
func Weigh(i kernel.Index, out []float32) {
	if i == 3 {
		panic(errOdd)
	}
	out[i] = weights[i]
}

//braid:kernel
func Number(i, j, k, l kernel.Index, v kernel.Vol4[int]) {
	*v.Ptr(i, j, k, l) = 1000*i + 100*j + 10*k + l + v.Vol(i).At(j, k, l)
}

// A Layer has arrays among its fields.
type Layer struct {
	Weights kernel.Mat[int]
	Bias    int
}

// A Large is passed by value, and does not fit a launch's argument.
type Large [1000]int

//braid:kernel
func Layers(i kernel.Index, out []int, layers [2]Layer, large Large) {
	copied := large
	copied[i] = 0
	out[i] = layers[i].Weights.At(0, 1) + layers[i].Bias + copied[999*i] + copied[1]
}

// Best is the two greatest values, the greater first.
type Best [2]int

func (Best) Identity() Best { return Best{math.MinInt, math.MinInt} }

func (b Best) Combine(c Best) (merged Best) {
	i, j := 0, 0
	for k := range merged {
		if b[i] > c[j] {
			merged[k] = b[i]
			i++
		} else {
			merged[k] = c[j]
			j++
		}
	}
	return merged
}

// A Product is a reduction of one number.
type Product int

func (Product) Identity() Product           { return 1 }
func (p Product) Combine(q Product) Product { return p * q }

//braid:kernel
func Reduce(i kernel.Index, x kernel.Mat[float32], own []kernel.Sum[complex64], turned *kernel.Sum[complex64], best *kernel.Reduce[Best],
	sums *kernel.Sums[float32], mins *kernel.Mins[int8], maxes *kernel.Maxes[uint16],
) {
	var sum kernel.Sum[float32]
	var top kernel.Max[float32]
	var product kernel.Reduce[Product]
	for _, v := range x.Row(i) {
		sum.Add(v)
		top.Add(v)
		product.Add(Product(v))
	}
	own[i].Add(complex(sum.Value(), top.Value()))
	turned.Add(own[i].Value())
	best.Add(Best{int(product.Value()), math.MinInt})
	sums.Add(i%sums.Len(), sum.Value())
	mins.Add(i%2, int8(-top.Value()))
	maxes.Add(i%2, uint16(top.Value()))
}

// Counters has a field for each kind of atomic operation.
type Counters struct {
	Bytes        [2]uint8
	Short        int16
	Least, Found float32
	Vector       [3]float32
	Lock         atomic.Int32
	Guarded      int
}

//braid:kernel
func Count(i kernel.Index, c *Counters) {
	kernel.AtomicAdd(&c.Bytes[1], 3)
	kernel.AtomicMax(&c.Short, int16(i))
	kernel.AtomicMin(&c.Least, -float32(i))
	kernel.AtomicCompareAndSwap(&c.Found, 0, 0.5)
	kernel.AtomicAdd(&c.Vector, [3]float32{1, 2, 3})
	for !c.Lock.CompareAndSwap(0, 1) {
	}
	c.Guarded += i
	c.Lock.Store(0)
}

func gcd(a, b int) int {
	if b == 0 {
		return a
	}
	return gcd(b, a%b)
}

//braid:kernel
func Stack(i kernel.Index, x []int) {
	var room [4]int
	stack := room[:0]
	for n := range 3 {
		stack = append(stack, gcd(x[i], 6+n))
	}
	slices.Sort(stack)
	quotient, _ := bits.Div64(1, 0, uint64(x[i])<<59)
	x[i] = 100*stack[2] + 10*stack[0] + int(quotient)
}

// A Pair is shuffled whole.
type Pair struct {
	Rank int
	Odd  bool
}

//braid:kernel
func Swap(t kernel.Thread, out []Pair) {
	out[t.Rank()] = kernel.ShuffleXor(t, Pair{t.Rank(), t.Rank()%2 == 1}, 1)
}

// Floats calls each function that generated files name and that format 1 did not have.
//
//braid:kernel
func Floats(exact *[36]float32, near *[13]float64, x, y float32) {
	sin, cos := math32.Sincos(x)
	whole, fraction := math32.Modf(y)
	mantissa, exponent := math32.Frexp(y)
	*exact = [36]float32{
		math32.Exp(x), math32.Exp2(x), math32.Expm1(x), math32.Log(x), math32.Log2(x), math32.Log10(x), math32.Log1p(x),
		math32.Sin(x), math32.Cos(x), sin - cos, math32.Tan(x), math32.Asin(x), math32.Acos(x), math32.Atan(x), math32.Atan2(x, y),
		math32.Sinh(x), math32.Cosh(x), math32.Tanh(x), math32.Asinh(x), math32.Acosh(y), math32.Atanh(x),
		math32.Erf(x), math32.Erfc(x), math32.Cbrt(x), math32.Pow(x, y), math32.Hypot(x, y), math32.Mod(y, x), math32.Remainder(y, x),
		whole - fraction, math32.Ldexp(mantissa, -exponent), math32.FMA(x, y, x), math32.Sqrt(x), math32.Round(y),
		half.NewFloat16(x).Float32(), half.NewBFloat16(x).Float32(), math.Nextafter32(x, y),
	}
	z := float64(x)
	logGamma, _ := math.Lgamma(z)
	*near = [13]float64{
		math.Gamma(z), logGamma, math.Erfinv(z), math.Erfcinv(z), math.J0(z), math.J1(z), math.Jn(2, z), math.Y0(z), math.Y1(z), math.Yn(2, z),
		float64(fast.Tanh(x)), float64(fast.Erf(x)), diagonal,
	}
}
