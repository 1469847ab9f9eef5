package gotext

// This file prints the loads and stores of vectors. None touches an element that no active lane is to access.

import (
	"fmt"
	"slices"
	"strings"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// A vectorAccess is the elements of some type that the lanes of a vector read or write.
type vectorAccess struct {
	address expr
	parts   expr // the address as three terms, with commas between them
	typ     ir.Type
	step    int64
	bytes   int // of all the elements
}

func (p *printer) accessOf(address *ir.Value, t ir.Type) vectorAccess {
	return vectorAccess{address: p.value(address), parts: p.partsOf(address), typ: t, step: p.lanes.stepOf(address), bytes: t.Size() * p.lanes.count}
}

// partsOf returns the three terms of an address, in which package vector wants it.
//
// The first address of a statement stays whole. Go's compiler marks each inlined call
// with an instruction that does nothing, unless its line has one of its own to serve for that.
func (p *printer) partsOf(address *ir.Value) expr {
	if !p.hasOwnInstruction {
		p.hasOwnInstruction = p.isInlined[address]
		return primaryf("%v, 0, 0", p.value(address))
	}
	terms := []*ir.Value{address}
	for len(terms) < 3 && p.isInlined[terms[0]] && terms[0].Op == ir.Add {
		terms = slices.Concat(terms[0].Args, terms[1:])
	}
	return primaryf("%s%s", p.list(terms), strings.Repeat(", 0", 3-len(terms)))
}

// goesByLane reports whether the elements are apart, or are too small for the instructions that take a mask.
func (p *printer) goesByLane(a vectorAccess) bool {
	return a.step != int64(a.typ.Size()) || !p.lanes.isFull && a.typ.Size() < 4
}

// byLane returns the call of LoadEach or StoreEach.
func (p *printer) byLane(function string, a vectorAccess, stored ...expr) expr {
	mask := p.activeLanesIfPartial()
	args := append([]expr{mask, a.address, number(a.step), number(p.lanes.count)}, stored...)
	return p.vectorCall(fmt.Sprintf("%s[%s]", function, typeName(a.typ.Unsigned())), args...)
}

func (p *printer) activeLanesIfPartial() expr {
	if p.lanes.isFull {
		return p.allLanes()
	}
	return p.activeLanes()
}

// packed returns values of some type side by side, as they are in memory if they have 32 or 64 bits.
func (p *printer) packed(t ir.Type, x expr) expr {
	if p.lanes.isSpread(t) {
		return p.vectorCall("Pack", x)
	}
	return x
}

func (p *printer) readVector(v *ir.Value) expr {
	a := p.accessOf(v.Args[0], v.Type)
	var unsigned expr
	switch {
	case a.step == 0: // a float, which has at least 32 bits
		unsigned = p.vectorCall(fmt.Sprint("Repeat", widthOf(a.typ)), a.parts)
	case p.goesByLane(a):
		unsigned = p.byLane("LoadEach", a)
	default:
		unsigned = p.readSideBySide(a)
	}
	switch {
	case v.Type == ir.Bool:
		return p.vectorCall("LtS32", p.bitsInEachLane(ir.U32, 0), unsigned)
	case v.Type.IsSigned():
		return p.wrapped(v.Type, unsigned)
	}
	return unsigned
}

func (p *printer) readSideBySide(a vectorAccess) (x expr) {
	switch {
	case !p.lanes.isFull:
		x = p.vectorCall("LoadIf", p.packed(a.typ, p.activeLanes()), a.parts)
	case a.bytes == 32:
		x = p.vectorCall("Load", a.parts)
	case a.bytes == 16:
		x = p.vectorCall("LoadHalf", a.parts)
	case a.bytes == 8:
		x = p.vectorCall("Repeat64", a.parts)
	default:
		x = p.vectorCall("Repeat32", a.parts)
	}
	if a.typ.Size() < 4 {
		x = p.vectorCall(fmt.Sprint("Widen", 8*a.typ.Size()), x)
	}
	if p.lanes.isSpread(a.typ) {
		x = p.vectorCall("Spread", x)
	}
	return x
}

func (p *printer) writeVector(v *ir.Value) {
	a := p.accessOf(v.Args[0], v.Stored().Type)
	x := p.vectorOf(v.Stored())
	if a.typ == ir.Bool {
		x = p.vectorCall("ShrU32", x, p.bitsInEachLane(ir.U32, 31))
	}
	if p.goesByLane(a) {
		p.statement(v.Pos, "%v", p.byLane("StoreEach", a, x))
		return
	}
	x = p.packed(a.typ, x)
	if a.typ.Size() < 4 {
		x = p.vectorCall(fmt.Sprint("Narrow", 8*a.typ.Size()), x)
	}
	switch {
	case !p.lanes.isFull:
		p.statement(v.Pos, "%v", p.vectorCall("StoreIf", p.packed(a.typ, p.activeLanes()), a.parts, x))
	case a.bytes == 32:
		p.statement(v.Pos, "%v", p.vectorCall("Store", a.parts, x))
	case a.bytes == 16:
		p.statement(v.Pos, "%v", p.vectorCall("StoreHalf", a.parts, x))
	case a.bytes == 8:
		p.statement(v.Pos, "%v = %v", p.memoryAt(a.address, ir.U64), p.vectorCall("Lowest", x))
	default:
		p.statement(v.Pos, "%v = uint32(%v)", p.memoryAt(a.address, ir.U32), p.vectorCall("Lowest", x))
	}
}
