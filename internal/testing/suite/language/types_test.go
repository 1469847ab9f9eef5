package language

import (
	"math"
	"math/rand/v2"
	"testing"
	"unsafe"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/internal/testing/suite/language/geometry"
	"github.com/braid-gpu/braid/kernel"
)

type (
	celsius float32
	level   uint8
	flag    bool
)

// A record has a field of every basic type, and padding between most.
type record struct {
	i8   int8
	i64  int64
	on   flag
	u16  uint16
	f64  float64
	u8   level
	c64  complex64
	i16  int16
	word uintptr
	f32  celsius
	_    int16
	_    struct{}
	c128 complex128
	i32  int32
	u    uint
	u32  uint32
	i    int
	u64  uint64
	grid [2][3]struct {
		tag byte
		n   int32
	}
	last rune
}

func randomRecord(r *rand.Rand) record {
	n, x := r.Uint64(), float64(r.IntN(4096)-2048)/8
	v := record{
		i8: int8(n), i64: int64(n), on: n&64 != 0, u16: uint16(n >> 8), f64: x, u8: level(n >> 16), c64: complex(float32(x), 2),
		i16: int16(n >> 24), word: uintptr(n), f32: celsius(x), c128: complex(-3, x), i32: int32(n >> 7), u: uint(^n),
		u32: uint32(n >> 32), i: int(-n), u64: n * n, last: rune(n >> 40),
	}
	for at := range 6 {
		v.grid[at/3][at%3].tag, v.grid[at/3][at%3].n = byte(n>>at), r.Int32()
	}
	return v
}

func (r record) rotated() record {
	r.i8, r.i16, r.i32, r.i64, r.i = int8(r.i), int16(r.i8), int32(r.i16), int64(r.i32), int(r.i64)
	r.u8, r.u16, r.u32, r.u64, r.u, r.word = level(r.word), uint16(r.u8), uint32(r.u16), uint64(r.u32), uint(r.u64), uintptr(r.u)/3
	r.f32, r.f64, r.c64, r.c128 = celsius(r.f64), float64(r.f32)/4, complex64(r.c128), complex128(r.c64)
	r.on, r.last = !r.on, r.last+rune(unsafe.Sizeof(r))
	r.grid[0], r.grid[1] = r.grid[1], r.grid[0]
	r.grid[r.u8&1][r.u16%3].n++
	return r
}

//braid:kernel
func rotateRecords(i kernel.Index, in, out []record) { out[i] = in[i].rotated() }

func TestElementsKeepGoLayout(t *testing.T) {
	agree(t, draws(70, randomRecord), rotateRecords, rotateRecordsOp)
}

//braid:kernel
func passValues(i kernel.Index, a int8, r record, z complex64, table [5]uint16, p geometry.Point, out []record) {
	r.i8, r.c64, r.u16, r.i32 = r.i8+a, r.c64+z, table[i], p.X*p.Y
	out[i] = r.rotated()
}

func TestArgumentsKeepGoLayout(t *testing.T) {
	r, table, p, want := draws(1, randomRecord)[0], [5]uint16{9, 8, 65535, 6, 5}, geometry.Point{X: -4, Y: 9}, make([]record, 5)
	for i := range want {
		passValues(i, -7, r, 1+2i, table, p, want)
	}
	Each(t, func(t *testing.T, dev *braid.Device) {
		out := Zeros[record](t, dev, 5)
		OK(t, Run(t, dev, passValuesOp(out.Range(), -7, r, 1+2i, table, p, out)))
		Holds(t, dev, out, want...)
	})
}

//braid:kernel
func complexes(i kernel.Index, in [][2]complex128, out [][11][2]uint64) {
	x, y := in[i][0], in[i][1]
	a, b := complex64(x), complex64(y)
	for at, z := range [...]complex128{
		x + y, x - y, x * y, x / y, -x, complex(imag(x), real(y)),
		complex128(a + b), complex128(a * b), complex128(a / b), complex128(a - 2i),
		complex(float64(count(x == y)), float64(count(a != b))),
	} {
		out[i][at] = [2]uint64{bitsOf(real(z)), bitsOf(imag(z))}
	}
}

func TestComplexArithmetic(t *testing.T) {
	inf := math.Inf(1)
	values := []complex128{0, 1, -1i, 3 + 4i, -0.5 + 8i, 1024 - 2i, complex(inf, 1), complex(2, -inf), complex(math.NaN(), 0)}
	n := len(values)
	agree(t, Sequence(n*n, func(i int) [2]complex128 { return [2]complex128{values[i/n], values[i%n]} }), complexes, complexesOp)
}

type (
	marker struct {
		geometry.Point
		level
	}
	triangle [3]geometry.Point
)

func (l level) next() level { return l + 1 }
func (l *level) halve()     { *l /= 2 }

func (t triangle) area() int { return geometry.Area(t[:]...) }

//braid:kernel
func methods(i kernel.Index, in []triangle, out [][8]int) {
	shape := in[i]
	m := marker{shape[0], level(shape[1].X)}
	m.Turn()
	m.halve()
	fromM, turn, next := m.Minus, (*geometry.Point).Turn, level.next
	m.X = 99 // fromM has its own copy
	turn(&shape[2])
	twin := shape
	twin[i%3].Y += int32(i & 1)
	out[i] = [8]int{
		int(m.Y), int(m.next()), int(next(m.level)), int(fromM(shape[1]).X), shape.area(), in[i].area(),
		count(twin == shape), geometry.Area(shape[0], m.Point, twin[1], geometry.Point{}),
	}
}

func TestMethodsAndHelpersOfOtherPackages(t *testing.T) {
	agree(t, draws(40, func(r *rand.Rand) (shape triangle) {
		for i := range shape {
			shape[i] = geometry.Point{X: r.Int32N(600) - 300, Y: r.Int32N(600) - 300}
		}
		return shape
	}), methods, methodsOp)
}

type sparse struct {
	starts, columns []int32
	values          []float64
	scale           float64
}

type system struct {
	matrix sparse
	x      []float64
	total  *kernel.Sum[float64]
}

func (m sparse) times(row int, x []float64) (sum float64) {
	for at := m.starts[row]; at < m.starts[row+1]; at++ {
		sum += m.values[at] * x[m.columns[at]]
	}
	return m.scale * sum
}

//braid:kernel
func multiplySparse(i kernel.Index, s system, y []float64) {
	y[i] = s.matrix.times(i, s.x)
	s.total.Add(y[i])
}

func TestStructsOfArrays(t *testing.T) {
	Each(t, func(t *testing.T, dev *braid.Device) {
		m := sparseArrays{Array(t, dev, []int32{0, 2, 2, 3}), Array(t, dev, []int32{0, 2, 1}), Array(t, dev, []float64{1, 2, 3}), 10}
		y, total := Zeros[float64](t, dev, 3), Zeros[float64](t, dev)
		OK(t, Run(t, dev, multiplySparseOp(y.Range(), systemArrays{m, Array(t, dev, []float64{4, 5, 6}), total}, y)))
		Holds(t, dev, y, 160, 0, 150)
		Holds(t, dev, total, 310)

		m.values = nil
		Fails(t, Run(t, dev, multiplySparseOp(y.Range(), systemArrays{m, y, total}, y)), braid.ErrInvalid, "argument s.matrix.values")
	})
}
