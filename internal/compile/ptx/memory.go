package ptx

// This file computes addresses.

import (
	"github.com/braid-gpu/braid/internal/compile/ir"
)

// A location is the operands of an access, with their constant terms taken out.
type location struct {
	family
	bytes int
}

// A family is the locations that differ by constants. An operand that is all constant is nil.
type family struct {
	param          int
	outer          [ir.MaxRank - 1]*ir.Value
	column, offset *ir.Value
}

// maxTerm bounds the constants that go into an address's displacement, in elements and in bytes.
const maxTerm = 1 << 15

// widened reports whether v is an int32 made into 64 bits.
func widened(v *ir.Value) bool {
	return v.Op == ir.Convert && v.Type.IsInt() && v.Type.Size() == 8 && v.Args[0].Type == ir.I32
}

// split writes an operand as base + term. If the operand is small, so is its
// base, which may then be the 32-bit value that it was made from.
func split(v *ir.Value, small bool) (base *ir.Value, term int) {
	if small && v.Op == ir.Convert && (v.Args[0].Type == ir.I32 || v.Args[0].Type == ir.U32) {
		v = v.Args[0]
	}
	base, bits := v.SplitOffset()
	if v.Op == ir.Const {
		base, bits = nil, v.Imm
	}
	if v.Type == ir.U32 {
		bits = ir.I32.Canon(bits)
	}
	if bits+maxTerm > 2*maxTerm {
		return v, 0
	}
	return base, int(bits)
}

func (b *body) locationOf(v *ir.Value) (l location) {
	p := b.source.Params[v.Param]
	l.param = v.Param
	if p.Rank > 0 {
		copy(l.outer[:], v.Args[:p.Rank-1])
		if l.column = v.Args[p.Rank-1]; p.Size() <= maxTerm/2 {
			l.column, l.bytes = split(l.column, b.Small)
			l.bytes *= p.Size()
		}
	}
	if p.Type == ir.Void {
		offset, bytes := split(v.Args[p.Rank], p.Bytes <= SmallLimit)
		l.offset, l.bytes = offset, l.bytes+bytes
	}
	return l
}

// address returns a register and a displacement.
func (b *body) address(l location) (base string, bytes int) {
	p := b.source.Params[l.param]
	// add returns base + v×scale, in 32-bit arithmetic if both are small.
	add := func(v *ir.Value, scale string, small bool) string {
		switch {
		case v == nil:
			return base
		case b.role(l.param) == ir.Shared:
			return b.op(ir.I32, "add", base, b.convert(ir.I32, v.Type, b.values[v.ID]))
		case small:
			return b.def(ir.I64, "mad.wide.s32", b.convert(ir.I32, v.Type, b.values[v.ID]), scale, base)
		}
		return b.op(ir.I64, "mad.lo", b.values[v.ID], scale, base)
	}
	switch b.role(l.param) {
	case ir.Scalar:
		base = b.op(ir.U64, "add", b.op(ir.U64, "mov", "args"), number(b.series(Aggregate, l.param, (p.Bytes+7)/8)))
	case ir.Shared:
		base = b.op(ir.U32, "mov", b.variables[l.param])
	case ir.Local:
		base = b.op(ir.U64, "mov", b.variables[l.param])
	default:
		base = b.arrayAddress(l.param)
	}
	base = add(l.column, number(p.Size()), b.Small)
	for dim := range p.Rank - 1 {
		base = add(l.outer[dim], b.word(b.counter(), Word{Kind: Stride, Param: l.param, Dim: dim}), b.Small)
	}
	return add(l.offset, "1", p.Bytes <= SmallLimit), l.bytes
}

func (s *stage) arrayAddress(param int) string {
	if !s.spec.Params[param].Rotates {
		return s.word(ir.U64, Word{Kind: Address, Param: param})
	}
	return s.load(ir.U64, "param", at(s.def(ir.U64, "mad.wide.u32", s.phase, "8", s.op(ir.U64, "mov", "args")), s.series(Address, param, s.phases)))
}

var spaces = [...]string{ir.Scalar: "param", ir.Array: "global", ir.Shared: "shared", ir.Local: "local"}

func (b *body) space(param int) string { return spaces[b.role(param)] }

// loadSpace uses the read-only cache for an array that nothing in the entry point can change.
func (b *body) loadSpace(param int) string {
	if b.role(param) == ir.Array && !b.mayChange(param) {
		return "global.nc"
	}
	return b.space(param)
}

func (b *body) mayChange(array int) bool {
	return !b.constant[array] || b.source.ReducesInPlace() || b.spec.Params[array].Changes
}

// zero clears every step-th vector of a variable, starting with the first-th.
func (e *emitter) zero(space, variable string, bytes int, first, step string) {
	head, i := e.newLabel("Zero"), e.copy(ir.U32, first)
	e.label(head)
	end := e.skipIf(e.test("ge", ir.U32, i, number((bytes+VectorBytes-1)/VectorBytes)))
	zero, address := e.copy(ir.U32, "0"), e.def(ir.U64, "mad.wide.u32", i, number(VectorBytes), e.op(ir.U64, "mov", variable))
	e.ins("st."+space+".v4.u32", at(address, 0), vector(zero, zero, zero, zero))
	e.ins("add.u32", i, i, step)
	e.jump(head)
	end()
}
