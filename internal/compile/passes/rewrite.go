package passes

import "github.com/braid-gpu/braid/internal/compile/ir"

// This file holds the identities that folding applies. Integer sums are kept as
// base + constant, so that i+1-1 and i are one value and neighbouring addresses
// can be recognised.

// rewrite returns a simpler value for v, or nil after at most changing v in place.
func (f *folder) rewrite(v *ir.Value) *ir.Value {
	switch {
	case v.Op == ir.Convert:
		return f.rewriteConversion(v)
	case v.Op == ir.Select && v.Args[1] == v.Args[2]:
		return v.Args[1]
	case !v.Type.IsInt():
		return nil
	case v.Op != ir.Add && v.Op != ir.Sub && v.Op != ir.Mul:
		return nil
	}
	if v.Op != ir.Sub && v.Args[0].Op == ir.Const {
		v.Args[0], v.Args[1] = v.Args[1], v.Args[0]
	}
	x, y := v.Args[0], v.Args[1]
	xBase, xOffset := x.SplitOffset()
	yBase, yOffset := y.SplitOffset()
	switch {
	case v.Op == ir.Mul && y.Op == ir.Const && y.Imm == 1:
		return x
	case v.Op == ir.Mul && y.Op == ir.Const && y.Imm == 0:
		return y
	case v.Op == ir.Sub && xBase == yBase:
		return f.literal(v.Type, ir.Apply(ir.Sub, v.Type, xOffset, yOffset))
	case v.Op != ir.Mul && y.Op == ir.Const:
		return f.offset(v, xBase, ir.Apply(v.Op, v.Type, xOffset, y.Imm))
	case !f.kernel.Specialised: // the rest would hide values from the guards that bound them
	case v.Op == ir.Mul && y.Op == ir.Const && xOffset != 0:
		return f.offset(v, f.add(&ir.Value{Op: ir.Mul, Type: v.Type, Args: []*ir.Value{xBase, y}, Pos: v.Pos}), ir.Apply(ir.Mul, v.Type, xOffset, y.Imm))
	case v.Op != ir.Mul && xOffset|yOffset != 0:
		return f.offset(v, f.add(&ir.Value{Op: v.Op, Type: v.Type, Args: []*ir.Value{xBase, yBase}, Pos: v.Pos}), ir.Apply(v.Op, v.Type, xOffset, yOffset))
	}
	return nil
}

// offset makes v base + c, or returns base if that is the same.
func (f *folder) offset(v, base *ir.Value, c uint64) *ir.Value {
	if c == 0 {
		return base
	}
	v.Op, v.Args = ir.Add, []*ir.Value{base, f.literal(v.Type, c)}
	return nil
}

func (f *folder) rewriteConversion(v *ir.Value) *ir.Value {
	x := v.Args[0]
	switch {
	case v.Type == x.Type:
		return x
	case x.Op == ir.Convert && v.Type.IsInt() && x.Type.IsInt() && x.Args[0].Type.IsInt() && v.Type.Size() <= x.Type.Size():
		v.Args[0] = x.Args[0]
		return f.rewriteConversion(v)
	case v.Type == ir.F32 && ir.Abs <= x.Op && x.Op <= ir.RoundEven && x.Args[0].Op == ir.Convert && x.Args[0].Args[0].Type == ir.F32:
		// This is how Go spells these functions for float32, and the result is the same.
		v.Op, v.Args[0] = x.Op, x.Args[0].Args[0]
	}
	return nil
}
