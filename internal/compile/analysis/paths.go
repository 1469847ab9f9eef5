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

// rejoiningBlocks reports, by block ID, whether every path that returns from the block's immediate dominator goes
// through the block, as at the end of an if. It does not follow the edges that go back, so it is only good for guessing.
func rejoiningBlocks(k *ir.Kernel, dominators ir.Dominators) []bool {
	const never = -1
	exit := len(k.Blocks)
	next := make([]int, exit) // the nearest later block on every path that returns, or never if none does
	for id, b := range slices.Backward(k.Blocks) {
		next[id] = never
		if b.Terminator().Op == ir.Return {
			next[id] = exit
		}
		for _, target := range b.Terminator().Targets {
			other := target.ID
			if other <= id || next[other] == never {
				continue
			}
			if next[id] == never {
				next[id] = other
			}
			for next[id] != other {
				if next[id] < other {
					next[id] = next[next[id]]
				} else {
					other = next[other]
				}
			}
		}
	}
	rejoins := make([]bool, exit)
	for id := 1; id < exit; id++ {
		rejoins[id] = next[dominators[id]] == id
	}
	return rejoins
}
