package frontend

// This file lowers the uses of package-level variables. Each is a constant, whose value
// lies in a [globals.Table]. A load at a constant offset folds, so a table that is never
// indexed at run time costs a kernel nothing.

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/braid-gpu/braid/internal/compile/frontend/globals"
	"github.com/braid-gpu/braid/internal/compile/frontend/gotype"
	"github.com/braid-gpu/braid/internal/compile/ir"
)

// global returns a pointer to a package-level variable.
func (f *frame) global(global *ssa.Global) *ref {
	v, objection := f.program.globals.Constant(global.Object())
	if objection != "" {
		f.refuse("package variable %s is not a constant: %s", global.Name(), objection)
	}
	f.program.noteRead(v)
	return f.refTo(f.placeOfTable(v.Table))
}

// noteRead adds a variable, and those that its value came from, to those of the kernel that is being lowered.
func (p *program) noteRead(v *globals.Var) {
	if slices.Contains(p.read, v) {
		return
	}
	p.read = append(p.read, v)
	for _, needed := range v.Needs {
		p.noteRead(needed)
	}
}

func (l *lowering) placeOfTable(t *globals.Table) *place {
	if l.tables[t] == nil {
		p := l.declareParam(ir.Param{Name: t.Name, Role: ir.Table, Bytes: len(t.Data), Data: string(t.Data)})
		p.table = t
		l.tables[t] = p
	}
	return l.tables[t]
}

// requireWritable refuses a write to a place that is constant.
func (f *frame) requireWritable(p *place) {
	if p.table != nil {
		f.refuse("this may write package variable %s, which kernels take for a constant; write to a copy, or pass it as an array", p.name)
	}
	if p.isMemory && f.paramOf(p).Role == ir.Scalar {
		f.refuse("this may write what %s points to, which all indices share and a kernel gets only a copy of; change a local copy, or instantiate the kernel with the type itself", p.name)
	}
}

// loadReference returns the pointer, slice, string, error or function, of type t, that r points to in a table.
func (f *frame) loadReference(p *place, r *ref, t types.Type) value {
	if p.table.Text != nil {
		return reference(f.constantString(*p.table.Text))
	}
	word := func(i int) *ir.Value {
		at := r.clone()
		at.offset = f.add(r.offset, f.integer(i*globals.WordBytes))
		return f.loadScalar(p, at, ir.I64)
	}
	start := word(0)
	number := f.Op(ir.Shr, ir.I64, start, f.Const(ir.U64, globals.OffsetBits))

	loaded := f.nilRef()
	loaded.offset = f.Op(ir.And, ir.I64, start, f.integer(1<<globals.OffsetBits-1))
	for i, to := range p.table.Links {
		if target := f.placeOfLink(to, t); target != nil {
			f.addTarget(loaded, target, f.equals(number, f.integer(i+1)))
		}
	}
	_, isSlice := t.Underlying().(*types.Slice)
	if isSlice || gotype.IsString(t) {
		loaded.length = word(1)
	}
	if isSlice {
		loaded.capacity = word(2)
	}
	return reference(loaded)
}

// placeOfLink returns where a link leads, or nil if a reference of type t cannot lead there.
func (f *frame) placeOfLink(to globals.Link, t types.Type) *place {
	signature, isFunction := t.Underlying().(*types.Signature)
	switch {
	case to.Table != nil && !isFunction && to.Table.IsPackageError == gotype.IsError(t):
		return f.placeOfTable(to.Table)
	case to.Func != nil && isFunction && types.Identical(to.Func.Signature, signature):
		return f.placeOfFunction(to.Func)
	}
	return nil
}

// addPartInTable makes a pointer that is being made lead to some offset from r, when that leads into a table.
// What holds references is bytes there, where each part of a variable would be a place of its own.
func (f *frame) addPartInTable(part, r *ref, p *place, offset int) {
	isHere := f.leadsTo(r, p)
	f.addTarget(part, p, isHere)
	part.offset = f.choose(isHere, f.add(r.offset, f.integer(offset)), part.offset)
}

// requireKnownCapacity refuses cap(s) if that is up to Go's allocator.
func (f *frame) requireKnownCapacity(s *ref) {
	for _, p := range s.targets {
		if p.table != nil && p.table.HasUnknownCapacity {
			f.refuse("the capacity of a slice in package variable %s is not a constant, since append or a conversion made it; use len", p.name)
		}
	}
}
