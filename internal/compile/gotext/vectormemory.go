package gotext

// This file prints the loads and stores of vectors. None touches an element that no active lane is to access.

import (
	"fmt"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// A vectorAccess is the elements of some type that the lanes of a vector read or write.
type vectorAccess struct {
	address expr
	typ     ir.Type
	step    int64
	bytes   int // of all the elements
}

func (p *printer) accessOf(address *ir.Value, t ir.Type) vectorAccess {
	return vectorAccess{address: p.value(address), typ: t, step: p.lanes.stepOf(address), bytes: t.Size() * p.lanes.count}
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
	if p.goesByLane(a) {
		unsigned = p.byLane("LoadEach", a)
	} else {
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
		x = p.vectorCall("LoadIf", p.packed(a.typ, p.activeLanes()), a.address)
	case a.bytes == 32:
		x = p.vectorCall("Load", a.address)
	case a.bytes == 16:
		x = p.vectorCall("LoadHalf", a.address)
	case a.bytes == 8:
		x = p.vectorCall("Of64", p.memoryAt(a.address, ir.U64))
	default:
		x = p.vectorCall("Of32", p.memoryAt(a.address, ir.U32))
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
		x = p.vectorCall("ShrU32", x, number(31))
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
		p.statement(v.Pos, "%v", p.vectorCall("StoreIf", p.packed(a.typ, p.activeLanes()), a.address, x))
	case a.bytes == 32:
		p.statement(v.Pos, "%v", p.vectorCall("Store", a.address, x))
	case a.bytes == 16:
		p.statement(v.Pos, "%v", p.vectorCall("StoreHalf", a.address, x))
	case a.bytes == 8:
		p.statement(v.Pos, "%v = %v", p.memoryAt(a.address, ir.U64), p.vectorCall("Lowest", x))
	default:
		p.statement(v.Pos, "%v = uint32(%v)", p.memoryAt(a.address, ir.U32), p.vectorCall("Lowest", x))
	}
}
