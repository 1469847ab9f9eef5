//go:build goexperiment.simd

package vector

// This file makes vectors, selects among them, and takes them apart.

import (
	"math"
	"simd/archsimd"
	"unsafe"

	"github.com/braid-gpu/braid/kernel"
)

// A V is 256 bits. Its zero value is false in every lane. Generated code calls none of its methods.
type V = archsimd.Int32x8

// Of32 returns a vector that has the same bits in every lane.
func Of32(x uint32) V { return archsimd.BroadcastInt32x8(int32(x)) }

// Of64 is [Of32] for lanes of 64 bits.
func Of64(x uint64) V { return archsimd.BroadcastInt64x4(int64(x)).AsInt32x8() }

// OfF32 is [Of32] for a float32.
func OfF32(x float32) V { return archsimd.BroadcastFloat32x8(x).AsInt32x8() }

// OfF64 is [Of32] for a float64.
func OfF64(x float64) V { return archsimd.BroadcastFloat64x4(x).AsInt32x8() }

// OfBool is [Of32] for a bool.
func OfBool(x bool) V {
	var bits uint32
	if x {
		bits = math.MaxUint32
	}
	return Of32(bits)
}

// And returns x & y.
func And(x, y V) V { return x.And(y) }

// Or returns x | y.
func Or(x, y V) V { return x.Or(y) }

// Xor returns x ^ y.
func Xor(x, y V) V { return x.Xor(y) }

// AndNot returns x &^ y.
func AndNot(x, y V) V { return x.AndNot(y) }

// Not returns ^x.
func Not(x V) V { return x.Xor(x.Equal(x).ToInt32x8()) }

// If picks one of two values in each lane.
func If(condition, ifTrue, ifFalse V) V { return ifTrue.And(condition).Or(ifFalse.AndNot(condition)) }

// Any reports whether some lane is true.
func Any(x V) bool { return !x.IsZero() }

// These are orders for the eight words of 32 bits.
var (
	firstFourTwice = [8]uint32{0, 0, 1, 1, 2, 2, 3, 3}
	evenTwice      = [8]uint32{0, 0, 2, 2, 4, 4, 6, 6}
	evenFirst      = [8]uint32{0, 2, 4, 6, 0, 2, 4, 6}
	lowerHalf      = [8]int32{-1, -1, -1, -1}
)

// Spread turns four values of 32 bits, which lie side by side, into four lanes of 64.
func Spread(x V) V { return x.Permute(archsimd.LoadUint32x8(&firstFourTwice)) }

// Pack is the inverse of [Spread]. The upper half of its result is zero.
func Pack(x V) V {
	return x.Permute(archsimd.LoadUint32x8(&evenFirst)).And(archsimd.LoadInt32x8(&lowerHalf))
}

// F32s returns the floats of a vector, in order.
func F32s(x V) (floats [8]float32) {
	x.AsFloat32x8().Store(&floats)
	return floats
}

// F64s is [F32s] for lanes of 64 bits.
func F64s(x V) (floats [4]float64) {
	x.AsFloat64x4().Store(&floats)
	return floats
}

// words is a vector in memory, where its lanes can be taken one at a time. That is slow.
type words [8]int32

func wordsOf(x V) (w words) {
	x.Store((*[8]int32)(&w))
	return w
}

func (w *words) vector() V { return archsimd.LoadInt32x8((*[8]int32)(w)) }

// start returns the first word of one of so many lanes.
func start(lane, lanes int) int {
	if lanes == 4 {
		return 2 * lane
	}
	return lane
}

func get[T kernel.Number](w *words, lane, lanes int) T {
	return *(*T)(unsafe.Pointer(&w[start(lane, lanes)]))
}

func set[T kernel.Number](w *words, lane, lanes int, x T) {
	first := start(lane, lanes)
	if unsafe.Sizeof(x) < 4 {
		w[first] = int32(x)
	} else {
		*(*T)(unsafe.Pointer(&w[first])) = x
	}
	if unsafe.Sizeof(x) < 8 && lanes == 4 {
		w[first+1] = w[first]
	}
}

// Lane returns the number in one of so many lanes.
func Lane[T kernel.Number](x V, lane, lanes int) T {
	w := wordsOf(x)
	return get[T](&w, lane, lanes)
}

// Ramp returns so many lanes, of which lane k has T(first + k*step).
func Ramp[T kernel.Number](first, step, lanes int) V {
	var w words
	for lane := range lanes {
		set(&w, lane, lanes, T(first+lane*step))
	}
	return w.vector()
}

// ConvertEach makes a conversion that has no instruction.
func ConvertEach[To, From kernel.Number](x V, lanes int) V {
	w := wordsOf(x)
	for lane := range lanes {
		set(&w, lane, lanes, To(get[From](&w, lane, lanes)))
	}
	return w.vector()
}
