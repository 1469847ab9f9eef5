package frontend

// This file gives variables and function literals their storage.
//
// A kernel cannot allocate, so a declaration has one place in each frame, however
// often it runs. The checks in lifetime.go make sure that one is enough.

import (
	"cmp"
	"go/token"
	"go/types"

	"golang.org/x/tools/go/ssa"

	"github.com/braid-gpu/braid/internal/compile/frontend/globals"
	"github.com/braid-gpu/braid/internal/compile/frontend/gotype"
	"github.com/braid-gpu/braid/internal/compile/ir"
)

// A place is storage that a [ref] can lead to. What it holds decides which fields are set:
//
//	plain data                           isMemory and param
//	a constant                           isMemory, param and table
//	a copy that is left out              isMemory, param, original and copy
//	a reference                          cell
//	a struct or array with references    parts
//	a function                           fn, and cell if it captures variables
//
// Only plain data and constants are memory in the IR. References stay in cells, which know their targets.
type place struct {
	id   int       // from 1, since 0 stands for nil
	name string    // for diagnostics
	pos  token.Pos // of a local variable's declaration

	// declaredAt is the lowering's clock when the place's declaration was last lowered.
	declaredAt int

	isMemory bool
	param    int // the index of a parameter of the IR
	cell     *cell
	parts    []*place // one for each field or element
	fn       *ssa.Function
	table    *globals.Table

	ordinary ir.Param // for an accumulator, the local memory that it becomes if it must; see [frame.requireMemory]

	isSliced bool // a string that leads here may be only part of the table

	// An alias is a copy that has the memory of its original; see copy.go.
	original *place
	copy     *valueCopy

	// movedTo, if set, holds the address of a large field that is such a copy; see [frame.initialiseParts].
	movedTo *cell
}

// storage returns the place whose memory p has, which is p itself unless that is an alias.
func (p *place) storage() *place { return cmp.Or(p.original, p) }

func (l *lowering) newPlace(p place) *place {
	p.id = len(l.places) + 1
	l.places = append(l.places, &p)
	return &p
}

// declareParam adds a parameter to the IR, and returns its place.
func (l *lowering) declareParam(p ir.Param) *place {
	return l.newPlace(place{name: p.Name, isMemory: true, param: l.Declare(p)})
}

// paramOf returns the IR parameter of a place that holds plain data. An alias counts as a local variable, as it is to Go.
func (l *lowering) paramOf(p *place) ir.Param {
	param := l.Params()[p.param]
	if p.original != nil {
		param.Role = ir.Local
	}
	return param
}

// placeOfFunction returns the place of a function that captures nothing.
func (l *lowering) placeOfFunction(fn *ssa.Function) *place {
	if l.functions[fn] == nil {
		l.functions[fn] = l.newPlace(place{fn: fn})
	}
	return l.functions[fn]
}

// alloc lowers the declaration of a variable, and returns a pointer to it. That is nil if [frame.assignment] sets it.
func (f *frame) alloc(v *ssa.Alloc) *ref {
	// The variable of a for statement's next pass takes over the storage of this pass's.
	if previous := previousLoopVariable(v); previous != nil {
		f.loopVariables[previous] = true
		r := f.value(previous).ref
		for _, p := range r.targets {
			p.redeclare(f.clock)
		}
		return r
	}
	if pointer, ok := f.declareAsCopy(v); ok {
		return pointer
	}
	return f.variable(v, variableName(v), gotype.Elem(v.Type()))
}

// variableName returns what a diagnostic calls a variable. Package ssa has its
// own words for those that the source does not name.
func variableName(v *ssa.Alloc) string {
	switch v.Comment {
	case "complit":
		return compositeLiteral
	case "slicelit":
		return "a slice literal"
	case "varargs":
		return "variadic arguments"
	case "makeslice":
		return "a slice from make"
	case "new":
		return "a variable from new"
	case "":
		return "a result"
	}
	return v.Comment
}

// compositeLiteral is the name of the variable in which one is built.
const compositeLiteral = "a composite literal"

// nameLiteral gives the memory that r points to the name of the variable that takes it over, if it is a literal's.
func (f *frame) nameLiteral(r *ref, name string) {
	for _, target := range r.targets {
		if p := target.storage(); p.isMemory && p.name == compositeLiteral && name != "" {
			p.name = name
			f.Params()[p.param].Name = name
		}
	}
}

// variable zeroes the storage that belongs to an SSA value, and returns a pointer to it.
func (f *frame) variable(owner ssa.Value, name string, t types.Type) *ref {
	if f.variables[owner] == nil {
		f.variables[owner] = f.newStorage(name, t)
	}
	f.initialise(f.variables[owner], t)
	return f.refTo(f.variables[owner])
}

func (f *frame) newStorage(name string, t types.Type) *place {
	switch {
	case gotype.IsPlain(t):
		return f.declareLocal(name, t)
	case gotype.IsReference(t):
		return f.newPlace(place{name: name, cell: f.newCell(t)})
	}
	p := f.newPlace(place{name: name})
	for _, part := range f.requireParts(t) {
		p.parts = append(p.parts, f.newStorage(name, part))
	}
	return p
}

// initialise gives a place the zero value of its type.
func (f *frame) initialise(p *place, t types.Type) {
	p.declaredAt = f.clock
	switch {
	case gotype.IsPlain(t):
		f.Emit(ir.Value{Op: ir.Clear, Param: p.param})
	case gotype.IsReference(t):
		f.assign(p.cell, f.zero(t))
	default:
		for i, part := range f.requireParts(t) {
			f.initialise(p.parts[i], part)
		}
	}
}

// redeclare makes a place count as declared at another time, and leaves its contents alone.
func (p *place) redeclare(clock int) {
	p.declaredAt = clock
	for _, part := range p.parts {
		part.redeclare(clock)
	}
	if p.movedTo != nil {
		for _, target := range p.movedTo.targets() {
			target.redeclare(clock)
		}
	}
}

// previousLoopVariable recognises the copy of a for statement's variable that Go makes for
// the next pass. It returns the φ-node that points to the variable of the current pass,
// or nil if v is some other variable.
func previousLoopVariable(v *ssa.Alloc) *ssa.Phi {
	for _, use := range *v.Referrers() {
		phi, ok := use.(*ssa.Phi)
		if ok && phi.Pos() == v.Pos() && phi.Block().Dominates(v.Block()) {
			return phi
		}
	}
	return nil
}

// closure lowers a function literal that captures variables, and returns the function value.
func (f *frame) closure(v *ssa.MakeClosure) *ref {
	if f.variables[v] == nil {
		captured := new(cell)
		for _, binding := range v.Bindings {
			captured.parts = append(captured.parts, f.newCell(binding.Type()))
		}
		f.variables[v] = f.newPlace(place{name: "a function literal", fn: v.Fn.(*ssa.Function), cell: captured})
	}
	p := f.variables[v]
	p.declaredAt = f.clock
	f.assign(p.cell, composite(f.operands(v.Bindings)))
	return f.refTo(p)
}
