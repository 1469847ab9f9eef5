// Package library holds what packages scan, algo, linalg and fft share.
//
// Each of their functions first checks its arguments, then turns views with gaps and
// arguments that overlap into plain arrays, and only then picks an algorithm:
//
//	if err := cmp.Or(library.Check("dst", dst), library.Check("src", src)); err != nil {
//		return braid.Fail(err)
//	}
//	in, load := library.Packed(src)
//	out, store := library.Output(dst, library.Overlap(dst, in))
//	return braid.Seq(load, library.ByDevice(withBlocks(out, in), withLoops(out, in)), store)
//
// Errors and faults name the user's line, because package errs skips the calls within these packages.
package library

import (
	"slices"

	"github.com/braid-gpu/braid"
	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/run/core"
)

// The library's generated files come with its source and cannot be stale for a user, so its packages keep that
// source out of programs. Those then start no slower and link no parser. Only braid gen -check notices a change.
//
//braid:nosource

// ByDevice returns an op that is onCPU on the CPU, and onGPU on any other device. The two must have the same effect.
func ByDevice(onGPU, onCPU braid.Op) braid.Op {
	return braid.Op(core.Choice(core.Op(onGPU), core.Op(onCPU)))
}

// Check returns an error, which names an argument, if its array is nil, closed or a bad view.
func Check[T any](name string, a *braid.Array[T]) error {
	return errs.About("argument "+name, insideOf(a).Err())
}

// CheckOne is [Check] for an array that must have one element.
func CheckOne[T any](name string, a *braid.Array[T]) error {
	if err := Check(name, a); err != nil {
		return err
	}
	if a.Len() != 1 {
		return errs.Invalid("%s must have one element, and has %d", name, a.Len())
	}
	return nil
}

// Invalid returns an op that fails with [braid.ErrInvalid] and a message.
func Invalid(format string, args ...any) braid.Op {
	return braid.Fail(errs.Invalid(format, args...))
}

// ShapeOf words the extents of an array that has passed [Check], as in "3×4".
func ShapeOf[T any](a *braid.Array[T]) string { return viewOf(a).Shape() }

// WithoutOnes returns a new slice of the extents that are not 1. A vector has at most one.
func WithoutOnes(extents []int) []int {
	return slices.DeleteFunc(slices.Clone(extents), func(extent int) bool { return extent == 1 })
}

// CeilDiv returns a/b rounded up, for a that is not negative and b that is positive.
func CeilDiv(a, b int) int { return (a + b - 1) / b }
