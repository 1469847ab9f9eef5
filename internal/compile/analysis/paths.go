package analysis

// This file finds what happens on every path from a kernel's entry to a return.
// A path that ends in a panic does not count, since nothing is promised of a launch that faults.

import (
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// unavoidableBlocks reports, by block ID, whether every path that returns goes through the block.
func unavoidableBlocks(k *ir.Kernel) []bool {
	const entry = 0
	var returns []*ir.Block
	for _, b := range k.Blocks {
		if b.Terminator().Op == ir.Return {
			returns = append(returns, b)
		}
	}
	dominators := k.Dominators()
	last := entry // the nearest block that dominates every return
	if len(returns) > 0 {
		last = dominators.CommonTo(returns)
	}

	unavoidable := make([]bool, len(k.Blocks))
	for id := last; id != entry; id = dominators[id] {
		unavoidable[id] = true
	}
	unavoidable[entry] = true
	return unavoidable
}

// alwaysRuns reports whether every path that returns has an instruction that matches. It need not be the same one on each.
func alwaysRuns(k *ir.Kernel, matches func(*ir.Value) bool) bool {
	seen := make([]bool, len(k.Blocks))
	var returnsWithout func(*ir.Block) bool
	returnsWithout = func(b *ir.Block) bool {
		if seen[b.ID] || slices.ContainsFunc(b.Instrs, matches) {
			return false
		}
		seen[b.ID] = true
		end := b.Terminator()
		return end.Op == ir.Return || slices.ContainsFunc(end.Targets, returnsWithout)
	}
	return !returnsWithout(k.Blocks[0])
}
