package passes

// This file tidies a kernel. It repeats four steps until nothing shrinks:
// remove block parameters that have one value, fold and share instructions,
// join blocks that follow each other, and drop what nothing uses.

import (
	"math"
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

func simplify(k *ir.Kernel) {
	k.Order()
	for before := math.MaxInt; k.Values < before; {
		before = k.Values
		removeTrivialParams(k)
		fold(k)
		k.Order()
		joinBlocks(k)
		k.Order()
		removeUnused(k)
		k.Number()
	}
}

func removeTrivialParams(k *ir.Kernel) {
	replace, preds := ir.Substitution{}, k.Predecessors()
	for _, b := range k.Blocks {
		for i, phi := range b.Params {
			var distinct []*ir.Value
			for _, p := range preds[b.ID] {
				if v := replace.Of(p.Terminator().Args[i]); v != phi && !slices.Contains(distinct, v) {
					distinct = append(distinct, v)
				}
			}
			if len(distinct) == 1 {
				replace[phi] = distinct[0]
			}
		}
	}
	replace.Apply(k)
	removeParams(k, func(phi *ir.Value) bool { return replace[phi] != nil })
}

// removeParams deletes block parameters together with the arguments passed to them.
func removeParams(k *ir.Kernel, doomed func(*ir.Value) bool) {
	for _, b := range k.Blocks {
		if jump := b.Terminator(); jump.Op == ir.Jump {
			var kept []*ir.Value
			for i, phi := range jump.Targets[0].Params {
				if !doomed(phi) {
					kept = append(kept, jump.Args[i])
				}
			}
			jump.Args = kept
		}
	}
	for _, b := range k.Blocks {
		b.Params = slices.DeleteFunc(b.Params, doomed)
	}
}

func joinBlocks(k *ir.Kernel) {
	replace, preds := ir.Substitution{}, k.Predecessors()
	for _, b := range k.Blocks {
		for jump := b.Terminator(); jump.Op == ir.Jump && len(preds[jump.Targets[0].ID]) == 1; jump = b.Terminator() {
			next := jump.Targets[0]
			for i, phi := range next.Params {
				replace[phi] = jump.Args[i]
			}
			b.Instrs = append(b.Instrs[:len(b.Instrs)-1], next.Instrs...)
			next.Params, next.Instrs = nil, []*ir.Value{{Op: ir.Return}}
		}
	}
	replace.Apply(k)
}

func removeUnused(k *ir.Kernel) {
	feeds := map[*ir.Value][]*ir.Value{} // the values passed to each block parameter
	var work []*ir.Value
	for v := range k.Instrs() {
		switch {
		case v.Op == ir.Jump:
			for i, phi := range v.Targets[0].Params {
				feeds[phi] = append(feeds[phi], v.Args[i])
			}
		case v.HasEffect():
			work = append(work, v)
		}
	}
	used := make([]bool, k.Values)
	for len(work) > 0 {
		v := work[len(work)-1]
		work = work[:len(work)-1]
		if !used[v.ID] {
			used[v.ID] = true
			work = append(append(work, v.Args...), feeds[v]...)
		}
	}
	unused := func(v *ir.Value) bool { return !v.HasEffect() && !used[v.ID] }
	removeParams(k, unused)
	for _, b := range k.Blocks {
		b.Instrs = slices.DeleteFunc(b.Instrs, unused)
	}
}
