package library

// This file tells how arrays lie in memory, and makes plain ones of those that an algorithm cannot take.
// Every array here must have passed Check.

import (
	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
	"github.com/braid-gpu/braid/internal/run/core"
)

func insideOf[T any](a *braid.Array[T]) *core.Array { return (*core.TypedArray[T])(a).Untyped() }

func viewOf[T any](a *braid.Array[T]) *plan.View { return insideOf(a).Shape() }

// Scratch is [braid.Temp] without the zeros: its elements are unspecified until the op that made it has written them.
func Scratch[T any](extents ...int) *braid.Array[T] {
	a := braid.Temp[T](extents...)
	if v := viewOf(a); v != nil {
		v.Buffer.IsScratch = true
	}
	return a
}

// HasGaps reports whether there are bytes between an array's rows, so that it can be neither a slice nor reshaped.
func HasGaps[T any](a *braid.Array[T]) bool { return !viewOf(a).Contiguous() }

// StartsAtMultiple reports whether the address of an array's first element is a multiple of a power of two, of at most 16.
func StartsAtMultiple[T any](a *braid.Array[T], bytes int) bool { return viewOf(a).Offset%bytes == 0 }

// Overlap reports whether two arrays share a byte.
func Overlap[T, U any](a *braid.Array[T], b *braid.Array[U]) bool {
	return viewOf(a).Overlaps(viewOf(b))
}

// Same reports whether two arrays have the same elements in the same row-major order.
func Same[T any](a, b *braid.Array[T]) bool {
	v, w := viewOf(a), viewOf(b)
	if v.Contiguous() && w.Contiguous() {
		v, w = v.Flat(), w.Flat()
	}
	return *v == *w
}

// Saved returns scratch of an array's shape, and the op that copies the array there.
func Saved[T any](a *braid.Array[T]) (saved *braid.Array[T], save braid.Op) {
	saved = Scratch[T](a.Shape()...)
	return saved, braid.Copy(saved, a)
}

// Packed is [Saved] for an array with gaps. For any other it returns the array itself, and an op that does nothing.
func Packed[T any](a *braid.Array[T]) (packed *braid.Array[T], load braid.Op) {
	if HasGaps(a) {
		return Saved(a)
	}
	return a, braid.Op{}
}

// Apart is [Saved] if src shares memory with dst. Otherwise it returns src itself, and an op that does nothing.
func Apart[T, U any](src *braid.Array[T], dst *braid.Array[U]) (apart *braid.Array[T], load braid.Op) {
	if Overlap(src, dst) {
		return Saved(src)
	}
	return src, braid.Op{}
}

// PackedApart is like [Apart], and the array has no gaps either.
func PackedApart[T, U any](src *braid.Array[T], dst *braid.Array[U]) (packed *braid.Array[T], load braid.Op) {
	if Overlap(src, dst) {
		return Saved(src)
	}
	return Packed(src)
}

// SameOrApart is [PackedApart] for an algorithm that reads each element before it writes the one at that
// position of dst, which has no gaps. So src needs no copy if it is dst itself.
func SameOrApart[T any](src, dst *braid.Array[T]) (packed *braid.Array[T], load braid.Op) {
	if Same(src, dst) {
		return dst, braid.Op{}
	}
	return PackedApart(src, dst)
}

// Output returns an array without gaps for an algorithm to overwrite in place of dst, and the op that
// then copies it to dst. It is dst itself, unless that has gaps or the algorithm is still to read its memory.
func Output[T any](dst *braid.Array[T], isInUse bool) (out *braid.Array[T], store braid.Op) {
	if !isInUse && !HasGaps(dst) {
		return dst, braid.Op{}
	}
	out = Scratch[T](dst.Shape()...)
	return out, braid.Copy(dst, out)
}

// InPlace returns an array without gaps for an algorithm to change in place of a, and the ops that go before and after that.
func InPlace[T any](a *braid.Array[T]) (packed *braid.Array[T], load, store braid.Op) {
	if !HasGaps(a) {
		return a, braid.Op{}, braid.Op{}
	}
	packed, load = Saved(a)
	return packed, load, braid.Copy(a, packed)
}

// PartialOutput is [InPlace] for an algorithm that overwrites some elements of dst, and reads none.
//
// The load reads dst only so that the store can put the other elements back. By touching dst first,
// it does not seem to count on the values of a [braid.Temp], which could be an error.
func PartialOutput[T any](dst *braid.Array[T]) (out *braid.Array[T], load, store braid.Op) {
	out, load, store = InPlace(dst)
	if out != dst {
		load = braid.Seq(touch(viewOf(dst)), load)
	}
	return out, load, store
}

// Touch returns an op that changes nothing, for an algorithm that has no work. Like any other op that
// writes the arrays, it fails if they are of another device, and counts as writing a [braid.Temp].
func Touch[T, U any](a *braid.Array[T], b *braid.Array[U]) braid.Op {
	return braid.Seq(touch(viewOf(a)), touch(viewOf(b)))
}

func touch(v *plan.View) braid.Op {
	task := plan.Touch(v.Buffer)
	plan.SetMade(task, errs.Caller())
	return braid.Op(core.NewOp(task))
}
