//go:build goexperiment.simd

package vector

// This file loads and stores vectors.
//
// An address comes in three parts, whose sum is as row.At takes it. Go's compiler orders instructions by their
// places in the source, those of the caller first, and those of deeper calls later. If a loop added up the parts,
// it would compute all its addresses before its first load, and run out of registers. So these functions do, and call nothing that is inlined.

import (
	"simd/archsimd"
	"unsafe"

	"github.com/braid-gpu/braid/abi/row"
)

// Load reads 32 bytes.
func Load(a, b, c int) V { return archsimd.LoadInt32x8((*[8]int32)(unsafe.Add(nil, a+b+c))) }

// Store writes 32 bytes.
func Store(a, b, c int, x V) { x.Store((*[8]int32)(unsafe.Add(nil, a+b+c))) }

// Repeat32 reads 4 bytes into every lane.
func Repeat32(a, b, c int) V {
	return archsimd.Int32x4{}.SetElem(0, *(*int32)(unsafe.Add(nil, a+b+c))).Broadcast1To8()
}

// Repeat64 reads 8 bytes into every lane of that size.
func Repeat64(a, b, c int) V {
	return archsimd.Int64x2{}.SetElem(0, *(*int64)(unsafe.Add(nil, a+b+c))).Broadcast1To4().AsInt32x8()
}

// LoadHalf reads the lower 16 bytes of its result.
func LoadHalf(a, b, c int) V {
	return V{}.SetLo(archsimd.LoadInt32x4((*[4]int32)(unsafe.Add(nil, a+b+c))))
}

// StoreHalf writes the lower 16 bytes of x.
func StoreHalf(a, b, c int, x V) { x.GetLo().Store((*[4]int32)(unsafe.Add(nil, a+b+c))) }

// Lowest returns the lowest 8 bytes of x.
func Lowest(x V) uint64 { return x.GetLo().AsUint64x2().GetElem(0) }

// LoadIf reads those words of 32 bits that are true in a mask. The others may lie outside any memory.
func LoadIf(mask V, a, b, c int) V {
	return archsimd.LoadMaskedInt32x8((*[8]int32)(unsafe.Add(nil, a+b+c)), V{}.Greater(mask))
}

// StoreIf writes those words of 32 bits that are true in a mask, and does not touch the others.
func StoreIf(mask V, a, b, c int, x V) {
	x.StoreMasked((*[8]int32)(unsafe.Add(nil, a+b+c)), V{}.Greater(mask))
}

// Bits is the set of types in which elements are moved one at a time.
type Bits interface {
	uint8 | uint16 | uint32 | uint64
}

// LoadEach reads the lanes that are true in a mask, one at a time, from addresses that are a step apart. The others are zero.
func LoadEach[T Bits](mask V, address, step, lanes int) V {
	w := wordsOf(&mask)
	for lane := range lanes {
		if w[start(lane, lanes)] != 0 {
			set(w, lane, lanes, *row.At[T](address + lane*step))
		}
	}
	return mask
}

// StoreEach is [LoadEach] for writing.
func StoreEach[T Bits](mask V, address, step, lanes int, x V) {
	for lane := range lanes {
		if wordsOf(&mask)[start(lane, lanes)] != 0 {
			*row.At[T](address + lane*step) = Lane[T](wordsOf(&x), lane, lanes)
		}
	}
}

// Widen8 makes a word of 32 bits of each of the lowest 8 bytes, with zeros above it.
func Widen8(x V) V { return x.GetLo().AsUint8x16().ExtendLo8ToUint32().AsInt32x8() }

// Widen16 is [Widen8] for the lowest 8 integers of 16 bits.
func Widen16(x V) V { return x.GetLo().AsUint16x8().ExtendToUint32().AsInt32x8() }

// The instruction that picks bytes keeps them within their half of the vector. Another then brings the halves together.
var (
	lowBytes     = [32]int8{0, 4, 8, 12, 16: 0, 4, 8, 12}
	joinBytes    = [8]uint32{0, 4}
	lowBytePairs = [32]int8{0, 1, 4, 5, 8, 9, 12, 13, 16: 0, 1, 4, 5, 8, 9, 12, 13}
	joinPairs    = [8]uint32{0, 1, 4, 5}
)

// Narrow8 is the inverse of [Widen8].
func Narrow8(x V) V {
	picked := x.AsInt8x32().PermuteOrZeroGrouped(archsimd.LoadInt8x32(&lowBytes))
	return picked.AsInt32x8().Permute(archsimd.LoadUint32x8(&joinBytes))
}

// Narrow16 is the inverse of [Widen16].
func Narrow16(x V) V {
	picked := x.AsInt8x32().PermuteOrZeroGrouped(archsimd.LoadInt8x32(&lowBytePairs))
	return picked.AsInt32x8().Permute(archsimd.LoadUint32x8(&joinPairs))
}
