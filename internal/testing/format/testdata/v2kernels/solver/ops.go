package solver

import "github.com/braid-gpu/braid"

// Step moves each element along a system's slope.
func Step[S System](system S, y *braid.Array[float64]) braid.Op { return stepOp(y.Range(), system, y) }

// Gather fills the even elements of dst with a fallback, and the odd ones from src in reverse.
func Gather[T any](dst *braid.Array[Tagged[T]], src *braid.Array[T], fallback T) braid.Op {
	return gatherOp(dst.Range(), dst, src, fallback)
}
