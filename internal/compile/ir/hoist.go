package ir

// This file moves the bounds of loops out of them. NVIDIA's assembler unrolls a
// loop only if its bound is computed before it.

import "slices"

func (k *Kernel) hoistBounds() {
	constant := k.Constant()
	for _, l := range slices.Backward(k.loops()) {
		entry := l.preds[0]
		if entry.Terminator().Op == Jump && slices.Contains(l.blocks, l.preds[1]) {
			entry.Instrs = slices.Insert(entry.Instrs, len(entry.Instrs)-1, l.takeBounds(constant)...)
		}
	}
	k.number()
}

// speculable reports whether v is cheap, and harmless where it was not asked for.
func speculable(v *Value) bool { return v.Op <= MulHigh && v.Op != Div && v.Op != Rem && v.Op != Sqrt }

// takeBounds removes and returns what the loop's tests need that is the same in every pass.
func (l loop) takeBounds(constant []bool) (taken []*Value) {
	inside, wanted := map[*Value]bool{}, map[*Value]bool{}
	for _, b := range slices.Backward(l.blocks) {
		leaves := slices.ContainsFunc(b.Terminator().Targets, func(t *Block) bool { return !slices.Contains(l.blocks, t) })
		for _, v := range slices.Backward(slices.Concat(b.Params, b.Instrs)) {
			inside[v] = true
			wanted[v] = wanted[v] || leaves && v.Op == Branch || b == l.header && v.Op.IsCheck()
			for _, a := range v.Args {
				wanted[a] = wanted[a] || wanted[v]
			}
		}
	}
	for _, b := range l.blocks {
		first := b == l.header // nothing that stays, and has an effect, comes before
		b.Instrs = slices.DeleteFunc(b.Instrs, func(v *Value) bool {
			safe := speculable(v) || first && (v.Op.IsCheck() || v.Op == Load && constant[v.Param])
			if !safe || !wanted[v] || slices.ContainsFunc(v.Args, func(a *Value) bool { return inside[a] }) {
				first = first && !v.hasEffect()
				return false
			}
			inside[v], taken = false, append(taken, v)
			return true
		})
	}
	return taken
}
