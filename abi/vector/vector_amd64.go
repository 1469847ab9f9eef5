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

// Run calls a loop with its first index, and returns the one at which that has stopped.
// Being a call, it keeps Go's compiler from moving any scalar float among the vectors.
//
//go:noinline
func Run(j int, loop func(j int) int) int {
	j = loop(j)
	archsimd.ClearAVXUpperBits()
	return j
}

// Of32 returns a vector that has the same bits in every lane.
func Of32(x uint32) V { return usedAtOnce(archsimd.Int32x4{}.SetElem(0, int32(x)).Broadcast1To8()) }

// Of64 is [Of32] for lanes of 64 bits.
func Of64(x uint64) V {
	return usedAtOnce(archsimd.Int64x2{}.SetElem(0, int64(x)).Broadcast1To4().AsInt32x8())
}

// usedAtOnce returns x. Go's compiler puts off an instruction whose result is only for a later loop. It would then
// hold the scalars of many broadcasts at one time, and move some to memory and back with the older instructions.
func usedAtOnce(x V) V { return x.Or(x) }

var count32, count64 = [8]int32{0, 1, 2, 3, 4, 5, 6, 7}, [8]int32{0, 0, 1, 0, 2, 0, 3, 0}

// Count32 returns the numbers from 0 to 7.
func Count32() V { return archsimd.LoadInt32x8(&count32) }

// Count64 returns those from 0 to 3, in lanes of 64 bits.
func Count64() V { return archsimd.LoadInt32x8(&count64) }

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

// These are orders and masks for the eight words of 32 bits.
var (
	firstFourTwice = [8]uint32{0, 0, 1, 1, 2, 2, 3, 3}
	evenTwice      = [8]uint32{0, 0, 2, 2, 4, 4, 6, 6}
	evenFirst      = [8]uint32{0, 2, 4, 6, 0, 2, 4, 6}
	oddWords       = [8]int32{0, -1, 0, -1, 0, -1, 0, -1}
	lowerHalf      = [8]int32{-1, -1, -1, -1}
)

// Spread turns four values of 32 bits, which lie side by side, into four lanes of 64.
func Spread(x V) V { return x.Permute(archsimd.LoadUint32x8(&firstFourTwice)) }

// Pack is the inverse of [Spread]. The upper half of its result is zero.
func Pack(x V) V {
	return x.Permute(archsimd.LoadUint32x8(&evenFirst)).And(archsimd.LoadInt32x8(&lowerHalf))
}

// Words is a vector in memory, where its lanes can be taken one at a time.
type Words [8]int32

// Save puts a vector in memory.
func Save(w *Words, x V) { x.Store((*[8]int32)(w)) }

// wordsOf returns the memory of a variable.
func wordsOf(x *V) *Words { return (*Words)(unsafe.Pointer(x)) }

// start returns the first word of one of so many lanes.
func start(lane, lanes int) int {
	if lanes == 4 {
		return 2 * lane
	}
	return lane
}

// Lane returns the number in one of so many lanes.
func Lane[T kernel.Number](w *Words, lane, lanes int) T {
	return *(*T)(unsafe.Pointer(&w[start(lane, lanes)]))
}

func set[T kernel.Number](w *Words, lane, lanes int, x T) {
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

// The functions that go lane by lane may use scalar floats. So they put their vectors in memory, tell
// the processor that no register holds one, and are never inlined into a function for which that is false.

// Ramp returns so many lanes, of which lane k has T(first + k*step).
//
//go:noinline
func Ramp[T float32 | float64](first, step, lanes int) V {
	archsimd.ClearAVXUpperBits()
	var w Words
	for lane := range lanes {
		set(&w, lane, lanes, T(first+lane*step))
	}
	return archsimd.LoadInt32x8((*[8]int32)(&w))
}

// ConvertEach makes a conversion that has no instruction.
//
//go:noinline
func ConvertEach[To, From kernel.Number](x V, lanes int) V {
	w := wordsOf(&x)
	archsimd.ClearAVXUpperBits()
	for lane := range lanes {
		set(w, lane, lanes, To(Lane[From](w, lane, lanes)))
	}
	return archsimd.LoadInt32x8((*[8]int32)(w))
}
