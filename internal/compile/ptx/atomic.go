package ptx

// This file writes atomic operations.

import "github.com/braid-gpu/braid/internal/compile/ir"

func (b *body) atomic(v *ir.Value, operands []string) string {
	space, address := b.space(v.Param), at(b.address(b.locationOf(v)))
	opcode := v.Text + ".b" + number(8*v.Type.Size())
	switch v.Text {
	case "load":
		return b.load(v.Type, "relaxed.gpu."+space, address)
	case "swap":
		opcode = "exch.b" + number(8*v.Type.Size())
	case "add", "min", "max":
		opcode = typed(v.Text, v.Type)
	}
	switch {
	case opcode == "add.s64":
		opcode = "add.u64"
	case opcode == "add.f32" && space == "global":
		return b.addFloat32(address, operands[0])
	}
	return b.def(v.Type, "atom."+space+"."+opcode, append([]string{address}, operands...)...)
}

// leastOrdinaryAddend is a magnitude from which on subnormals cannot matter to a float32 sum.
// They are below 2⁻¹²⁶, which is at most an eighth of such an addend's last place, so one in
// memory is rounded away. And whatever nearly cancels it is a multiple of 2⁻¹²⁴, as is the sum.
const leastOrdinaryAddend = 0x1p-100

// addFloat32 adds to global memory and returns the old value. The instruction for that
// takes subnormal operands and results for zero, so tiny addends go by compare-and-swap.
func (e *emitter) addFloat32(address, addend string) string {
	old, end := e.register(ir.F32), e.newLabel("Added")
	limit := literal(ir.F32, ir.F32.FromFloat(leastOrdinaryAddend))
	isTiny := e.test("lt", ir.F32, e.op(ir.F32, "abs", addend), limit)
	tiny := e.skipIf(isTiny)
	e.ins("atom.global.add.f32", old, address, addend)
	e.jump(end)

	tiny()
	retry := e.newLabel("Retry")
	expected := e.load(ir.U32, "relaxed.gpu.global", address)
	e.label(retry)
	e.ins("mov.b32", old, expected)
	sum := e.def(ir.U32, "mov.b32", e.apply(ir.Add, ir.F32, old, addend))
	e.jumpIf(e.test("eq", ir.U32, sum, expected), end) // as with most zeros, there is nothing to store
	found := e.def(ir.U32, "atom.global.cas.b32", address, expected, sum)
	e.jumpIf(e.test("eq", ir.U32, found, expected), end)
	e.move(ir.U32, expected, found)
	e.jump(retry)
	e.label(end)
	return old
}
