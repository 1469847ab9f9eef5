package plan

// This file makes the code of a fused launch.

import (
	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/errs"
)

// FusedCode returns the code for launches whose Parts have the given codes. The
// reductions of k must be theirs, in order. With one part, it is for a launch that has
// no Parts, and does the work of that one but recomputes others. Only a GPU can run that.
func FusedCode(k *ir.Kernel, parts []*Code) *Code {
	var combiners []func(total, part []byte)
	for _, part := range parts {
		for i, p := range part.IR.Params {
			if p.Combiner != nil {
				combiners = append(combiners, part.results[i].combine)
			}
		}
	}
	c := newCode(k, runParts, combiners...)
	c.parts = parts
	return c
}

// WithIR returns a code like one that [FusedCode] made, but with IR that has been fitted to some of its indices.
func (c *Code) WithIR(k *ir.Kernel) *Code { return FusedCode(k, c.parts) }

// writtenAt returns the user's kernel that an instruction of the code, or of a variant of it, is from.
func (c *Code) writtenAt(at *ir.Value) *Code {
	if c.parts == nil {
		return c
	}
	written := c.parts[at.Pos.Part]
	for written.parts != nil { // it recomputes others, which cannot fault
		written = written.parts[0]
	}
	return written
}

// RankAt returns how many indices that kernel has. One that runs once has none, even as a part of a launch that has some.
func (c *Code) RankAt(at *ir.Value) int { return c.writtenAt(at).IR.Rank }

// Fault describes the failure of a check or a panic of the code, or of a variant of it.
// The caller adds the index and the pass.
func (c *Code) Fault(at *ir.Value, reason string) *errs.Fault {
	written := c.writtenAt(at)
	return written.ForUser(&errs.Fault{
		Kernel: written.IR.Name, File: at.Pos.File, Line: at.Pos.Line, Reason: reason,
		Argument: at.Subject.Argument, Dimension: at.Subject.Dimension,
	})
}

// ForUser returns a fault of the code without its line, if that is in Braid's library. The error around it has the user's.
func (c *Code) ForUser(fault *errs.Fault) *errs.Fault {
	if c.OfLibrary {
		fault.File = ""
		fault.Line = 0
	}
	return fault
}

// coversPart reports whether a fused launch runs each index of a part once.
func (l *Launch) coversPart(part Part) bool {
	if part.At == nil {
		return part.SameIndices(l)
	}
	at := *part.At
	hasOneIndex := at.Size() == 1 && part.Range.Size() == 1
	return l.Prefix == nil && part.Prefix == nil && l.Range.Contains(at) && (at == part.Range || hasOneIndex)
}

// runParts is the native code of a fused launch. Each part works on the chunk in turn, while that is in the cache.
//
// A chunk is consecutive indices in row-major order. Those of them that lie in a smaller
// box are consecutive in that box too, so a part with a smaller range just gets a smaller chunk.
func runParts(c *Chunk) {
	fused := c.Launch
	start, stop := c.next, c.stop
	for i, part := range fused.Parts {
		c.Part = i
		c.Launch = part.Launch
		c.Reset(start, stop)
		if part.At != nil {
			c.Reset(indicesBefore(*part.At, fused.Range, start), indicesBefore(*part.At, fused.Range, stop))
		}
		// A kernel with indices must leave its results even if it has none here. One without would run regardless.
		if part.Range.Rank > 0 || c.next < c.stop {
			c.Run(c)
		}
		c.Results = c.Results[part.Code.ResultBytes:]
	}
}

// indicesBefore returns how many indices of an inner box are among the first so many of an outer one, in row-major order.
func indicesBefore(inner, outer Box, position int) int {
	count := 0
	innerSlice, outerSlice := inner.Size(), outer.Size() // the indices that have one value in each dimension so far
	for dim := range outer.Rank {
		innerSlice /= inner.Extent(dim)
		outerSlice /= outer.Extent(dim)
		index := outer.Lo[dim] + position/outerSlice
		position %= outerSlice
		count += innerSlice * (min(max(index, inner.Lo[dim]), inner.Hi[dim]) - inner.Lo[dim])
		if index < inner.Lo[dim] || index >= inner.Hi[dim] {
			break
		}
	}
	return count
}
