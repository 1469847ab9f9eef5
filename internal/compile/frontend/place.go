package frontend

// This file gives variables and function literals their storage. Each has one
// place for each inlined call, so no two of its incarnations may be live at once.

import (
	"cmp"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// A place is something that a ref can lead to.
type place struct {
	id   int
	name string
	born int // the clock when it was last initialised

	param int           // the IR's memory, if the place holds plain data
	cell  *cell         // or else a reference, or the variables that fn captures
	parts []*place      // or else fields or elements, some of which hold references
	fn    *ssa.Function // if it is a function
}

func (l *lowering) newPlace(p place) *place {
	p.id = len(l.places) + 1
	l.places = append(l.places, &p)
	return &p
}

// declare returns the place of a new IR parameter.
func (l *lowering) declare(p ir.Param) *place {
	return l.newPlace(place{name: p.Name, param: l.Declare(p)})
}

func (l *lowering) function(fn *ssa.Function) *place {
	if l.functions[fn] == nil {
		l.functions[fn] = l.newPlace(place{fn: fn})
	}
	return l.functions[fn]
}

// variable returns a pointer to the zeroed storage that belongs to an SSA value.
func (f *frame) variable(owner ssa.Value, name string, t types.Type) *ref {
	if f.variables[owner] == nil {
		f.variables[owner] = f.storage(name, t)
	}
	f.initialise(f.variables[owner], t)
	return f.refTo(f.variables[owner])
}

func (f *frame) storage(name string, t types.Type) *place {
	switch {
	case isPlain(t):
		return f.declare(ir.Param{Name: name, Role: ir.Local, Bytes: sizeOf(t)})
	case isReference(t):
		return f.newPlace(place{name: name, cell: f.newCell(t)})
	}
	p := f.newPlace(place{name: name})
	for _, part := range f.partsOf(t) {
		p.parts = append(p.parts, f.storage(name, part))
	}
	return p
}

func (f *frame) initialise(p *place, t types.Type) {
	p.born = f.clock
	switch {
	case isPlain(t):
		f.Emit(ir.Value{Op: ir.Clear, Param: p.param})
	case p.cell != nil:
		f.assign(p.cell, f.zero(t))
	default:
		for i, part := range f.partsOf(t) {
			f.initialise(p.parts[i], part)
		}
	}
}

func (f *frame) alloc(v *ssa.Alloc) *ref {
	switch v.Comment {
	case "makeslice", "new":
		f.refuseAllocation()
	}
	if phi := renewedLoopVariable(v); phi != nil {
		f.renewed[phi] = true
		for _, p := range f.value(phi).ref.targets {
			p.rebear(f.clock)
		}
		return f.value(phi).ref
	}
	if param := onlyCopies(v); param != nil && f.value(param).home != nil {
		f.borrowed[v] = true
		return f.value(param).home
	}
	return f.variable(v, cmp.Or(unnamed[v.Comment], v.Comment), elemOf(v.Type()))
}

// unnamed words what package ssa calls the variables that the source does not name.
var unnamed = map[string]string{"complit": "a composite literal", "slicelit": "a slice literal", "varargs": "variadic arguments"}

func (p *place) rebear(clock int) {
	p.born = clock
	for _, part := range p.parts {
		part.rebear(clock)
	}
}

// renewedLoopVariable recognises the copy of a for statement's variable that Go
// makes for the next pass, and returns the pointer to this pass's. The two can be one.
func renewedLoopVariable(v *ssa.Alloc) *ssa.Phi {
	for _, use := range *v.Referrers() {
		if phi, ok := use.(*ssa.Phi); ok && phi.Pos() == v.Pos() && phi.Block().Dominates(v.Block()) {
			return phi
		}
	}
	return nil
}

// onlyCopies returns the parameter that a variable holds, if nothing else is ever
// stored in it and its address does not get out.
func onlyCopies(v *ssa.Alloc) (param *ssa.Parameter) {
	var onlyRead func(ssa.Value) bool
	onlyRead = func(address ssa.Value) bool {
		return !slices.ContainsFunc(*address.Referrers(), func(use ssa.Instruction) bool {
			switch use := use.(type) {
			case *ssa.Store:
				source, ok := use.Val.(*ssa.Parameter)
				first := ok && use.Addr == v && param == nil && source.Pos() == v.Pos()
				param = source
				return !first
			case *ssa.FieldAddr, *ssa.IndexAddr:
				return !onlyRead(use.(ssa.Value))
			}
			_, loads := use.(*ssa.UnOp)
			return !loads
		})
	}
	if !onlyRead(v) {
		return nil
	}
	return param
}

func (f *frame) closure(v *ssa.MakeClosure) *ref {
	if f.variables[v] == nil {
		captured := new(cell)
		for _, b := range v.Bindings {
			captured.parts = append(captured.parts, f.newCell(b.Type()))
		}
		f.variables[v] = f.newPlace(place{name: "a function literal", fn: v.Fn.(*ssa.Function), cell: captured})
	}
	p := f.variables[v]
	p.born = f.clock
	f.assign(p.cell, value{parts: f.operands(v.Bindings)})
	return f.refTo(p)
}

// checkBackEdge refuses a loop if a reference to something that a pass declares
// can reach the next, through the φ-nodes of its head or through older variables.
func (f *frame) checkBackEdge(head *ssa.BasicBlock) {
	start := f.entered[head]
	var check func(*cell)
	check = func(c *cell) {
		for _, p := range c.targets {
			if p.born >= start && p.born <= f.clock {
				f.refuse("a reference to %s outlives the loop pass that declares it; declare it before the loop, or keep a copy", p.name)
			}
		}
		for _, part := range c.parts {
			check(part)
		}
	}
	for _, phi := range phisOf(head) {
		if !f.renewed[phi] {
			check(f.phis[phi])
		}
	}
	for _, p := range f.places {
		if p.cell != nil && p.born < start && p.born >= f.began {
			check(p.cell)
		}
	}
}
