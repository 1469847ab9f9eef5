package passes

// A builder leaves scaffolding: block parameters that only ever get one value, blocks that
// merely follow each other, and values that nothing uses. Prune removes just that:
//
//	before                      after
//	array "x" i64 0             array "x" i64 0
//	b0:                         b0:
//	  v0 = const i64 2            v0 = const i64 2
//	  v1 = index i64 0            v1 = add i64 v0 v0
//	  jump b1 v0                  store p0 v1
//	b1:                           return
//	  v2 = phi i64
//	  v3 = add i64 v2 v2
//	  store p0 v3
//	  return
//
// Unlike Simplify it neither folds nor shares, so whatever is needed is computed where its
// writer put it. Sharing keeps values alive for longer, which can cost registers.
//
// It is legal on any kernel, scheduled or not.

import (
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// Prune returns k without trivial block parameters, needless jumps and unused values.
func Prune(k *ir.Kernel) *ir.Kernel {
	k = k.Clone()
	pruneInPlace(k)
	return k
}

// pruneInPlace is Prune for a kernel that the caller has just made, and has not shared.
func pruneInPlace(k *ir.Kernel) {
	whileShrinking(k, func() {
		removeTrivialParams(k)
		joinBlocks(k)
		removeUnused(k)
	})
}

// removeTrivialParams replaces each block parameter that can have only one value by that value.
func removeTrivialParams(k *ir.Kernel) {
	replacements := ir.Substitution{}
	preds := k.Predecessors()
	for _, b := range k.Blocks {
		for i, phi := range b.Params {
			var distinct []*ir.Value
			for _, pred := range preds[b.ID] {
				passed := replacements.Of(pred.Terminator().Args[i])
				// A loop that passes the parameter back to itself gives it no new value.
				if passed != phi && !slices.Contains(distinct, passed) {
					distinct = append(distinct, passed)
				}
				if len(distinct) > 1 { // a fault handler has a predecessor for every check
					break
				}
			}
			if len(distinct) == 1 {
				replacements[phi] = distinct[0]
			}
		}
	}
	replacements.Apply(k)
	removeParams(k, func(phi *ir.Value) bool { return replacements[phi] != nil })
}

// removeParams deletes some block parameters, together with the arguments that are passed to them.
func removeParams(k *ir.Kernel, shouldRemove func(phi *ir.Value) bool) {
	for _, b := range k.Blocks {
		jump := b.Terminator()
		if jump.Op != ir.Jump {
			continue
		}
		var kept []*ir.Value
		for i, phi := range jump.Targets[0].Params {
			if !shouldRemove(phi) {
				kept = append(kept, jump.Args[i])
			}
		}
		jump.Args = kept
	}
	for _, b := range k.Blocks {
		b.Params = slices.DeleteFunc(b.Params, shouldRemove)
	}
}

// joinBlocks appends to each block any that only it jumps to. It leaves k ordered and numbered.
func joinBlocks(k *ir.Kernel) {
	replacements := ir.Substitution{}
	preds := k.Predecessors()
	isOnlyWayIn := func(end *ir.Value) bool { return end.Op == ir.Jump && len(preds[end.Targets[0].ID]) == 1 }
	for _, b := range k.Blocks {
		for isOnlyWayIn(b.Terminator()) {
			jump := b.Terminator()
			next := jump.Targets[0]
			for i, phi := range next.Params {
				replacements[phi] = jump.Args[i]
			}
			b.Instrs = append(b.Body(), next.Instrs...)

			// Nothing reaches next any more, but it needs a terminator until Order drops it.
			next.Params = nil
			next.Instrs = []*ir.Value{{Op: ir.Return}}
		}
	}
	replacements.Apply(k)
	k.Order()
}

// removeUnused deletes the values on which no effect depends. It leaves k numbered.
func removeUnused(k *ir.Kernel) {
	used := findUsed(k)
	isUnused := func(v *ir.Value) bool { return !v.HasEffect() && !used[v.ID] }
	removeParams(k, isUnused)
	for _, b := range k.Blocks {
		b.Instrs = slices.DeleteFunc(b.Instrs, isUnused)
	}
	k.Number()
}

// findUsed reports, by ID, whether an instruction with an effect depends on each value.
//
// A jump does not count as a use. Its argument is used only if the parameter that
// gets it is, so that a loop counter that serves nothing but itself is unused.
func findUsed(k *ir.Kernel) []bool {
	var pending []*ir.Value
	for v := range k.Instrs() {
		if v.HasEffect() && v.Op != ir.Jump {
			pending = append(pending, v)
		}
	}
	incoming := k.Incoming()
	used := make([]bool, k.Values)
	for len(pending) > 0 {
		v := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if used[v.ID] {
			continue
		}
		used[v.ID] = true
		pending = append(pending, v.Args...)
		pending = append(pending, incoming[v]...)
	}
	return used
}
