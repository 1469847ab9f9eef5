package gotext

// This file prints expressions on vectors. Package vector says how each type lies in the lanes.

import (
	"fmt"
	"math"
	"strings"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

func (p *printer) vector() string { return p.Import(module + "abi/vector") }

func (p *printer) vectorCall(name string, args ...expr) expr {
	texts := make([]string, len(args))
	for i, arg := range args {
		texts[i] = arg.text
	}
	return primaryf("%s.%s(%s)", p.vector(), name, strings.Join(texts, ", "))
}

func number[T int | int64 | uint64](n T) expr { return primaryf("%d", n) }

// widthOf returns the bits that a type has in a lane.
func widthOf(t ir.Type) int { return max(32, 8*t.Size()) }

// suffixOf returns how the functions that tell signed from unsigned integers name a type.
func suffixOf(t ir.Type) string {
	switch {
	case t.IsFloat():
		return fmt.Sprint("F", widthOf(t))
	case t == ir.U32 || t == ir.U64:
		return fmt.Sprint("U", widthOf(t))
	}
	return fmt.Sprint("S", widthOf(t)) // a narrow unsigned integer is never negative as an int32
}

// splat returns a vector that has a scalar, which must have its type, in every lane.
func (p *printer) splat(t ir.Type, x expr) expr {
	switch {
	case t == ir.Bool:
		return p.vectorCall("OfBool", x)
	case t.IsFloat(): // which is of the header
		bits := p.fresh("bits")
		p.floatBits = append(p.floatBits, fmt.Sprintf("%s := %s.Float%dbits(%v)", bits, p.Import("math"), widthOf(t), x))
		return p.vectorCall(fmt.Sprint("Of", widthOf(t)), primaryf("%s", bits))
	}
	return p.vectorCall(fmt.Sprint("Of", widthOf(t)), primaryf("uint%d(%v)", widthOf(t), x))
}

// beforeLoop returns a variable that is given the value of an expression before the loop starts.
func (p *printer) beforeLoop(x expr) expr {
	if p.constantNames[x.text] == "" {
		p.constantNames[x.text] = p.fresh("w")
		p.constants = append(p.constants, p.constantNames[x.text]+" := "+x.text)
	}
	return primaryf("%s", p.constantNames[x.text])
}

// bitsInEachLane returns a vector whose lanes of some type all have the same bits.
func (p *printer) bitsInEachLane(t ir.Type, bits uint64) expr {
	if widthOf(t) == 32 {
		bits &= math.MaxUint32
	}
	return p.beforeLoop(p.vectorCall(fmt.Sprint("Of", widthOf(t)), primaryf("%#x", bits)))
}

// vectorOf returns any value as a vector.
func (p *printer) vectorOf(v *ir.Value) expr {
	switch {
	case p.isVarying(v):
		return p.value(v)
	case v.Op == ir.Const && v.Type == ir.Bool:
		return p.bitsInEachLane(v.Type, -v.Imm)
	case v.Op == ir.Const:
		return p.bitsInEachLane(v.Type, v.Imm)
	case p.InHeader[v]:
		if _, isKnown := p.splats[v]; !isKnown {
			p.splats[v] = p.beforeLoop(p.splat(v.Type, p.value(v)))
		}
		return p.splats[v]
	case p.lanes.stepOf(v) != 0:
		return p.ramp(v.Type, v)
	}
	return p.splat(v.Type, p.value(v))
}

// ramp returns a value that has a step as a vector of integers of some type, which may be narrower.
func (p *printer) ramp(t ir.Type, v *ir.Value) expr {
	width := widthOf(t)
	offsets := p.vectorCall(fmt.Sprint("Count", width))
	if p.lanes.isSpread(t) {
		offsets = p.vectorCall("Spread", offsets)
	}
	if step := p.lanes.stepOf(v); step != 1 {
		offsets = p.vectorCall(fmt.Sprint("Mul", width), offsets, p.bitsInEachLane(t, uint64(step)))
	}
	return p.wrapped(t, p.vectorCall(fmt.Sprint("Add", width), p.splat(t, p.value(v)), p.beforeLoop(offsets)))
}

// wrapped returns the lowest bits of each lane as an integer of some type.
func (p *printer) wrapped(t ir.Type, x expr) expr {
	switch {
	case t.Size() >= 4:
		return x
	case t.IsSigned():
		spare := p.bitsInEachLane(t, uint64(32-8*t.Size()))
		return p.vectorCall("ShrS32", p.vectorCall("Shl32", x, spare), spare)
	}
	return p.vectorCall("And", x, p.bitsInEachLane(t, t.Mask()))
}

func (p *printer) signBits(t ir.Type) expr { return p.bitsInEachLane(t, 1<<(widthOf(t)-1)) }

// computeVector returns the expression for an instruction that varies.
func (p *printer) computeVector(v *ir.Value) expr {
	switch step, hasStep := p.lanes.stepFromArgs(v); {
	case hasStep:
		return p.widened(v, step)
	case v.Op == ir.Read:
		return p.readVector(v)
	case v.Op == ir.Convert:
		return p.convertVector(v)
	case v.Op == ir.Shl, v.Op == ir.Shr:
		return p.shiftVector(v)
	}
	var args []expr
	for _, arg := range v.Args {
		args = append(args, p.vectorOf(arg))
	}
	t := v.Type
	switch v.Op {
	case ir.Bitcast:
		return args[0]
	case ir.Select:
		return p.vectorCall("If", args...)
	case ir.Not:
		return p.notVector(t, args[0])
	case ir.Neg:
		if t.IsFloat() {
			return p.vectorCall("Xor", args[0], p.signBits(t))
		}
		return p.vectorOperation(ir.Sub, t, p.bitsInEachLane(t, 0), args[0])
	case ir.Abs:
		return p.vectorCall("AndNot", args[0], p.signBits(t))
	case ir.Approx:
		return p.vectorCall("RsqrtF32", args[0], p.bitsInEachLane(ir.F64, ir.F64.FromFloat(1)))
	case ir.FMA:
		return p.vectorCall("FMA"+suffixOf(t), args...)
	case ir.RoundEven:
		return p.vectorCall("RoundEven"+suffixOf(t), args...)
	case ir.Sqrt, ir.Floor, ir.Ceil, ir.Trunc:
		return p.vectorCall(capitalised(v.Op.String())+suffixOf(t), args...)
	case ir.Eq, ir.Ne, ir.Lt, ir.Le:
		return p.compareVectors(v.Op, v.Args[0].Type, args[0], args[1])
	}
	return p.vectorOperation(v.Op, t, args[0], args[1])
}

// widened returns the vector for an instruction that would be a scalar, if lanes did not keep its value from different passes.
func (p *printer) widened(v *ir.Value, step int64) expr {
	scalar := new(*v)
	p.isInlined[scalar] = true
	p.lanes.steps[scalar] = step
	return p.vectorOf(scalar)
}

func (p *printer) notVector(t ir.Type, x expr) expr {
	if t == ir.Bool || t.IsSigned() {
		return p.vectorCall("Not", x)
	}
	return p.vectorCall("Xor", x, p.bitsInEachLane(t, t.Mask()))
}

// vectorOperation returns a binary operation whose result has the type of its operands.
func (p *printer) vectorOperation(op ir.Op, t ir.Type, x, y expr) expr {
	name := capitalised(op.String())
	switch {
	case op == ir.And, op == ir.Or, op == ir.Xor:
		return p.vectorCall(name, x, y)
	case op == ir.Max && t.IsFloat(): // which is −min(−x, −y)
		negated := func(z expr) expr { return p.vectorCall("Xor", z, p.signBits(t)) }
		return negated(p.vectorOperation(ir.Min, t, negated(x), negated(y)))
	case op == ir.Min, op == ir.Max, t.IsFloat():
		return p.vectorCall(name+suffixOf(t), x, y)
	}
	return p.wrapped(t, p.vectorCall(fmt.Sprint(name, widthOf(t)), x, y))
}

// compareVectors takes the type of its operands.
func (p *printer) compareVectors(op ir.Op, t ir.Type, x, y expr) expr {
	switch {
	case op == ir.Ne:
		return p.vectorCall("Not", p.compareVectors(ir.Eq, t, x, y))
	case op == ir.Eq && !t.IsFloat():
		return p.vectorCall(fmt.Sprint("Eq", widthOf(t)), x, y)
	case op == ir.Le && !t.IsFloat():
		return p.vectorCall("Not", p.compareVectors(ir.Lt, t, y, x))
	}
	return p.vectorCall(capitalised(op.String())+suffixOf(t), x, y)
}

// shiftVector takes a shift whose count is the same in all lanes. One of 64 does what any larger would, and fits every lane.
func (p *printer) shiftVector(v *ir.Value) expr {
	x, by := p.vectorOf(v.Args[0]), v.Args[1]
	var count expr
	if by.Op == ir.Const {
		count = p.bitsInEachLane(v.Type, min(by.Imm, 64))
	} else {
		count = p.splat(v.Type, p.combination(ir.Min, by.Type, p.value(by), number(64)))
	}
	if v.Op == ir.Shl {
		return p.wrapped(v.Type, p.vectorCall(fmt.Sprint("Shl", widthOf(v.Type)), x, count))
	}
	return p.vectorCall("Shr"+suffixOf(v.Type), x, count)
}

func (p *printer) convertVector(v *ir.Value) expr {
	from, to := v.Args[0].Type, v.Type
	lanes := number(p.lanes.count)
	switch isRamp := !p.isVarying(v.Args[0]) && from.IsInt() && from.Size() == 8; {
	case isRamp && to.IsInt():
		return p.ramp(to, v.Args[0])
	case isRamp:
		name := fmt.Sprintf("Ramp[%s]", typeName(to))
		return p.vectorCall(name, p.value(v.Args[0]), number(p.lanes.stepOf(v.Args[0])), lanes)
	}

	x := p.vectorOf(v.Args[0])
	switch {
	case p.lanes.convertsByLane(v):
		return p.vectorCall(fmt.Sprintf("ConvertEach[%s, %s]", typeName(to), typeName(from)), x, lanes)
	case from.IsFloat() && to.IsInt():
		return p.wrapped(to, p.vectorCall("S32From"+suffixOf(from), x))
	case to.IsFloat():
		return p.vectorCall(suffixOf(to)+"From"+suffixOf(from), x)
	case widthOf(from) > widthOf(to):
		return p.wrapped(to, p.vectorCall("Truncate", x))
	case widthOf(from) < widthOf(to) && from.IsSigned(): // each lane has the value twice, so a shift extends it
		return p.vectorCall("ShrS64", x, p.bitsInEachLane(to, 32))
	case widthOf(from) < widthOf(to):
		return p.vectorCall("ShrU64", x, p.bitsInEachLane(to, 32))
	}
	return p.wrapped(to, x)
}
