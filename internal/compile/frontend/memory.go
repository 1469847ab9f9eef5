package frontend

// This file lowers loads, stores and the arithmetic of pointers.

import (
	"go/types"
	"slices"

	"github.com/braid-gpu/braid/internal/compile/frontend/gotype"
	"github.com/braid-gpu/braid/internal/compile/ir"
)

// dispatch lowers an operation on whichever place r leads to, and returns its result,
// of type t. It calls use once for each target. With several, *p = 1 becomes
//
//	if p.placeID == a.id {
//		store a, 1
//	} else {
//		store b, 1
//	}
//
// The ref must have been checked not to be nil, so the last target needs no test.
func (f *frame) dispatch(r *ref, t types.Type, use func(*place) value) value {
	switch len(r.targets) {
	case 0: // the ref is always nil, so its check fails and this code never runs
		return f.zero(t)
	case 1:
		return use(r.targets[0])
	}
	result := f.newCell(t)
	end := f.NewBlock()
	for i, p := range r.targets {
		f.checkSize()
		next := end
		if isLast := i == len(r.targets)-1; !isLast {
			then, otherwise := f.Branch(f.leadsTo(r, p))
			f.Enter(then)
			next = otherwise
		}
		f.assign(result, use(p))
		f.Jump(end)
		f.Enter(next)
	}
	return f.read(result)
}

// dispatchEffect is [frame.dispatch] for an operation that has no result.
func (f *frame) dispatchEffect(r *ref, use func(*place)) {
	f.dispatch(r, types.NewTuple(), func(p *place) value {
		use(p)
		return value{}
	})
}

// access emits v, which is a Load, Store, Atomic or Address, on the memory that r points to in p.
// It puts the element's indices, and the offset if the element has parts, before v's own arguments.
func (f *frame) access(v ir.Value, p *place, r *ref) *ir.Value {
	f.requireAccessible(p)
	param := f.paramOf(p)
	if v.Op != ir.Load {
		f.requireWritable(p)
	}
	location := r.indices(param.Rank)
	if hasParts := param.Type == ir.Void; hasParts {
		location = append(location, r.offset)
	}
	v.Param = p.param
	v.Args = slices.Concat(location, v.Args)
	emitted := f.Emit(v)
	f.noteAccess(emitted, p, r)
	return emitted
}

// requireAccessible makes sure that a place has bytes to load and store, and refuses a reduction that is a parameter of the kernel.
func (f *frame) requireAccessible(p *place) {
	f.requireMemory(p)
	if param := f.paramOf(p); param.Role == ir.Reduction {
		f.refuse("a kernel can only call Add on reduction %s", param.Name)
	}
}

func (f *frame) loadScalar(p *place, r *ref, t ir.Type) *ir.Value {
	if p.storage() == f.zeros {
		return f.Const(t, 0)
	}
	return f.access(ir.Value{Op: ir.Load, Type: t}, p, r)
}

func (f *frame) storeScalar(p *place, r *ref, x *ir.Value) {
	f.access(ir.Value{Op: ir.Store, Args: []*ir.Value{x}}, p, r)
}

// load returns the value of type t that r points to.
func (f *frame) load(r *ref, t types.Type) value {
	switch {
	case gotype.IsScalar(t):
		return f.dispatch(r, t, func(p *place) value { return scalar(f.loadScalar(p, r, gotype.Scalar(t))) })
	case gotype.IsReference(t):
		return f.dispatch(r, t, func(p *place) value {
			if p.table != nil {
				return f.loadReference(p, r, t)
			}
			return f.read(p.cell)
		})
	case f.isLarge(t):
		return largeAt(r, t)
	}
	var loaded value
	for i, part := range f.requireParts(t) {
		loaded.parts = append(loaded.parts, f.load(f.pointerToPart(r, t, i), part))
	}
	switch {
	case !r.isAlwaysNil() && !slices.ContainsFunc(r.targets, f.mayChange):
		loaded.inMemory = r
	case gotype.IsPlain(t) && !f.pure:
		loaded.loadedFrom = &loadedFrom{r, t}
	}
	return loaded
}

// mayChange reports whether a place is other than a table, an argument passed by value, or an alias of those.
func (f *frame) mayChange(p *place) bool {
	if !p.isMemory {
		return true
	}
	role := f.paramOf(p.storage()).Role
	return role != ir.Table && role != ir.Scalar
}

// store writes a value of type t where r points.
func (f *frame) store(r *ref, t types.Type, v value) {
	switch {
	case gotype.IsScalar(t):
		f.dispatchEffect(r, func(p *place) { f.storeScalar(p, r, v.word) })
	case gotype.IsReference(t):
		f.dispatchEffect(r, func(p *place) {
			f.requireWritable(p)
			f.assign(p.cell, v)
		})
	case f.emptiesAccumulator(r, t, v):
		f.dispatchEffect(r, func(p *place) { f.Emit(ir.Value{Op: ir.Clear, Param: p.param}) })
	case f.isLarge(t):
		f.storeLarge(r, v.inMemory, t)
	default:
		for i, part := range f.requireParts(t) {
			f.store(f.pointerToPart(r, t, i), part, v.parts[i])
		}
	}
}

// pointerToPart returns a pointer to field or element i of the t that r points to.
func (f *frame) pointerToPart(r *ref, t types.Type, i int) *ref {
	if array, ok := t.Underlying().(*types.Array); ok {
		return f.pointerToElement(r, array.Elem(), f.integer(i))
	}
	if gotype.IsPlain(t) {
		field := r.clone()
		field.offset = f.add(r.offset, f.fieldOffset(t, i))
		field.fields = r.fields.then(i)
		return field
	}
	// Each field of a struct that holds references is a place of its own.
	field := f.nilRef()
	for _, p := range r.targets {
		if p.table != nil {
			f.addPartInTable(field, r, p, offsetOf(t, i))
			continue
		}
		if moved := p.parts[i].movedTo; moved != nil {
			f.addTargets(field, f.read(moved).ref, f.leadsTo(r, p))
			continue
		}
		f.addTarget(field, p.parts[i], f.leadsTo(r, p))
	}
	return field
}

// pointerToElement returns a pointer to element n of a slice, or of the array that r points to.
func (f *frame) pointerToElement(r *ref, elem types.Type, n *ir.Value) *ref {
	moved := f.advance(r, elem, n)
	if gotype.IsPlain(elem) {
		moved.step = f.integer(0) // if the element is an array, all of that lies in this column
		return moved
	}
	// Each element of an array that holds references is a place of its own, which the offset picks.
	// Knowing which keeps the code for a literal, which stores each in turn, from growing with the square of its length.
	element := f.nilRef()
	offset, isOffsetConstant := constantOf(moved.offset)
	size, isSizeConstant := constantOf(f.size(elem))
	isKnown := isOffsetConstant && isSizeConstant
	for _, p := range moved.targets {
		if p.table != nil {
			f.addPartInTable(element, moved, p, 0)
		}
		for i, part := range p.parts {
			if isKnown && offset != int64(i)*size {
				continue
			}
			isAtOffset := f.equals(moved.offset, f.mul(f.integer(i), f.size(elem)))
			isHere := f.Op(ir.And, ir.Bool, f.leadsTo(moved, p), isAtOffset)
			f.addTarget(element, part, isHere)
		}
	}
	return element
}

// advance returns a new ref that is n elements further on in a slice, or in the array
// that r points to. The step, which is 1 or 0, makes it move by columns or by bytes.
func (f *frame) advance(r *ref, elem types.Type, n *ir.Value) *ref {
	columns := f.mul(n, r.step)
	bytes := f.mul(f.sub(n, columns), f.size(elem))
	moved := r.clone()
	moved.column = f.add(r.column, columns)
	moved.offset = f.add(r.offset, bytes)
	return moved
}

// address returns a number that is equal for equal pointers, and that orders pointers
// into the same memory.
//
// Array arguments may overlap, so those need their real addresses. Any other place
// gets 2³² negative numbers of its own. An alias has the address of its original.
func (f *frame) address(r *ref) *ir.Value {
	return f.dispatch(r, types.Typ[types.Int], func(p *place) value {
		if f.isArrayArgument(p) {
			return scalar(f.access(ir.Value{Op: ir.Address, Type: ir.I64}, p, r))
		}
		return scalar(f.add(f.integer(-p.storage().id<<32), r.offset))
	}).word
}

// isArrayArgument reports whether a place has the memory of one of the arrays that a launch passes.
func (f *frame) isArrayArgument(p *place) bool {
	return p.isMemory && f.paramOf(p.storage()).Role == ir.Array
}
