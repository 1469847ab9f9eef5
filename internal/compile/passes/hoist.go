package passes

// This file moves the bounds of loops out of them. NVIDIA's assembler unrolls a
// loop only if its bound is computed before it.

import (
	"slices"

	"github.com/braid-gpu/braid/internal/compile/analysis"
	"github.com/braid-gpu/braid/internal/compile/ir"
)

func hoistBounds(k *ir.Kernel) {
	constant := analysis.Constant(k)
	for _, l := range slices.Backward(analysis.Loops(k)) {
		entry := l.Preds[0]
		if entry.Terminator().Op == ir.Jump && slices.Contains(l.Blocks, l.Preds[1]) {
			entry.Instrs = slices.Insert(entry.Instrs, len(entry.Instrs)-1, takeBounds(l, constant)...)
		}
	}
	k.Number()
}

// speculable reports whether v is cheap, and harmless where it was not asked for.
func speculable(v *ir.Value) bool {
	return v.Op <= ir.MulHigh && v.Op != ir.Div && v.Op != ir.Rem && v.Op != ir.Sqrt
}

// takeBounds removes and returns what the loop's tests need that is the same in every pass.
func takeBounds(l analysis.Loop, constant []bool) (taken []*ir.Value) {
	inside, wanted := map[*ir.Value]bool{}, map[*ir.Value]bool{}
	for _, b := range slices.Backward(l.Blocks) {
		leaves := slices.ContainsFunc(b.Terminator().Targets, func(t *ir.Block) bool { return !slices.Contains(l.Blocks, t) })
		for _, v := range slices.Backward(slices.Concat(b.Params, b.Instrs)) {
			inside[v] = true
			wanted[v] = wanted[v] || leaves && v.Op == ir.Branch || b == l.Header && v.Op.IsCheck()
			for _, a := range v.Args {
				wanted[a] = wanted[a] || wanted[v]
			}
		}
	}
	for _, b := range l.Blocks {
		first := b == l.Header // nothing that stays, and has an effect, comes before
		b.Instrs = slices.DeleteFunc(b.Instrs, func(v *ir.Value) bool {
			safe := speculable(v) || first && (v.Op.IsCheck() || v.Op == ir.Load && constant[v.Param])
			if !safe || !wanted[v] || slices.ContainsFunc(v.Args, func(a *ir.Value) bool { return inside[a] }) {
				first = first && !v.HasEffect()
				return false
			}
			inside[v], taken = false, append(taken, v)
			return true
		})
	}
	return taken
}
