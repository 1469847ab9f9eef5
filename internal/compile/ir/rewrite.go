package ir

// This file holds the identities that folding applies. Integer sums are kept as
// base + constant, so that i+1-1 and i are one value and neighbouring addresses
// can be recognised.

// rewrite returns a simpler value for v, or nil after at most changing v in place.
func (f *folder) rewrite(v *Value) *Value {
	switch {
	case v.Op == Convert:
		return f.rewriteConversion(v)
	case v.Op == Select && v.Args[1] == v.Args[2]:
		return v.Args[1]
	case !v.Type.IsInt():
		return nil
	case v.Op != Add && v.Op != Sub && v.Op != Mul:
		return nil
	}
	if v.Op != Sub && v.Args[0].Op == Const {
		v.Args[0], v.Args[1] = v.Args[1], v.Args[0]
	}
	x, y := v.Args[0], v.Args[1]
	xBase, xOffset := x.SplitOffset()
	yBase, yOffset := y.SplitOffset()
	switch {
	case v.Op == Mul && y.Op == Const && y.Imm == 1:
		return x
	case v.Op == Mul && y.Op == Const && y.Imm == 0:
		return y
	case v.Op == Sub && xBase == yBase:
		return f.literal(v.Type, Apply(Sub, v.Type, xOffset, yOffset))
	case v.Op != Mul && y.Op == Const:
		return f.offset(v, xBase, Apply(v.Op, v.Type, xOffset, y.Imm))
	case !f.kernel.specialised: // the rest would hide values from the guards that bound them
	case v.Op == Mul && y.Op == Const && xOffset != 0:
		return f.offset(v, f.add(&Value{Op: Mul, Type: v.Type, Args: []*Value{xBase, y}, Pos: v.Pos}), Apply(Mul, v.Type, xOffset, y.Imm))
	case v.Op != Mul && xOffset|yOffset != 0:
		return f.offset(v, f.add(&Value{Op: v.Op, Type: v.Type, Args: []*Value{xBase, yBase}, Pos: v.Pos}), Apply(v.Op, v.Type, xOffset, yOffset))
	}
	return nil
}

// offset makes v base + c, or returns base if that is the same.
func (f *folder) offset(v, base *Value, c uint64) *Value {
	if c == 0 {
		return base
	}
	v.Op, v.Args = Add, []*Value{base, f.literal(v.Type, c)}
	return nil
}

// SplitOffset writes an integer value as base + offset.
func (v *Value) SplitOffset() (base *Value, offset uint64) {
	if v.Op == Add && v.Args[1].Op == Const {
		return v.Args[0], v.Args[1].Imm
	}
	return v, 0
}

func (f *folder) rewriteConversion(v *Value) *Value {
	x := v.Args[0]
	switch {
	case v.Type == x.Type:
		return x
	case x.Op == Convert && v.Type.IsInt() && x.Type.IsInt() && x.Args[0].Type.IsInt() && v.Type.Size() <= x.Type.Size():
		v.Args[0] = x.Args[0]
		return f.rewriteConversion(v)
	case v.Type == F32 && Abs <= x.Op && x.Op <= RoundEven && x.Args[0].Op == Convert && x.Args[0].Args[0].Type == F32:
		// This is how Go spells these functions for float32, and the result is the same.
		v.Op, v.Args[0] = x.Op, x.Args[0].Args[0]
	}
	return nil
}
