package rows

// This file has a counter grow at the end of a pass. In the IR of a range over a slice it does so at the start:
//
//	before                                     after
//	for old := -1; ; old = i {                 for i := 0; i < n; i++ {
//		i := old + 1                               …
//		if i >= n { break }                    }
//		…
//	}
//
// Go's compiler would keep both in registers, and a loop within a loop has none to spare.

import (
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// countAtEnds rewrites k in place. If all that is done with a parameter of a block
// is to add a constant there, each jump to the block makes that addition instead.
func countAtEnds(k *ir.Kernel) {
	uses := map[*ir.Value]int{}
	for v := range k.Instrs() {
		for _, arg := range v.Args {
			uses[arg]++
		}
	}
	predecessors := k.Predecessors()
	replacements := ir.Substitution{}
	for _, b := range k.Blocks {
		for i, phi := range b.Params {
			at := slices.IndexFunc(b.Instrs, func(v *ir.Value) bool {
				return v.Op == ir.Add && v.Type.IsInt() && v.Args[0] == phi && v.Args[1].Op == ir.Const
			})
			if at < 0 || uses[phi] > 1 {
				continue
			}
			sum := b.Instrs[at]
			b.Instrs = slices.Delete(b.Instrs, at, at+1)
			replacements[sum] = phi
			for _, from := range predecessors[b.ID] {
				addBeforeJump(from, i, sum)
			}
		}
	}
	for v := range k.Instrs() {
		replacements.Rewrite(v)
	}
	k.Number()
}

// addBeforeJump adds the constant of a sum to one argument of the jump that ends a block.
func addBeforeJump(b *ir.Block, arg int, sum *ir.Value) {
	jump := b.Terminator()
	passed := jump.Args[arg]
	step := &ir.Value{Op: ir.Const, Type: sum.Type, Imm: sum.Args[1].Imm}
	added := []*ir.Value{step, {Op: ir.Add, Type: sum.Type, Args: []*ir.Value{passed, step}, Pos: sum.Pos}}
	if passed.Op == ir.Const {
		added = []*ir.Value{{Op: ir.Const, Type: sum.Type, Imm: sum.Type.Canon(passed.Imm + step.Imm)}}
	}
	b.Instrs = slices.Insert(b.Instrs, len(b.Body()), added...)
	jump.Args[arg] = added[len(added)-1]
}
