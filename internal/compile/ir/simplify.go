package ir

// This file tidies a kernel. It repeats four steps until nothing shrinks:
// remove block parameters that have one value, fold and share instructions,
// join blocks that follow each other, and drop what nothing uses.

import (
	"math"
	"slices"
)

func (k *Kernel) simplify() {
	k.order()
	for before := math.MaxInt; k.Values < before; {
		before = k.Values
		k.removeTrivialParams()
		k.fold()
		k.order()
		k.joinBlocks()
		k.order()
		k.removeUnused()
		k.number()
	}
}

// A substitution maps values to their replacements.
type substitution map[*Value]*Value

func (s substitution) of(v *Value) *Value {
	for s[v] != nil {
		v = s[v]
	}
	return v
}

func (s substitution) rewrite(v *Value) {
	for i, a := range v.Args {
		v.Args[i] = s.of(a)
	}
}

func (s substitution) apply(k *Kernel) {
	for v := range k.Instrs() {
		s.rewrite(v)
	}
}

func (k *Kernel) removeTrivialParams() {
	replace, preds := substitution{}, k.preds()
	for _, b := range k.Blocks {
		for i, phi := range b.Params {
			var distinct []*Value
			for _, p := range preds[b.ID] {
				if v := replace.of(p.Terminator().Args[i]); v != phi && !slices.Contains(distinct, v) {
					distinct = append(distinct, v)
				}
			}
			if len(distinct) == 1 {
				replace[phi] = distinct[0]
			}
		}
	}
	replace.apply(k)
	k.removeParams(func(phi *Value) bool { return replace[phi] != nil })
}

// removeParams deletes block parameters together with the arguments passed to them.
func (k *Kernel) removeParams(doomed func(*Value) bool) {
	for _, b := range k.Blocks {
		if jump := b.Terminator(); jump.Op == Jump {
			var kept []*Value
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

func (k *Kernel) joinBlocks() {
	replace, preds := substitution{}, k.preds()
	for _, b := range k.Blocks {
		for jump := b.Terminator(); jump.Op == Jump && len(preds[jump.Targets[0].ID]) == 1; jump = b.Terminator() {
			next := jump.Targets[0]
			for i, phi := range next.Params {
				replace[phi] = jump.Args[i]
			}
			b.Instrs = append(b.Instrs[:len(b.Instrs)-1], next.Instrs...)
			next.Params, next.Instrs = nil, []*Value{{Op: Return}}
		}
	}
	replace.apply(k)
}

func (k *Kernel) removeUnused() {
	feeds := map[*Value][]*Value{} // the values passed to each block parameter
	var work []*Value
	for v := range k.Instrs() {
		switch {
		case v.Op == Jump:
			for i, phi := range v.Targets[0].Params {
				feeds[phi] = append(feeds[phi], v.Args[i])
			}
		case v.hasEffect():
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
	unused := func(v *Value) bool { return !v.hasEffect() && !used[v.ID] }
	k.removeParams(unused)
	for _, b := range k.Blocks {
		b.Instrs = slices.DeleteFunc(b.Instrs, unused)
	}
}
