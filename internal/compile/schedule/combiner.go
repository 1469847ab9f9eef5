package schedule

// This file writes the Combine method of a user's reduction, wherever two values meet.
//
// A combiner may index local arrays, as one that merges two sorted lists does. If a check of
// those fails, the thread reports the fault and keeps its totals as they were. It goes on, since
// others may be waiting for it at a shuffle or a barrier, and the launch's results no longer matter.

import (
	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/region"
)

// A combiner writes copies of one reduction's function, which all share its local memory.
type combiner struct {
	*stageWriter // that of the function, within the stage that has the reduction
	tree         *region.Tree
}

func (s *stageWriter) newCombiner(fn *ir.Kernel) *combiner {
	stage := Stage{Kernel: fn, Params: make([]StageParam, len(fn.Params))}
	inner := &stageWriter{writer: s.writer, Stage: stage, number: s.number, variables: map[int]int{}, outsideIndices: true}
	for i, p := range fn.Params {
		if p.Role == ir.Local {
			inner.variables[i] = s.Declare(p)
		}
	}
	return &combiner{stageWriter: inner, tree: region.Of(fn)}
}

// add combines a value, given by its fields, with some totals.
func (c *combiner) add(totals []*ir.Var, fields []*ir.Value) {
	args := append(c.getAll(totals), fields...)
	b := &bodyWriter{stageWriter: c.stageWriter, source: c.tree.Kernel}
	c.untilDone(func() {
		c.Inline(c.tree, func(v *ir.Value, copyOf func(*ir.Value) *ir.Value) *ir.Value {
			b.copyOf = copyOf
			switch v.Op {
			case ir.Arg:
				return args[v.Param]
			case ir.Return:
				c.setAll(totals, region.CopiesOf(v.Args, copyOf))
				c.Break(c.done)
				return nil
			}
			return b.instruction(v)
		})
	})
}
