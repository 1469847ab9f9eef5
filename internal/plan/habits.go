package plan

// This file learns from a kernel's IR how it treats its arrays, once for each kernel.

import (
	"runtime"
	"slices"
	"sync"

	"github.com/braid-gpu/braid/internal/compile/analysis"
	"github.com/braid-gpu/braid/internal/compile/ir"
)

// habits is what holds for every launch of a kernel.
type habits struct {
	ownFields []analysis.FieldTouch
	updates   []update // by parameter, for those that are both read and written
	atomic    []bool   // likewise: whether it uses atomics on them
}

// An update says what a kernel is about that both reads and writes an array.
type update uint8

const (
	// It writes first, and reads that back: the array is its scratch space.
	scratches update = iota
	// It reads first, and what it reads reaches its other results, as in i := AtomicAdd(next, 1).
	advances
	// It reads first, and what it reads only goes back into the array, as in x[i] += 1.
	accumulates
)

var knownHabits sync.Map // from CodeID to *habits, for as long as the code is reachable

func habitsOf(c *Code) *habits {
	if known, ok := knownHabits.Load(c.ID); ok {
		return known.(*habits)
	}
	h := &habits{ownFields: analysis.OwnFields(c.IR), updates: make([]update, len(c.Accesses)), atomic: make([]bool, len(c.Accesses))}
	for param, p := range c.IR.Params {
		if p.Role == ir.Array && c.Accesses[param] == ir.Reads|ir.Writes {
			h.updates[param] = updateOf(c, param)
			h.atomic[param] = analysis.AccessesAtomically(c.IR, param)
		}
	}
	knownHabits.Store(c.ID, h)
	runtime.AddCleanup(c, func(id CodeID) { knownHabits.Delete(id) }, c.ID)
	return h
}

func updateOf(c *Code, param int) update {
	switch {
	case storesFirst(c.IR, param):
		return scratches
	case hasOtherResults(c, param) && valuesEscape(c.IR, param):
		return advances
	}
	return accumulates
}

func storesFirst(k *ir.Kernel, param int) bool {
	for v := range k.Instrs() {
		if v.Param == param && (v.Op == ir.Store || loads(v)) {
			return v.Op == ir.Store
		}
	}
	return false
}

func loads(v *ir.Value) bool { return v.Op == ir.Load || v.Op == ir.Atomic }

// hasOtherResults reports whether the kernel prints, or writes an array besides one parameter.
func hasOtherResults(c *Code, param int) bool {
	for other := range c.IR.Passed() {
		if other != param && c.Accesses[other]&ir.Writes != 0 {
			return true
		}
	}
	return c.Prints
}

// valuesEscape reports whether what the kernel reads from a parameter could affect anything but that parameter.
func valuesEscape(k *ir.Kernel, param int) bool {
	derived := make([]bool, k.Values)
	isDerived := func(v *ir.Value) bool { return derived[v.ID] }
	for v := range k.Instrs() {
		switch {
		case v.Param == param && (v.Op == ir.Store || loads(v)):
			derived[v.ID] = true
		case !slices.ContainsFunc(v.Args, isDerived):
		case v.Type == ir.Void || v.Op == ir.Atomic: // it has an effect, or steers the kernel
			return true
		default:
			derived[v.ID] = true
		}
	}
	return false
}
