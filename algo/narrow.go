package algo

// This file widens keys of one or two bytes. Kernels of their own would double the size of the package.

import (
	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/internal/library"
	"github.com/braid-gpu/braid/kernel"
)

// asWords returns an array without gaps for the bits of some numbers of up to four bytes.
// It also returns the op that copies the numbers there, and the one that copies them back.
func asWords[T kernel.Number](a *braid.Array[T]) (words *braid.Array[uint32], load, store braid.Op) {
	switch sizeOf[T]() {
	case 1:
		return widened(braid.Reinterpret[uint8](a))
	case 2:
		return widened(braid.Reinterpret[uint16](a))
	}
	return library.InPlace(braid.Reinterpret[uint32](a))
}

func widened[N uint8 | uint16](a *braid.Array[N]) (words *braid.Array[uint32], load, store braid.Op) {
	packed, pack, unpack := library.InPlace(a)
	words = library.Scratch[uint32](a.Shape()...)
	all := braid.Span(0, a.Len())
	return words, braid.Seq(pack, widenOp(all, words, packed)), braid.Seq(narrowOp(all, packed, words), unpack)
}

//braid:kernel
func widen[N uint8 | uint16](i kernel.Index, dst []uint32, src []N) { dst[i] = uint32(src[i]) }

//braid:kernel
func narrow[N uint8 | uint16](i kernel.Index, dst []N, src []uint32) { dst[i] = N(src[i]) }
