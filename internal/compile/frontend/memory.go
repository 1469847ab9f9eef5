package frontend

// This file follows pointers.

import (
	"go/types"
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// follow lowers use for whichever place r leads to, and returns its result, of type t.
func (f *frame) follow(r *ref, t types.Type, use func(*place) value) value {
	switch len(r.targets) {
	case 0: // a check has failed
		return f.zero(t)
	case 1:
		return use(r.targets[0])
	}
	result, end := f.newCell(t), f.NewBlock()
	for i, p := range r.targets {
		f.checkSize()
		next := end
		if i < len(r.targets)-1 {
			var then *ir.Block
			then, next = f.Branch(f.leadsTo(r, p))
			f.Enter(then)
		}
		f.assign(result, use(p))
		f.Jump(end)
		f.Enter(next)
	}
	return f.read(result)
}

func (f *frame) leadsTo(r *ref, p *place) *ir.Value {
	return f.Op(ir.Eq, ir.Bool, r.words[which], f.integer(p.id))
}

// nothing is the type of no result.
var nothing = types.NewTuple()

func (f *frame) nonNil(r *ref) *ref {
	f.check(ir.CheckNil, "", r.words[which])
	return r
}

// access emits an instruction on the memory that r points to in p.
func (f *frame) access(v ir.Value, p *place, r *ref) *ir.Value {
	param := f.Params()[p.param]
	if param.Role == ir.Reduction {
		f.refuse("a kernel can only call Add on reduction %s", param.Name)
	}
	first := offset - param.Rank
	v.Param, v.Args = p.param, slices.Concat(r.words[first:first+param.Operands()], v.Args)
	return f.Emit(v)
}

func (f *frame) load(r *ref, t types.Type) (v value) {
	switch s := scalarType(t); {
	case s != ir.Void:
		return f.follow(r, t, func(p *place) value { return scalar(f.access(ir.Value{Op: ir.Load, Type: s}, p, r)) })
	case isReference(t):
		return f.follow(r, t, func(p *place) value { return f.read(p.cell) })
	}
	for i, part := range f.partsOf(t) {
		v.parts = append(v.parts, f.load(f.part(r, t, i), part))
	}
	return v
}

func (f *frame) store(r *ref, t types.Type, v value) {
	if scalarType(t) == ir.Void && !isReference(t) {
		for i, part := range f.partsOf(t) {
			f.store(f.part(r, t, i), part, v.parts[i])
		}
		return
	}
	f.follow(r, nothing, func(p *place) value {
		if p.cell != nil {
			f.assign(p.cell, v)
		} else {
			f.access(ir.Value{Op: ir.Store, Args: []*ir.Value{v.word}}, p, r)
		}
		return value{}
	})
}

// part returns a pointer to a part of the t that r points to.
func (f *frame) part(r *ref, t types.Type, i int) *ref {
	if array, ok := t.Underlying().(*types.Array); ok {
		return f.element(r, array.Elem(), f.integer(i))
	}
	if isPlain(t) {
		return r.with(offset, f.add(r.words[offset], f.integer(offsetOf(t, i))))
	}
	part := f.refTo(nil)
	for _, p := range r.targets {
		f.include(part, p.parts[i], f.leadsTo(r, p))
	}
	return part
}

// include makes r lead to p when cond holds.
func (f *frame) include(r *ref, p *place, cond *ir.Value) {
	f.checkSize()
	r.targets = append(r.targets, p)
	r.words[which] = f.Op(ir.Select, ir.I64, cond, f.integer(p.id), r.words[which])
}

// advance moves a slice, or a pointer to an array, on by n elements.
func (f *frame) advance(r *ref, elem types.Type, n *ir.Value) *ref {
	columns := f.Op(ir.Mul, ir.I64, n, r.words[step])
	bytes := f.Op(ir.Mul, ir.I64, f.Op(ir.Sub, ir.I64, n, columns), f.integer(sizeOf(elem)))
	return r.with(column, f.add(r.words[column], columns)).with(offset, f.add(r.words[offset], bytes))
}

// element returns a pointer to element n of a slice, or of the array that r points to.
func (f *frame) element(r *ref, elem types.Type, n *ir.Value) *ref {
	r = f.advance(r, elem, n)
	if isPlain(elem) {
		return r.with(step, f.integer(0))
	}
	element := f.refTo(nil)
	for _, p := range r.targets {
		for i, part := range p.parts {
			here := f.Op(ir.Eq, ir.Bool, r.words[offset], f.integer(i*sizeOf(elem)))
			f.include(element, part, f.Op(ir.And, ir.Bool, f.leadsTo(r, p), here))
		}
	}
	return element
}

// address returns a number that orders pointers into the same memory.
func (f *frame) address(r *ref) *ir.Value {
	return f.follow(r, types.Typ[types.Int], func(p *place) value {
		if p.cell != nil || p.parts != nil || f.Params()[p.param].Role != ir.Array {
			return scalar(f.add(f.integer(-p.id<<32), r.words[offset]))
		}
		return scalar(f.access(ir.Value{Op: ir.Address, Type: ir.I64}, p, r))
	}).word
}

func (f *frame) add(x, y *ir.Value) *ir.Value { return f.Op(ir.Add, ir.I64, x, y) }
