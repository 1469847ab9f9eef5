package algo

// This file selects elements. It packs the flags into masks of 64 bits, and scans how many each has set.
// An element then finds its place from its own mask alone. With masks of 4 bits:
//
//	src      a b c d | e f g h
//	masks    1 0 1 1 | 0 1 1 0
//	ends           3 |       5          two bits are set from f on, so it goes to 5 − 2
//	dst      a c d f g

import (
	"cmp"
	"math/bits"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/internal/library"
	"github.com/braid-gpu/braid/kernel"
	"github.com/braid-gpu/braid/scan"
)

// Select returns an op that copies to the start of dst those elements of src whose element of keep
// is true, in their order, and sets the one element of count to their number. The rest of dst stays as it is.
//
// The arrays are taken in row-major order. Keep must have as many elements as src, and dst at least as many.
// Count suits [braid.Prefix], [SortPrefix] and the like.
func Select[T any](dst *braid.Array[T], count *braid.Array[int], src *braid.Array[T], keep *braid.Array[bool]) braid.Op {
	return selectAmong(dst, count, src, keep, library.All()).Named("algo.Select")
}

// SelectPrefix is [Select] among the first elements of src, as many as the one element of length says when the
// op starts. That may be count itself. A length that is negative or above src.Len() is a [*braid.Fault].
func SelectPrefix[T any, C kernel.Integer](dst *braid.Array[T], count *braid.Array[int], src *braid.Array[T], keep *braid.Array[bool], length *braid.Array[C]) braid.Op {
	return selectAmong(dst, count, src, keep, library.CountOf("length", length, src.Len())).Named("algo.SelectPrefix")
}

const maskBits = 64

func selectAmong[T any](dst *braid.Array[T], count *braid.Array[int], src *braid.Array[T], keep *braid.Array[bool], length library.Count) braid.Op {
	err := cmp.Or(library.Check("dst", dst), library.CheckOne("count", count), library.Check("src", src), library.Check("keep", keep))
	switch {
	case err != nil:
		return braid.Fail(err)
	case keep.Len() != src.Len():
		return library.Invalid("keep has %d elements and src has %d", keep.Len(), src.Len())
	case dst.Len() < src.Len():
		return library.Invalid("dst has %d elements, which is fewer than the %d of src", dst.Len(), src.Len())
	}
	out, loadDst, store := library.PartialOutput(dst)
	in, loadSrc := library.PackedApart(src, out)
	n := max(library.CeilDiv(src.Len(), maskBits), 1) // so that there is a last end
	masks, ends := library.Scratch[uint64](n), library.Scratch[int](n)
	return braid.Seq(
		length.Load,
		loadSrc,
		loadDst,
		makeMasks(masks, ends, keep, length),
		scan.Inclusive(ends, ends),
		moveKept(out, in, masks, ends),
		store,
		braid.Copy(count.Reshape(), ends.Sub(n-1)),
	)
}

// makeMasks returns the op that packs the flags, and counts those that are set in each mask.
func makeMasks(masks *braid.Array[uint64], counts *braid.Array[int], keep *braid.Array[bool], length library.Count) braid.Op {
	flags, load := library.Packed(keep)
	if !library.StartsAtMultiple(flags, 8) {
		flags, load = library.Saved(flags)
	}
	whole := flags.Reshape(-1).View(braid.Span(0, flags.Len()/maskBits*maskBits))
	return braid.Seq(load, packFlagsOp(masks.Range(), masks, counts, flags, braid.Reinterpret[[8]uint64](whole), length.Array))
}

// packFlags also gets the flags as words of eight, for each mask that they fill.
//
//braid:kernel
func packFlags(i kernel.Index, masks []uint64, counts []int, flags []bool, words [][8]uint64, length []int) {
	first, n := i*maskBits, library.Length(len(flags), length)
	var mask uint64
	if first+maskBits <= n && i < len(words) {
		for j, eight := range words[i] {
			mask |= packEight(eight) << (8 * j)
		}
	} else {
		for j := first; j < min(first+maskBits, n); j++ {
			if flags[j] {
				mask |= 1 << (j & (maskBits - 1))
			}
		}
	}
	masks[i] = mask
	counts[i] = bits.OnesCount64(mask)
}

// packEight returns a bit for each of eight bytes that are 0 or 1. The product has a
// copy of byte j at bit 56+j, and no two of its terms meet, so nothing is carried.
func packEight(bytes uint64) uint64 { return bytes * 0x0102040810204080 >> 56 }

// moveKept returns the op that copies the elements whose bits are set.
func moveKept[T any](dst, src *braid.Array[T], masks *braid.Array[uint64], ends *braid.Array[int]) braid.Op {
	byMasks := moveByMasksOp(masks.Range(), dst, src, masks, ends)
	if sizeOf[T]() > mostHeldBytes {
		return byMasks
	}
	grid := braid.Cover(library.CeilDiv(src.Len(), warpElements) * kernel.WarpSize).Threads(selectThreads)
	return library.ByDevice(moveByWarpsOp(grid, dst, src, masks, ends), byMasks)
}

//braid:kernel
func moveByMasks[T any](i kernel.Index, dst, src []T, masks []uint64, ends []int) {
	place := ends[i] - bits.OnesCount64(masks[i])
	for rest := masks[i]; rest != 0; rest &= rest - 1 {
		dst[place] = src[i*maskBits+bits.TrailingZeros64(rest)]
		place++
	}
}

const (
	selectThreads = 256
	heldElements  = 16 // that a thread loads before it stores any, to keep the memory busy
	mostHeldBytes = 32 // of an element, for which a thread has the registers

	warpElements = heldElements * kernel.WarpSize
	warpMasks    = warpElements / maskBits
)

// moveByWarps gives each warp some masks, which it goes through 32 elements at a time.
//
//braid:kernel
func moveByWarps[T any](t kernel.Thread, dst, src []T, masks []uint64, ends []int) {
	warp, lane := t.Global().X>>5, uint32(t.Local().X)%kernel.WarpSize
	first, firstMask := warp*warpElements, warp*warpMasks
	if first > len(src)-warpElements || firstMask > len(masks)-warpMasks {
		for i := first + int(lane); i < len(src); i += kernel.WarpSize {
			if rest := masks[i/maskBits] >> (i % maskBits); rest&1 != 0 {
				dst[ends[i/maskBits]-bits.OnesCount64(rest)] = src[i]
			}
		}
		return
	}

	var held [heldElements]T
	for j := range held {
		held[j] = src[first+int(lane)+j*kernel.WarpSize]
	}
	own := [warpMasks]uint64(masks[firstMask:])
	start := ends[firstMask] - bits.OnesCount64(own[0])
	room := (*[warpElements]T)(dst[start:])
	var moved uint32
	for j := range held {
		mask := uint32(own[j/2] >> (j % 2 * 32))
		place := moved + uint32(bits.OnesCount32(mask&(1<<lane-1)))
		if mask&(1<<lane) != 0 {
			room[place%warpElements] = held[j]
		}
		moved += uint32(bits.OnesCount32(mask))
	}
}
