package ir

import "slices"

// Specialise returns the form of k to run for launches of which proof holds.
// If disjoint is set, no array that they write may overlap another argument.
func (k *Kernel) Specialise(proof Proof, disjoint bool) *Kernel {
	c := newCopier(k)
	c.kernel.specialised, c.kernel.disjoint = true, disjoint
	for _, b := range k.Blocks {
		for _, phi := range b.Params {
			if proof.shows(phi, fits) {
				c.vars[phi.ID] = NewVar(I32)
			}
		}
	}
	c.instr = func(original *Value, v Value) *Value {
		switch {
		case v.Op.IsCheck() && proof.shows(original, passes):
			return nil
		case !narrows(original, proof):
			return c.Emit(v)
		}
		for i, a := range v.Args {
			if a.Type == I64 {
				v.Args[i] = c.convert(I32, a)
			}
		}
		if v.Type == I64 {
			v.Type = I32
		}
		return c.convert(original.Type, c.Emit(v))
	}
	s := c.all(k).unroll().promote()
	s.flattenBranches()
	s.hoistBounds()
	return s
}

// narrows reports whether an I64 operation gives the same result in 32 bits, which a GPU does faster.
func narrows(v *Value, proof Proof) bool {
	switch v.Op {
	case Add, Sub, Mul, And, Or, Xor, Not, Neg, Shl, Select: // whose low bits depend on low bits alone
		return proof.shows(v, fits)
	case Div, Rem, Shr, Min, Max, Eq, Ne, Lt, Le, Convert:
		tooWide := func(a *Value) bool { return a.Type == I64 && !proof.shows(a, fits) }
		return v.Args[0].Type == I64 && !tooWide(v) && !slices.ContainsFunc(v.Args, tooWide)
	}
	return false
}

// maxSpeculated is the most instructions that a branch may skip and still be flattened.
const maxSpeculated = 12

// flattenBranches computes both sides of short branches that have no effects, and
// selects. That often leaves a single block, which can be jammed.
func (k *Kernel) flattenBranches() {
	cheap := func(b *Block) bool {
		body := b.Instrs[:len(b.Instrs)-1]
		return b.Terminator().Op == Jump && len(body) <= maxSpeculated && !slices.ContainsFunc(body, func(v *Value) bool { return !speculable(v) })
	}
	for changed := true; changed; {
		changed = false
		preds := k.preds()
		for _, b := range k.Blocks {
			branch := b.Terminator()
			if branch.Op != Branch || slices.ContainsFunc(branch.Targets, func(t *Block) bool { return len(preds[t.ID]) > 1 || !cheap(t) }) {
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
					x.Args[i] = &Value{Op: Select, Type: a.Type, Args: []*Value{branch.Args[0], a, y.Args[i]}, Pos: branch.Pos}
					b.Instrs = append(b.Instrs, x.Args[i])
				}
			}
			b.Instrs, changed = append(b.Instrs, x), true
		}
		if changed {
			k.simplify()
		}
	}
}
