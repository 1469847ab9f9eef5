//go:build goexperiment.simd

package vector

// This file loads and stores vectors. Addresses are as [row.At] takes them.

import (
	"simd/archsimd"

	"github.com/braid-gpu/braid/abi/row"
	"github.com/braid-gpu/braid/kernel"
)

// Load reads 32 bytes.
func Load(address int) V { return archsimd.LoadInt32x8(row.At[[8]int32](address)) }

// Store writes 32 bytes.
func Store(address int, x V) { x.Store(row.At[[8]int32](address)) }

// LoadHalf reads the lower 16 bytes of its result.
func LoadHalf(address int) (x V) { return x.SetLo(archsimd.LoadInt32x4(row.At[[4]int32](address))) }

// StoreHalf writes the lower 16 bytes of x.
func StoreHalf(address int, x V) { x.GetLo().Store(row.At[[4]int32](address)) }

// Lowest returns the lowest 8 bytes of x.
func Lowest(x V) uint64 { return x.GetLo().AsUint64x2().GetElem(0) }

// LoadIf reads those words of 32 bits that are true in a mask. The others may lie outside any memory.
func LoadIf(mask V, address int) V {
	return archsimd.LoadMaskedInt32x8(row.At[[8]int32](address), V{}.Greater(mask))
}

// StoreIf writes those words of 32 bits that are true in a mask, and does not touch the others.
func StoreIf(mask V, address int, x V) { x.StoreMasked(row.At[[8]int32](address), V{}.Greater(mask)) }

// LoadEach reads the lanes that are true in a mask, one at a time, from addresses that are a step apart.
func LoadEach[T kernel.Number](mask V, address, step, lanes int) V {
	var w words
	isOn := wordsOf(mask)
	for lane := range lanes {
		if isOn[start(lane, lanes)] != 0 {
			set(&w, lane, lanes, *row.At[T](address + lane*step))
		}
	}
	return w.vector()
}

// StoreEach is [LoadEach] for writing.
func StoreEach[T kernel.Number](mask V, address, step, lanes int, x V) {
	w := wordsOf(x)
	isOn := wordsOf(mask)
	for lane := range lanes {
		if isOn[start(lane, lanes)] != 0 {
			*row.At[T](address + lane*step) = get[T](&w, lane, lanes)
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
