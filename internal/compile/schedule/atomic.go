package schedule

// This file writes a kernel's atomic operations.

import (
	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/region"
)

func (b *bodyWriter) atomic(v *ir.Value, operands []*ir.Value) *ir.Value {
	p := b.pointerTo(b.locationOf(v))
	switch {
	case v.Text == "load":
		return b.read(v.Type, ir.Relaxed, p)
	case v.Text == "add" && v.Type == ir.F32 && p.space == ir.GlobalSpace:
		return b.addFloat32(p, operands[0])
	}
	return b.modify(v.Text, v.Type, ir.Relaxed, p, operands...)
}

// leastOrdinaryAddend is a magnitude from which on subnormals cannot matter to a float32 sum.
// They are below 2⁻¹²⁶, which is at most an eighth of such an addend's last place, so one in
// memory is rounded away. And whatever nearly cancels it is a multiple of 2⁻¹²⁴, as is the sum.
const leastOrdinaryAddend = 0x1p-100

// addFloat32 adds to global memory and returns the old value. The instruction for that
// takes subnormal operands and results for zero, so tiny addends go by compare-and-swap.
func (w *writer) addFloat32(p pointer, addend *ir.Value) *ir.Value {
	old := ir.NewVar(ir.F32)
	limit := w.Const(ir.F32, ir.F32.FromFloat(leastOrdinaryAddend))
	isTiny := w.less(w.Op(ir.Abs, ir.F32, addend), limit)
	w.IfElse(w.not(isTiny),
		func() { w.Set(old, w.modify("add", ir.F32, ir.Relaxed, p, addend)) },
		func() { w.Set(old, w.addBySwapping(p, addend)) },
	)
	return w.Get(old)
}

// addBySwapping adds to a float32 with Go's arithmetic, and returns the old value.
func (w *writer) addBySwapping(p pointer, addend *ir.Value) *ir.Value {
	seen := w.newVar(w.read(ir.U32, ir.Relaxed, p))
	w.Loop(func(retry *region.Label) {
		expected := w.Get(seen)
		sum := w.add(w.Op(ir.Bitcast, ir.F32, expected), addend)
		sumBits := w.Op(ir.Bitcast, ir.U32, sum)
		w.breakUnless(w.unequal(sumBits, expected), retry) // as with most zeros, there is nothing to store
		found := w.modify("cas", ir.U32, ir.Relaxed, p, expected, sumBits)
		w.breakUnless(w.unequal(found, expected), retry)
		w.Set(seen, found)
	})
	return w.Op(ir.Bitcast, ir.F32, w.Get(seen))
}
