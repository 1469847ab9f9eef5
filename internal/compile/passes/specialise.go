package passes

import (
	"slices"

	"github.com/braid-gpu/braid/internal/compile/analysis"
	"github.com/braid-gpu/braid/internal/compile/ir"
)

// Specialise returns the form of k to run for launches of which proof holds.
// If disjoint is set, no array that they write may overlap another argument.
func Specialise(k *ir.Kernel, proof analysis.Proof, disjoint bool) *ir.Kernel {
	head := *k
	head.Specialised, head.Disjoint = true, disjoint
	c := NewCopier(ir.NewBuilder(&head), k)
	for _, b := range k.Blocks {
		for _, phi := range b.Params {
			if proof.Fits(phi) {
				c.vars[phi.ID] = ir.NewVar(ir.I32)
			}
		}
	}
	c.Instr = func(original *ir.Value, v ir.Value) *ir.Value {
		switch {
		case v.Op.IsCheck() && proof.Passes(original):
			return nil
		case !narrows(original, proof):
			return c.Emit(v)
		}
		for i, a := range v.Args {
			if a.Type == ir.I64 {
				v.Args[i] = c.convert(ir.I32, a)
			}
		}
		if v.Type == ir.I64 {
			v.Type = ir.I32
		}
		return c.convert(original.Type, c.Emit(v))
	}
	s := Promote(unroll(c.all(k)))
	flattenBranches(s)
	hoistBounds(s)
	return s
}

// narrows reports whether an I64 operation gives the same result in 32 bits, which a GPU does faster.
func narrows(v *ir.Value, proof analysis.Proof) bool {
	switch v.Op {
	case ir.Add, ir.Sub, ir.Mul, ir.And, ir.Or, ir.Xor, ir.Not, ir.Neg, ir.Shl, ir.Select: // whose low bits depend on low bits alone
		return proof.Fits(v)
	case ir.Div, ir.Rem, ir.Shr, ir.Min, ir.Max, ir.Eq, ir.Ne, ir.Lt, ir.Le, ir.Convert:
		tooWide := func(a *ir.Value) bool { return a.Type == ir.I64 && !proof.Fits(a) }
		return v.Args[0].Type == ir.I64 && !tooWide(v) && !slices.ContainsFunc(v.Args, tooWide)
	}
	return false
}

// maxSpeculated is the most instructions that a branch may skip and still be flattened.
const maxSpeculated = 12

// flattenBranches computes both sides of short branches that have no effects, and
// selects. That often leaves a single block, which can be jammed.
func flattenBranches(k *ir.Kernel) {
	cheap := func(b *ir.Block) bool {
		body := b.Instrs[:len(b.Instrs)-1]
		return b.Terminator().Op == ir.Jump && len(body) <= maxSpeculated && !slices.ContainsFunc(body, func(v *ir.Value) bool { return !speculable(v) })
	}
	for changed := true; changed; {
		changed = false
		preds := k.Predecessors()
		for _, b := range k.Blocks {
			branch := b.Terminator()
			if branch.Op != ir.Branch || slices.ContainsFunc(branch.Targets, func(t *ir.Block) bool { return len(preds[t.ID]) > 1 || !cheap(t) }) {
				continue
			}
			then, otherwise := branch.Targets[0], branch.Targets[1]
			x, y := then.Terminator(), otherwise.Terminator()
			if x.Targets[0] != y.Targets[0] {
				continue
			}
			b.Instrs = slices.Concat(b.Instrs[:len(b.Instrs)-1], then.Instrs[:len(then.Instrs)-1], otherwise.Instrs[:len(otherwise.Instrs)-1])
			for i, a := range x.Args {
				if a != y.Args[i] {
					x.Args[i] = &ir.Value{Op: ir.Select, Type: a.Type, Args: []*ir.Value{branch.Args[0], a, y.Args[i]}, Pos: branch.Pos}
					b.Instrs = append(b.Instrs, x.Args[i])
				}
			}
			b.Instrs, changed = append(b.Instrs, x), true
		}
		if changed {
			simplify(k)
		}
	}
}
