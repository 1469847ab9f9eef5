package plan

// This file makes the code of a fused launch.

import (
	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/errs"
)

// FusedCode returns the code for launches whose Parts have the given codes. The
// reductions of k must be theirs, in order.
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

// Fault describes the failure of a check or a panic of the code, or of a variant of it.
// The caller adds the index and the pass.
func (c *Code) Fault(at *ir.Value, reason string) *errs.Fault {
	kernel := c.IR
	if c.parts != nil {
		kernel = c.parts[at.Pos.Part].IR
	}
	return &errs.Fault{
		Kernel: kernel.Name, File: at.Pos.File, Line: at.Pos.Line, Reason: reason,
		Argument: at.Subject.Argument, Dimension: at.Subject.Dimension,
	}
}

// runParts is the native code of a fused launch. Each part works on the chunk in turn, while that is in the cache.
func runParts(c *Chunk) {
	start := c.next
	for i, part := range c.Launch.Parts {
		c.Part = i
		c.Launch = part.Launch
		c.next = start
		part.Code.Native(c)
		c.Results = c.Results[part.Code.ResultBytes:]
	}
}
