package passes

// Only a kernel of one block can be jammed, and many have a short if and no other branch.
// This pass computes both sides of such a branch, and selects the result:
//
//	before                      after
//	array "x" i32 0             array "x" i32 0
//	scalar "negate" bool        scalar "negate" bool
//	b0:                         b0:
//	  v0 = load i32 p0            v0 = load i32 p0
//	  v1 = arg bool p1            v1 = arg bool p1
//	  branch b1 b2 v1             v2 = neg i32 v0
//	b1:                           v3 = select i32 v1 v2 v0
//	  v2 = neg i32 v0             store p0 v3
//	  jump b3 v2                  return
//	b2:
//	  jump b3 v0
//	b3:
//	  v3 = phi i32
//	  store p0 v3
//	  return
//
// That is legal if each side is one block that only the branch reaches, both jump to the same
// block, and all their instructions are speculable: none has an effect or reads memory.

import (
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// flatten returns k with selects in place of the branches whose sides have at most maxSpeculated instructions each.
func flatten(k *ir.Kernel, maxSpeculated int) *ir.Kernel {
	k = k.Clone()
	// Once an inner branch has gone and its blocks are joined, the one around it may qualify.
	for flattenInnermost(k, maxSpeculated) {
		simplifyInPlace(k)
	}
	return k
}

// flattenInnermost flattens, in place, the branches that qualify as k stands. It reports whether there were any.
func flattenInnermost(k *ir.Kernel, maxSpeculated int) (changed bool) {
	preds := k.Predecessors()
	isShortSide := func(side *ir.Block) bool {
		isPlainPath := len(preds[side.ID]) == 1 && side.Terminator().Op == ir.Jump
		return isPlainPath && len(side.Body()) <= maxSpeculated && allSpeculable(side.Body())
	}
	for _, b := range k.Blocks {
		branch := b.Terminator()
		if branch.Op != ir.Branch {
			continue
		}
		then, otherwise := branch.Targets[0], branch.Targets[1]
		if isShortSide(then) && isShortSide(otherwise) && jumpTarget(then) == jumpTarget(otherwise) {
			mergeSides(b, then, otherwise)
			changed = true
		}
	}
	return changed
}

func allSpeculable(instrs []*ir.Value) bool {
	return !slices.ContainsFunc(instrs, func(v *ir.Value) bool { return !v.Op.IsSpeculable() })
}

// jumpTarget returns where a block that ends in a jump goes.
func jumpTarget(b *ir.Block) *ir.Block { return b.Terminator().Targets[0] }

// mergeSides replaces the branch that ends b by the instructions of its two
// sides, a select for each value on which their jumps differ, and one jump.
func mergeSides(b, then, otherwise *ir.Block) {
	branch := b.Terminator()
	condition := branch.Args[0]
	b.Instrs = slices.Concat(b.Body(), then.Body(), otherwise.Body())

	jump := then.Terminator()
	for i, ifTrue := range jump.Args {
		ifFalse := otherwise.Terminator().Args[i]
		if ifTrue == ifFalse {
			continue
		}
		selected := &ir.Value{Op: ir.Select, Type: ifTrue.Type, Args: []*ir.Value{condition, ifTrue, ifFalse}, Pos: branch.Pos}
		b.Instrs = append(b.Instrs, selected)
		jump.Args[i] = selected
	}
	b.Instrs = append(b.Instrs, jump)
}
