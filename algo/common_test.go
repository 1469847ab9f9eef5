package algo

import (
	"bytes"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"

	"github.com/braid-gpu/braid"
	. "github.com/braid-gpu/braid/internal/testing/devicetest"
	"github.com/braid-gpu/braid/kernel"
)

// An effort says how many random cases a device gets, and how many elements they may have.
type effort struct{ cases, elements int }

func effortFor(dev *braid.Device) effort {
	switch {
	case IsGPU(dev):
		return effort{cases: 8, elements: 120_000}
	case RunsIR(dev):
		return effort{cases: 4, elements: 600}
	case testing.Short():
		return effort{cases: 3, elements: 2_000}
	}
	return effort{cases: 8, elements: 40_000}
}

// randomLength returns one of at most some limit. Short ones are as likely as long ones, and so are those next to a power of two.
func randomLength(r *rand.Rand, limit int) int {
	n := int(math.Pow(float64(limit+2), math.Sqrt(r.Float64()))) - 1
	if r.IntN(3) == 0 {
		n = 1<<int(math.Log2(float64(n+1))) + r.IntN(3) - 1
	}
	return min(n, limit)
}

// randomShape returns one to three extents, of so many elements at most.
func randomShape(r *rand.Rand, elements int) []int {
	shape := []int{randomLength(r, elements)}
	for range r.IntN(3) {
		room := elements / max(product(shape), 1)
		shape = slices.Insert(shape, 0, randomLength(r, min(room, 300)))
	}
	return shape
}

func product(extents []int) int {
	n := 1
	for _, extent := range extents {
		n *= extent
	}
	return n
}

func bytesOf[T any](s []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), len(s)*sizeOf[T]())
}

// fromBits returns the number that has the low bits of a word.
func fromBits[T kernel.Number](bits uint64) T { return *(*T)(unsafe.Pointer(&bits)) }

// randomKeys returns keys of one random kind: any bits, few values, edge cases, or nearly in order.
func randomKeys[T kernel.Number](r *rand.Rand, n int) []T {
	edges := []uint64{
		0, 1, 0x7f, 0x80, 0x7fff, 0x8000, math.MaxUint64, math.MaxInt64, 1 << 63,
		0x8000_0000, 0x8000_0001, 0x7f80_0000, 0xff80_0000, 0x7f80_0001, 0x7fc0_0000, 0xffc0_0005, // of float32
		1<<63 + 1, 0x7ff0 << 48, 0xfff0 << 48, 0x7ff0<<48 + 1, 0x7ff8 << 48, 0xfff8<<48 + 5, // of float64
	}
	kind := r.IntN(5)
	return Sequence(n, func(i int) T {
		switch kind {
		case 0:
			return T(r.IntN(7)) - 3
		case 1:
			return fromBits[T](edges[r.IntN(len(edges))])
		case 2:
			return T((n - i + r.IntN(3)) % 120)
		}
		return fromBits[T](r.Uint64())
	})
}

// A framed is an array that may be a view into a larger one, whose other elements no op may change.
type framed[T any] struct {
	*braid.Array[T]
	whole   *braid.Array[T]
	initial []T   // the elements of whole
	inside  []int // the position among those of each element of the view
}

// frame returns an array of some data, with a random margin in each dimension, or with none.
func frame[T any](t *testing.T, dev *braid.Device, r *rand.Rand, data []T, shape ...int) framed[T] {
	t.Helper()
	var (
		extents []int
		spans   []braid.Range
	)
	inside := []int{0}
	margins := r.IntN(2)
	for _, extent := range shape {
		widest := margins * min(1+extent/8, 3) // so that a short dimension does not multiply the size
		before := r.IntN(widest + 1)
		outer := before + extent + r.IntN(widest+1)
		extents = append(extents, outer)
		spans = append(spans, braid.Span(before, before+extent))
		inside = Sequence(len(inside)*extent, func(i int) int { return inside[i/extent]*outer + before + i%extent })
	}
	f := framed[T]{initial: make([]T, product(extents)), inside: inside}
	copy(bytesOf(f.initial), bytes.Repeat([]byte{1}, len(bytesOf(f.initial)))) // which is also a valid bool
	f.initial = f.with(data)
	f.whole = Array(t, dev, f.initial, extents...)
	f.Array = f.whole.View(braid.Box(spans...))
	return f
}

// with returns the elements of the whole array, if the view has some data.
func (f framed[T]) with(data []T) []T {
	all := slices.Clone(f.initial)
	for i, v := range data {
		all[f.inside[i]] = v
	}
	return all
}

// holds checks that the view starts with the bits of some data, and that all else is as it was.
func (f framed[T]) holds(t *testing.T, dev *braid.Device, want []T) {
	t.Helper()
	sameBits(t, Get(t, dev, f.whole), f.with(want))
	OK(t, f.whole.Close())
}

func sameBits[T any](t *testing.T, got, want []T) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("got %d elements, want %d", len(got), len(want))
	}
	if bytes.Equal(bytesOf(got), bytesOf(want)) {
		return
	}
	for i := range got {
		if !bytes.Equal(bytesOf(got[i:i+1]), bytesOf(want[i:i+1])) {
			t.Fatalf("element %d of %d is %v, want %v", i, len(got), got[i], want[i])
		}
	}
}

// A tagged is an element that is no number, has no padding, and holds a bool.
type tagged struct {
	ID     [2]uint16
	IsEven bool
	Low    uint8
}

func tag(i int) tagged { return tagged{[2]uint16{uint16(i), uint16(i >> 16)}, i%2 == 0, uint8(i)} }

func indices(n int) []int { return Sequence(n, func(i int) int { return i }) }

// picked returns the elements at some positions.
func picked[T any](data []T, positions []int) []T {
	return Sequence(len(positions), func(i int) T { return data[positions[i]] })
}
