package passes

// This file finds the guards of a fused kernel again, once other passes have been through it.
//
// A kernel that has no loop and only one way out is a chain of stretches. Each starts with a block
// that every index runs, its head, and lasts until the next such block:
//
//	a = load x[i]                the head of the first stretch, which ends with the first test
//	if lo <= i {
//		if i < hi {              the second test of a guard
//			store y[i] = a       the guard's body
//		}
//	}
//	store z[i] = a               the head of the second stretch

import (
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// A stretch is a block that every index runs, and those that only some run before the next such block.
type stretch struct {
	head  *ir.Block
	inner []*ir.Block // in the kernel's order
	end   *ir.Block   // the head of the next stretch; nil for the last
}

// A guard is a chain of tests, all of which an index must pass to run one block.
type guard struct {
	tests []*ir.Block // each ends with a branch; all but the first do nothing else that has an effect
	body  *ir.Block   // it jumps to the end of the stretch
}

// hasGuards reports whether [Fuse] made the kernel, and gave it a guard.
func hasGuards(k *ir.Kernel) bool {
	return slices.ContainsFunc(k.Params, func(p ir.Param) bool { return p.Name == BoundParam().Name })
}

// stretchesOf returns those of a kernel, or nil if it has a loop, a panic or several returns.
func stretchesOf(k *ir.Kernel) []stretch {
	if k.HasLoops() || k.Count(ir.Panic) > 0 || k.Count(ir.Return) != 1 {
		return nil
	}
	// Without loops, the block that returns is the last, and every index runs just those that dominate it.
	dominators := k.Dominators()
	last := len(k.Blocks) - 1
	stretches := []stretch{{head: k.Blocks[last]}}
	for end := last; end > 0; end = dominators[end] {
		head := dominators[end]
		stretches = append(stretches, stretch{head: k.Blocks[head], inner: k.Blocks[head+1 : end], end: k.Blocks[end]})
	}
	slices.Reverse(stretches)
	return stretches
}

// guard returns the guard that a stretch starts with, or nil if its branches have another form.
func (s stretch) guard() *guard {
	g := new(guard)
	for b := s.head; b != s.end; b = b.Terminator().Targets[0] {
		switch end := b.Terminator(); {
		case end.Op == ir.Jump && b != s.head && end.Targets[0] == s.end:
			g.body = b
			return g
		case end.Op != ir.Branch, b != s.head && !allSpeculable(b.Body()):
			return nil
		}
		g.tests = append(g.tests, b)
	}
	return nil
}

// conditions returns the values that must all be true for the body to run.
func (g *guard) conditions() []*ir.Value {
	conditions := make([]*ir.Value, len(g.tests))
	for i, test := range g.tests {
		conditions[i] = test.Terminator().Args[0]
	}
	return conditions
}

// conjunction computes whether all of some bools are true. There must be at least one.
func conjunction(b *ir.Builder, values []*ir.Value) *ir.Value {
	all := values[0]
	for _, v := range values[1:] {
		all = b.Op(ir.And, ir.Bool, all, v)
	}
	return all
}

// loadsArray reports whether an instruction is a load from an array.
func loadsArray(k *ir.Kernel, v *ir.Value) bool {
	return v.Op == ir.Load && k.Params[v.Param].Role == ir.Array
}

// loadedBytes returns how much an index loads from arrays, if it runs each instruction once.
func loadedBytes(k *ir.Kernel) int {
	bytes := 0
	for v := range k.Instrs() {
		if loadsArray(k, v) {
			bytes += registerBytes(v)
		}
	}
	return bytes
}

// registerBytes returns how much room a value takes in a GPU's registers.
func registerBytes(v *ir.Value) int { return max(v.Type.Size(), ir.U32.Size()) }
