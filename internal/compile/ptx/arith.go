package ptx

// This file gives arithmetic Go's meaning. Most operations are one instruction
// from a table; the rest are where PTX differs from Go.

import "github.com/braid-gpu/braid/internal/compile/ir"

var (
	// Naming the rounding mode stops the assembler from fusing a multiply and an add.
	floatOpcodes = map[ir.Op]string{
		ir.Add: "add.rn", ir.Sub: "sub.rn", ir.Mul: "mul.rn", ir.Div: "div.rn", ir.FMA: "fma.rn", ir.Sqrt: "sqrt.rn",
		ir.Neg: "neg", ir.Abs: "abs", ir.Min: "min", ir.Max: "max",
	}
	roundingOpcodes = map[ir.Op]string{ir.Floor: "cvt.rmi", ir.Ceil: "cvt.rpi", ir.Trunc: "cvt.rzi", ir.RoundEven: "cvt.rni"}
	approxOpcodes   = map[string]string{"exp2": "ex2", "log2": "lg2", "sin": "sin", "cos": "cos", "sqrt": "sqrt", "rsqrt": "rsqrt", "rcp": "rcp"}

	integerOpcodes = map[ir.Op]string{ir.Add: "add", ir.Sub: "sub", ir.Mul: "mul.lo", ir.MulHigh: "mul.hi", ir.Min: "min", ir.Max: "max"}
	bitOpcodes     = map[ir.Op]string{ir.And: "and", ir.Or: "or", ir.Xor: "xor", ir.Not: "not", ir.Reverse: "brev"}
	countOpcodes   = map[ir.Op]string{ir.OnesCount: "popc", ir.LeadingZeros: "clz"}

	comparisons = map[ir.Op]string{ir.Eq: "eq", ir.Ne: "ne", ir.Lt: "lt", ir.Le: "le"}
	// PTX also allows lt and le for unsigned types. But within a branch on the signed x < y, NVIDIA's
	// assembler then takes the unsigned x < y for true, and the reverse. That would drop the bounds
	// check of `if i < len(a) { a[i] = 0 }`. It does not confuse comparisons that have different names.
	unsignedOrderings = map[ir.Op]string{ir.Lt: "lo", ir.Le: "ls"}
)

// arithmetic prints an instruction whose result depends on its arguments alone.
func (p *printer) arithmetic(v *ir.Value) string {
	if !v.Op.IsArithmetic() && v.Op != ir.Approx {
		panic(unprintable(v))
	}
	from := v.Args[0].Type
	switch v.Op {
	case ir.Convert:
		return p.convert(v.Type, from, p.inRegister(v.Args[0]))
	case ir.Bitcast:
		return p.define(v.Type, sized("mov", from), p.inRegister(v.Args[0]))
	case ir.ToFloat16:
		return p.roundToHalf("f16", p.inRegister(v.Args[0]))
	case ir.FromFloat16:
		return p.widenFloat16(p.inRegister(v.Args[0]))
	case ir.ToBFloat16:
		return p.roundToHalf("bf16", p.inRegister(v.Args[0]))
	case ir.Shl:
		return p.wrap(v.Type, p.define(v.Type, untyped("shl", v.Type), p.operand(v.Args[0]), p.shiftCount(v.Args[1])))
	case ir.Shr:
		return p.shiftRight(v.Type, p.operand(v.Args[0]), p.shiftCount(v.Args[1]))
	}

	if isWideProduct(v) {
		return p.define(v.Type, "mul.wide.u32", p.operand(v.Args[0].Args[0]), p.narrowFactor(v.Args[1]))
	}
	if isLen32(v) {
		return p.len32(v)
	}
	if predicate, ok := p.testOfSeventhBit(v); ok {
		return predicate
	}

	x := p.operands(withoutCanonicalNaNs(v))
	switch {
	case v.Op.IsComparison():
		return p.compare(v.Op, from, x[0], x[1])
	case v.Op == ir.Select:
		return p.choose(v.Type, x[0], x[1], x[2])
	case v.Op == ir.Approx:
		return p.approximate(v.Text, x[0])
	case v.Op == ir.MulAddWide:
		return p.define(v.Type, typed("mad.wide", from), x...)
	case v.Type.IsFloat():
		return p.floatArithmetic(v, x)
	}
	return p.wrap(v.Type, p.integerArithmetic(v, x))
}

// approximate hides a result whose range NVIDIA's assembler knows, since that forgets
// about NaN. It would take exp2(x) > -1 and sin(x) < 2 for true, whatever x is.
func (p *printer) approximate(function, x string) string {
	result := p.compute(ir.F32, approxOpcodes[function]+".approx.ftz", x)
	switch function {
	case "exp2", "sin", "cos":
		return p.hide(ir.F32, result)
	}
	return result
}

func (p *printer) floatArithmetic(v *ir.Value, x []string) string {
	t := v.Type
	switch {
	case v.Op == ir.Min || v.Op == ir.Max:
		return p.extreme(v, x)
	case v.Op == ir.Div && v.Args[0].Op == ir.Const && t.Float(v.Args[0].Imm) == 1: // which rounds the same, in fewer steps
		return p.compute(t, "rcp.rn", x[1])
	case v.Op == ir.Abs && t == ir.F32: // the assembler takes the result of abs.f32 for no less than 0, even if it is NaN
		const allButSign = "0x7fffffff"
		return p.define(t, "and.b32", p.inRegister(v.Args[0]), allButSign)
	case roundingOpcodes[v.Op] != "":
		return p.compute(t, typed(roundingOpcodes[v.Op], t), x[0])
	case floatOpcodes[v.Op] != "":
		return p.compute(t, floatOpcodes[v.Op], x...)
	}
	panic(unprintable(v))
}

// integerArithmetic also takes bools. A result of fewer than 32 bits is yet to be wrapped.
func (p *printer) integerArithmetic(v *ir.Value, x []string) string {
	t := v.Type
	switch {
	case v.Op == ir.Neg:
		return p.compute(t, "sub", "0", x[0])
	case v.Op == ir.Div:
		return p.quotient(t, x[0], x[1])
	case v.Op == ir.Rem:
		return p.remainder(t, x[0], x[1])
	case countOpcodes[v.Op] != "":
		count := p.define(ir.U32, untyped(countOpcodes[v.Op], t), x[0])
		return p.convert(t, ir.U32, count)
	case bitOpcodes[v.Op] != "":
		return p.define(t, untyped(bitOpcodes[v.Op], t), x...)
	case integerOpcodes[v.Op] != "":
		return p.compute(t, integerOpcodes[v.Op], x...)
	}
	panic(unprintable(v))
}

// quotient avoids dividing the least value by −1, which PTX leaves undefined.
func (p *printer) quotient(t ir.Type, x, y string) string {
	quotient := p.compute(t, "div", x, y)
	if !t.IsSigned() {
		return quotient
	}
	byMinusOne := p.test("eq", t, y, "-1")
	return p.choose(t, byMinusOne, p.compute(t, "neg", x), quotient)
}

// remainder avoids the signed form of rem, since the sign of its result depends on the machine.
func (p *printer) remainder(t ir.Type, x, y string) string {
	if !t.IsSigned() {
		return p.compute(t, "rem", x, y)
	}
	multiple := p.compute(t, "mul.lo", p.quotient(t, x, y), y)
	return p.compute(t, "sub", x, multiple)
}

// shiftRight hides a number of 32 bits from NVIDIA's assembler, which would otherwise
// compute -x>>n + y as y - x>>n if x is half of a 64-bit number.
func (p *printer) shiftRight(t ir.Type, x, count string) string {
	if t == ir.I32 || t == ir.U32 {
		x = p.hide(t, x)
	}
	return p.wrap(t, p.compute(t, "shr", x, count))
}

// hide copies 32 bits by permuting their bytes, so that the assembler forgets how they were computed.
func (p *printer) hide(t ir.Type, x string) string {
	const bytesInOrder = "0x3210"
	return p.define(t, "prmt.b32", x, "0", bytesInOrder)
}

// shiftCount narrows a U64 count to the U32 that PTX takes. PTX treats a count
// above the width of a type as that width, which gives the result that Go does.
func (p *printer) shiftCount(count *ir.Value) string {
	const widest = 64
	switch {
	case count.Op == ir.Const:
		return literal(ir.U32, min(count.Imm, widest))
	case count.Op == ir.Convert && count.Args[0].Type == ir.U32:
		return p.operand(count.Args[0])
	}
	clamped := p.compute(ir.U64, "min", p.operand(count), decimal(widest))
	return p.convert(ir.U32, ir.U64, clamped)
}

// wrap brings the result of 32-bit arithmetic back into a narrower type.
func (p *printer) wrap(t ir.Type, x string) string {
	if !t.IsInt() || t.Size() >= 4 {
		return x
	}
	return p.define(t, typed("cvt", t)+"."+types[t].memory, x)
}

// compare takes two operands of type t.
func (p *printer) compare(op ir.Op, t ir.Type, x, y string) string {
	if t == ir.Bool { // setp takes no predicates
		differ := p.compute(t, "xor", x, y)
		if op == ir.Ne {
			return differ
		}
		return p.compute(t, "not", differ)
	}
	if t.IsFloat() && op == ir.Ne { // ne is false if either is NaN
		return p.test("neu", t, x, y)
	}
	if name, isOrdering := unsignedOrderings[op]; isOrdering && t.IsInt() && !t.IsSigned() {
		return p.test(name, t, x, y)
	}
	return p.test(comparisons[op], t, x, y)
}

// choose returns a register that holds one of two operands of type t.
func (p *printer) choose(t ir.Type, condition, then, otherwise string) string {
	if t == ir.F32 { // with selp.f32, NVIDIA's assembler gives +0 for −0 if the other operand is 1 or −1
		return p.define(t, sized("selp", t), then, otherwise, condition)
	}
	if t != ir.Bool {
		return p.compute(t, "selp", then, otherwise, condition)
	}
	result := p.copyOf(t, otherwise) // selp takes no predicates
	p.line("@"+condition+" mov.pred", result, then)
	return result
}
