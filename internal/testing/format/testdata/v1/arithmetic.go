package v1

// This comment was added after generating, so that the declarations below have moved.

import (
	"math"
	"math/bits"

	"github.com/braid-gpu/braid/kernel"
	"github.com/braid-gpu/braid/kernel/fast"
	"github.com/braid-gpu/braid/kernel/rand"
)

type integer interface {
	int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64
}

func mix[T integer](a, b T) T {
	v := (a+b)*(a-b) ^ a/(b|1) + a%(b|1) + a&b + ^a<<(b&7) - a>>(b&15) + min(a, b) - 3*max(a, -b)
	if a < b && a != 7 || a == b || b <= 3 {
		v++
	}
	return v
}

func join(a, b uint64) uint64 { return 31*a + b }

// These kernels fill the start of an array that is long enough.

//braid:kernel
func Integers(out []uint64, a, b uint64) {
	random := rand.New(a, b)
	copy(out, []uint64{
		uint64(mix(int8(a), int8(b))), uint64(mix(int16(a), int16(b))), uint64(mix(int32(a), int32(b))), uint64(mix(int64(a), int64(b))),
		uint64(mix(uint8(a), uint8(b))), uint64(mix(uint16(a), uint16(b))), uint64(mix(uint32(a), uint32(b))), mix(a, b),
		random.Uint64(), uint64(random.IntN(1000)),
	})
}

//braid:kernel
func Bits(out []uint64, a, b uint64) {
	u, v, w, x, y, k := uint(a), uint(b), uint32(a), uint16(a), uint8(a), int(b)
	for i, n := range [...]int{
		bits.LeadingZeros(u), bits.LeadingZeros64(a), bits.LeadingZeros32(w), bits.LeadingZeros16(x), bits.LeadingZeros8(y),
		bits.TrailingZeros(u), bits.TrailingZeros64(a), bits.TrailingZeros32(w), bits.TrailingZeros16(x), bits.TrailingZeros8(y),
		bits.OnesCount(u), bits.OnesCount64(a), bits.OnesCount32(w), bits.OnesCount16(x), bits.OnesCount8(y),
		bits.Len(u), bits.Len64(a), bits.Len32(w), bits.Len16(x), bits.Len8(y),
	} {
		out[i] = uint64(n)
	}
	sum, carry := bits.Add(u, v, 1)
	difference, borrow := bits.Sub(u, v, 1)
	high, low := bits.Mul(u, v)
	sum32, carry32 := bits.Add32(w, uint32(b), 1)
	difference32, borrow32 := bits.Sub32(w, uint32(b), 1)
	high32, low32 := bits.Mul32(w, uint32(b))
	copy(out[20:], []uint64{
		uint64(bits.Reverse(u)), bits.Reverse64(a), uint64(bits.Reverse32(w)), uint64(bits.Reverse16(x)), uint64(bits.Reverse8(y)),
		uint64(bits.ReverseBytes(u)), bits.ReverseBytes64(a), uint64(bits.ReverseBytes32(w)), uint64(bits.ReverseBytes16(x)),
		uint64(bits.RotateLeft(u, k)), bits.RotateLeft64(a, k), uint64(bits.RotateLeft32(w, k)), uint64(bits.RotateLeft16(x, k)), uint64(bits.RotateLeft8(y, k)),
		join(bits.Add64(a, b, 1)), join(bits.Sub64(a, b, 1)), join(bits.Mul64(a, b)),
		join(uint64(sum), uint64(carry)), join(uint64(difference), uint64(borrow)), join(uint64(high), uint64(low)),
		join(uint64(sum32), uint64(carry32)), join(uint64(difference32), uint64(borrow32)), join(uint64(high32), uint64(low32)),
	})
}

func number(b bool) float64 {
	if b {
		return 1
	}
	return 0
}

// Math needs x to be between −1 and 1, and y to be above 1.
//
//braid:kernel fma
func Math(out []float64, x, y float64) {
	fraction, exponent := math.Frexp(y)
	whole, rest := math.Modf(y)
	sin, cos := math.Sincos(x)
	copy(out, []float64{
		x*y + y, -x / y, min(x, y), max(x, y), float64(float32(x) * float32(y)), float64(int16(y)), math.Float64frombits(math.Float64bits(y) ^ 1<<63),
		math.Abs(x), math.Sqrt(y), math.Floor(y), math.Ceil(y), math.Trunc(-y), math.RoundToEven(y), math.Round(y), math.FMA(x, y, x),
		number(math.IsInf(math.Inf(int(y)), 1)), number(math.IsNaN(x)), number(math.Signbit(x)),
		math.Copysign(y, x), math.Dim(y, x), math.Max(x, y), math.Min(x, y), math.Mod(y, x), math.Remainder(y, x), math.Nextafter(x, y) - x,
		fraction, float64(exponent), whole, rest, float64(math.Ilogb(y)), math.Logb(y), math.Ldexp(x, int(y)),
		math.Cbrt(y), math.Hypot(x, y), math.Pow(y, x), math.Pow10(int(y)),
		math.Exp(x), math.Exp2(x), math.Expm1(x), math.Log(y), math.Log2(y), math.Log10(y), math.Log1p(x),
		math.Sin(x), math.Cos(x), sin, cos, math.Tan(x), math.Asin(x), math.Acos(x), math.Atan(x), math.Atan2(x, y),
		math.Sinh(x), math.Cosh(x), math.Tanh(x), math.Asinh(x), math.Acosh(y), math.Atanh(x), math.Erf(x), math.Erfc(x),
	})
}

//braid:kernel
func Fast(out []float32, x, y float32) {
	copy(out, []float32{fast.Sqrt(y), fast.Rsqrt(y), fast.Rcp(y), fast.Exp2(x), fast.Log2(y), fast.Sin(x), fast.Cos(x)})
}

//braid:kernel
func Memory(out []uint64, a, b uint64) {
	for pass := range 2 {
		var counts [8]uint64
		counts[a&7] += a
		counts[b&7] += b
		copy(out[8*pass:], counts[:])
	}
	copy(out[1:], out[:16])
	if p, q := &out[a&1], &out[b&1]; p == q {
		*p = 1
	}
}

func four(x []int) *[4]int { return (*[4]int)(x) }

//braid:kernel
func Fail(i kernel.Index, x []int, kind, n int) {
	if i != 2 {
		return
	}
	var p *int
	switch kind {
	case 0:
		x[n] = 1
	case 1:
		x[0] = len(x[:n])
	case 2:
		x[0] = len(x[n:])
	case 3:
		x[0] = len(x[0:1:n])
	case 4:
		x[0] /= n
	case 5:
		x[0] <<= n
	case 6:
		if n > 0 {
			p = &x[0]
		}
		*p = 1
	case 7:
		panic("a `quoted` 100% message")
	case 8:
		x[0] = len(four(x)[:n])
	case 9:
		x[0] = len(four(x)[:1:n])
	case 10:
		x[0] = len(x[n:1:2])
	case 11:
		x[0] = four(x[:n])[0]
	default:
		println("kind", kind, n > 0, float32(n))
	}
}
