package half_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"reflect"
	"testing"

	"github.com/braid-gpu/braid/kernel/half"
)

// A format is one of the two types, seen through its bits.
type format struct {
	name         string
	fractionBits int
	round        func(float32) uint16
	widen        func(uint16) float32
}

var formats = []format{
	{"Float16", 10, func(x float32) uint16 { return half.NewFloat16(x).Bits }, func(b uint16) float32 { return half.Float16{Bits: b}.Float32() }},
	{"BFloat16", 7, func(x float32) uint16 { return half.NewBFloat16(x).Bits }, func(b uint16) float32 { return half.BFloat16{Bits: b}.Float32() }},
}

func (f format) infinity() uint16 { return 0x7fff >> f.fractionBits << f.fractionBits }

// value returns what positive bits stand for. Those of infinity count as the next power of two.
func (f format) value(bits uint16) float64 {
	bias := int(f.infinity() >> f.fractionBits / 2)
	exponent, significand := int(bits>>f.fractionBits), bits&(1<<f.fractionBits-1)
	if exponent > 0 {
		significand += 1 << f.fractionBits
	}
	return math.Ldexp(float64(significand), max(exponent, 1)-bias-f.fractionBits)
}

func TestEveryValueAndEveryTie(t *testing.T) {
	for _, f := range formats {
		for bits := range f.infinity() {
			x := float32(f.value(bits))
			if f.widen(bits) != x || math.Float32bits(f.widen(bits|0x8000)) != math.Float32bits(-x) {
				t.Fatalf("%s %#x is %v, want %v", f.name, bits, f.widen(bits), x)
			}
			tie := float32((f.value(bits) + f.value(bits+1)) / 2)
			for _, c := range []struct {
				x    float32
				want uint16
			}{{x, bits}, {math.Nextafter32(tie, 0), bits}, {tie, bits + bits&1}, {math.Nextafter32(tie, math.MaxFloat32), bits + 1}} {
				if f.round(c.x) != c.want || f.round(-c.x) != c.want|0x8000 {
					t.Fatalf("%v rounds to %s %#x, want %#x", c.x, f.name, f.round(c.x), c.want)
				}
			}
		}
	}
}

func TestInfinitiesAndNaNs(t *testing.T) {
	for _, f := range formats {
		for bits, want := range map[uint32]uint16{
			0x7f7fffff: f.infinity(), 0x7f800000: f.infinity(), 0xff800000: f.infinity() | 0x8000,
			0x7f800001: 0x7fff, 0x7fc00000: 0x7fff, 0xffffffff: 0x7fff,
		} {
			if got := f.round(math.Float32frombits(bits)); got != want {
				t.Errorf("%#x rounds to %s %#x, want %#x", bits, f.name, got, want)
			}
		}
		got := fmt.Sprint(f.widen(f.infinity()), f.widen(f.infinity()|0x8000), f.widen(f.infinity()+1), f.widen(0xffff))
		if got != "+Inf -Inf NaN NaN" {
			t.Errorf("the special values of %s are %s", f.name, got)
		}
	}
}

func TestBitsAreNotConvertedByAccident(t *testing.T) {
	types := []reflect.Type{reflect.TypeFor[half.Float16](), reflect.TypeFor[half.BFloat16](), reflect.TypeFor[uint16]()}
	for _, from := range types {
		if from.Size() != 2 || from.Align() != 2 {
			t.Errorf("%v is not laid out as a uint16", from)
		}
		for _, to := range types {
			if from != to && from.ConvertibleTo(to) {
				t.Errorf("%v converts to %v", from, to)
			}
		}
	}
}

func Example() {
	third, brainThird := half.NewFloat16(1.0/3), half.NewBFloat16(1.0/3)
	fmt.Println(third, brainThird.String(), half.NewFloat16(1e5))
	fmt.Printf("%6.2f %s %#x\n", third, brainThird, third.Bits)
	// Output:
	// 0.33325195 0.33398438 +Inf
	//   0.33 0.33398438 0x3555
}

func Example_readingAFile() {
	file := bytes.NewReader([]byte{0x80, 0x3f, 0x20, 0xc0})
	weights := make([]half.BFloat16, 2)
	err := binary.Read(file, binary.LittleEndian, weights)
	fmt.Println(weights, err)
	// Output: [1 -2.5] <nil>
}
