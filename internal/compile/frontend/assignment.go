package frontend

// This file lowers assignments, and lets a variable of a large type be a copy that is left out; see copy.go.
//
// Package ssa gives a variable memory as soon as it is indexed, and copies each new value there.
// But the variable can move to where that value lies, as long as no pointer to it exists yet:
//
//	row := table[k]       any variable moves at its declaration
//	if mirrored {
//		row = other[k]    one whose address is only used to read it moves at every assignment
//	}

import (
	"go/types"
	"maps"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/braid-gpu/braid/internal/compile/frontend/gossa"
	"github.com/braid-gpu/braid/internal/compile/frontend/gotype"
)

// assignment lowers a store instruction.
func (f *frame) assignment(store *ssa.Store) {
	if special := f.specialStores[store]; special != nil {
		special(f.value(store.Val))
		return
	}
	f.store(f.pointer(store.Addr), gotype.Elem(store.Addr.Type()), f.value(store.Val))
}

// declareAsCopy lowers the declaration of a variable that can share the memory of the values that it is given.
// It reports false for any other variable. The pointer is nil if an assignment will give the variable its address.
func (f *frame) declareAsCopy(v *ssa.Alloc) (pointer *ref, ok bool) {
	t := gotype.Elem(v.Type())
	stores := wholeStores(v)
	first := firstStoreOf(v, stores)
	isAssignedOnce := first != nil && len(stores) == 1
	switch {
	case gotype.IsReduction(t): // it may be an accumulator
		return nil, false
	case f.isLarge(t) && !isAssignedOnce && canAlwaysMove(v):
		f.declareMoving(v, stores, first)
	case first == nil:
		return f.buildInPlace(v)
	case f.isLarge(t):
		f.specialStores[first] = func(x value) { f.initialiseLarge([]ssa.Value{v}, variableName(v), x, first) }
	case f.holdsLarge(t):
		f.specialStores[first] = func(x value) { f.initialiseParts(f.variables[v], t, x, &copySite{owner: v}) }
		return nil, false
	case isAssignedOnce && isOnlyRead(v):
		// A small value that is in memory already needs no second copy that is only read.
		f.specialStores[first] = func(x value) {
			pointer := f.spill(v, variableName(v), t, x).inMemory
			f.nameLiteral(pointer, variableName(v))
			f.values[v] = reference(pointer)
		}
	default:
		return nil, false
	}
	return nil, true
}

// initialiseLarge gives a large variable, or a large field of one, its first value. The addresses
// are all the SSA values that point to it, and first is the store of the variable's declaration.
//
// If the copy must be made, a struct that is used only field by field gets a copy for each field instead. In
//
//	func step(m model) { m.steps++; use(m.weights[i]) }
//
// only steps is then copied.
func (f *frame) initialiseLarge(addresses []ssa.Value, name string, x value, first *ssa.Store) {
	site := copySite{owner: addresses[0]}
	fields, isUsedByField := fieldAddresses(addresses, first)
	if !isUsedByField || !f.choices.at(site).isMade {
		f.setAddresses(addresses, f.assignCopy(f.copyAt(site, name, x.large), x.inMemory))
		return
	}
	for _, i := range slices.Sorted(maps.Keys(fields)) {
		field := x.large.Underlying().(*types.Struct).Field(i)
		part, partName := f.partOf(x, x.large, i), name+"."+field.Name()
		if part.large != nil {
			f.initialiseLarge(fields[i], partName, part, first)
			continue
		}
		pointer := f.variable(fields[i][0], partName, field.Type())
		f.store(pointer, field.Type(), part)
		f.setAddresses(fields[i], pointer)
	}
	f.setAddresses(addresses, nil)
}

// setAddresses says where some SSA values point, ahead of their instructions.
func (f *frame) setAddresses(addresses []ssa.Value, pointer *ref) {
	for _, address := range addresses {
		f.values[address] = reference(pointer)
	}
}

// fieldAddresses returns the instructions that select a field from some addresses of
// one variable, by field. It reports whether those addresses have no other use but one store.
func fieldAddresses(addresses []ssa.Value, first *ssa.Store) (fields map[int][]ssa.Value, isUsedByField bool) {
	fields = map[int][]ssa.Value{}
	for _, address := range addresses {
		for _, use := range *address.Referrers() {
			if field, isField := use.(*ssa.FieldAddr); isField {
				fields[field.Field] = append(fields[field.Field], field)
			} else if use != first {
				return nil, false
			}
		}
	}
	return fields, true
}

// declareMoving declares a large variable that moves at each of its stores. A cell holds its address.
func (f *frame) declareMoving(v *ssa.Alloc, stores []*ssa.Store, first *ssa.Store) {
	t := gotype.Elem(v.Type())
	if f.addresses[v] == nil {
		f.addresses[v] = f.newCell(v.Type())
	}
	c := f.copyAt(copySite{owner: v}, variableName(v), t)
	move := func(x value) { f.assign(f.addresses[v], reference(f.assignCopy(c, x.inMemory))) }
	for _, store := range stores {
		f.specialStores[store] = move
	}
	if first == nil {
		move(f.zero(t))
	}
}

// initialiseParts gives a variable that holds references its first value. Each large field within it moves.
func (f *frame) initialiseParts(p *place, t types.Type, x value, next *copySite) {
	switch {
	case f.isLarge(t):
		if p.movedTo == nil {
			p.movedTo = f.newCell(types.NewPointer(t))
		}
		f.assign(p.movedTo, reference(f.assignCopy(f.copyAt(*next, p.name, t), x.inMemory)))
		next.part++
	case p.parts == nil:
		f.store(f.refTo(p), t, x)
	default:
		for i, part := range f.requireParts(t) {
			f.initialiseParts(p.parts[i], part, x.parts[i], next)
		}
	}
}

// buildInPlace recognises a large composite literal that is an element or field of another.
// It returns a pointer to that part, where package ssa would build the literal apart and copy it.
func (f *frame) buildInPlace(v *ssa.Alloc) (pointer *ref, ok bool) {
	if !f.isLarge(gotype.Elem(v.Type())) || !isLiteral(v) {
		return nil, false
	}
	for _, use := range *v.Referrers() {
		load, isLoad := use.(*ssa.UnOp)
		if !isLoad || len(*load.Referrers()) != 1 {
			continue
		}
		store, isStore := (*load.Referrers())[0].(*ssa.Store)
		if !isStore || !isPartOfLiteral(store.Addr) {
			continue
		}
		if part, isLowered := f.values[store.Addr]; isLowered {
			f.specialStores[store] = func(value) {}
			return part.ref, true
		}
	}
	return nil, false
}

// isLiteral reports whether v is the variable in which package ssa builds a literal. Nothing else can reach that yet.
func isLiteral(v ssa.Value) bool {
	alloc, ok := v.(*ssa.Alloc)
	return ok && gossa.IsSynthetic(alloc, "complit", "slicelit")
}

func isPartOfLiteral(address ssa.Value) bool {
	switch address := address.(type) {
	case *ssa.FieldAddr:
		return isLiteral(address.X)
	case *ssa.IndexAddr:
		return isLiteral(address.X)
	}
	return false
}

// wholeStores returns the instructions that assign to all of a variable by its name.
func wholeStores(v *ssa.Alloc) (stores []*ssa.Store) {
	for _, use := range *v.Referrers() {
		if store, isStore := use.(*ssa.Store); isStore && store.Addr == v {
			stores = append(stores, store)
		}
	}
	return stores
}

// firstStoreOf returns the one of a variable's stores that runs once for each
// declaration and before any other use, or nil if there is none.
func firstStoreOf(v *ssa.Alloc, stores []*ssa.Store) *ssa.Store {
	for _, store := range stores {
		// The value of a declaration may take several blocks to compute, but no loop.
		isWithDeclaration := store.Block() == v.Block() || store.Pos().IsValid() && store.Pos() == v.Pos()
		comesEarlier := func(use ssa.Instruction) bool { return use != store && !gossa.Dominates(store, use) }
		if isWithDeclaration && store.Val != v && !slices.ContainsFunc(*v.Referrers(), comesEarlier) {
			return store
		}
	}
	return nil
}

// isOnlyRead reports whether a variable's address is used for nothing but to read it, and to assign to all of it.
func isOnlyRead(v *ssa.Alloc) bool {
	return !slices.ContainsFunc(*v.Referrers(), func(use ssa.Instruction) bool {
		store, isStore := use.(*ssa.Store)
		isAssignment := isStore && store.Addr == v && store.Val != v
		return !isAssignment && !onlyReads(use)
	})
}

// onlyReads reports whether a use of an address does nothing but load from it or from its parts.
func onlyReads(use ssa.Instruction) bool {
	switch use.(type) {
	case *ssa.UnOp:
		return true
	case *ssa.FieldAddr, *ssa.IndexAddr:
		uses := *use.(ssa.Value).Referrers()
		return !slices.ContainsFunc(uses, func(next ssa.Instruction) bool { return !onlyReads(next) })
	}
	return false
}

// canAlwaysMove reports whether a variable is only read, and no pointer to a part of it is kept across an assignment.
func canAlwaysMove(v *ssa.Alloc) bool {
	if !isOnlyRead(v) {
		return false
	}
	stores := wholeStores(v)
	var isKept func(pointer ssa.Instruction) bool
	isKept = func(pointer ssa.Instruction) bool {
		switch pointer.(type) {
		case *ssa.FieldAddr, *ssa.IndexAddr:
			return slices.ContainsFunc(*pointer.(ssa.Value).Referrers(), func(use ssa.Instruction) bool {
				isBetween := func(store *ssa.Store) bool { return gossa.Dominates(pointer, store) && gossa.Dominates(store, use) }
				return use.Block() != pointer.Block() || slices.ContainsFunc(stores, isBetween) || isKept(use)
			})
		}
		return false
	}
	return !slices.ContainsFunc(*v.Referrers(), isKept)
}
