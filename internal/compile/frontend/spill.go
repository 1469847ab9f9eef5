package frontend

// This file gives memory to a small value that is indexed at run time.
//
// Such a value has been taken apart, so it is spilled: stored in a local variable. Often a loop
// is unrolled later, and the variable ends up in registers. Where it would not, as in
//
//	row := rows[i]
//	out[i] = row[k]
//
// the next lowering takes an alias at the load, as for a large value, and indexes that.
// If the copy proves to be observed, the lowering after that spills it again.

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/braid-gpu/braid/internal/compile/analysis"
	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/compile/passes"
)

// spill returns v, of type t, with a copy in memory, which can be indexed at run time.
// If there is none yet, it makes one in the variable that belongs to owner.
func (f *frame) spill(owner ssa.Value, name string, t types.Type, v value) value {
	if v.inMemory == nil {
		v.inMemory = f.variable(owner, name, t)
		f.store(v.inMemory, t, v)
		if v.origin != nil {
			f.spills[f.variables[owner]] = v.origin
		}
	}
	return v
}

// define sets what an SSA value stands for. An array that will be indexed is spilled
// at once, rather than in each pass of the loop that indexes it.
func (f *frame) define(v ssa.Value, x value) {
	if x.parts != nil && isIndexed(v) {
		x = f.spill(v, "array", v.Type(), x)
	}
	f.values[v] = x
}

func isIndexed(array ssa.Value) bool {
	return slices.ContainsFunc(*array.Referrers(), func(use ssa.Instruction) bool {
		index, ok := use.(*ssa.Index)
		return ok && index.X == array
	})
}

// A loadedFrom is the pointer that a small value has just been loaded from, and the value's type.
type loadedFrom struct {
	pointer *ref
	t       types.Type
}

// copiedSmall is [frame.copied] for a small value that has just been loaded.
func (f *frame) copiedSmall(site copySite, v value) value {
	from, choice := v.loadedFrom, f.choices.at(site)
	v = withOrigin(v, choice)
	if choice.isSpilled && !choice.isMade {
		v.inMemory = f.assignCopy(f.copyAt(site, "", from.t), from.pointer)
	}
	return v
}

// withOrigin returns v with an origin in itself and all its parts, in place of where they were loaded from.
func withOrigin(v value, origin *copyChoice) value {
	v.loadedFrom = nil
	v.origin = origin
	v.parts = slices.Clone(v.parts)
	for i, part := range v.parts {
		v.parts[i] = withOrigin(part, origin)
	}
	return v
}

// avoidSpills finds the spilled values that would stay in local memory even once the tidied kernel's
// loops are unrolled. It reports whether it has changed a choice. The places are those of the kernel's parameters.
func (l *lowering) avoidSpills(k *ir.Kernel, places []*place) (changed bool) {
	isAvoidable := func(p *place) bool { return l.spills[p] != nil && !l.spills[p].isSpilled }
	if !slices.ContainsFunc(places, isAvoidable) {
		return false
	}
	specialise := func(k *ir.Kernel) *ir.Kernel {
		k = passes.Loading().Run(k)
		return passes.Specialise(k, analysis.AssumePassing(k), false)
	}
	_, remaining := withPlaces(k, places, specialise)
	for _, p := range remaining {
		if isAvoidable(p) {
			l.spills[p].isSpilled = true
			changed = true
		}
	}
	return changed
}
