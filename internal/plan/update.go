package plan

// This file learns from a kernel's IR how it treats its arrays, once for each kernel.
//
// Above all it tells apart the reasons for which a kernel both reads and writes an array. For a Temp,
// that suggests whether the program counts on what the array held before, and on what it holds afterwards.

import (
	"runtime"
	"slices"
	"sync"

	"github.com/braid-gpu/braid/internal/compile/analysis"
	"github.com/braid-gpu/braid/internal/compile/ir"
)

// A readKind says what a task that reads an array does with the values.
type readKind uint8

const (
	// The task writes first, and reads that back: the array is its scratch space.
	readsOwnWrites readKind = iota
	// It reads first, and what it reads may reach its other results, as in y[i] = x[i] or i := AtomicAdd(next, 1).
	usesValues
	// It reads first, and what it reads only goes back into the array, as in x[i] += 1.
	accumulates
)

// accessFacts is what holds for every launch of a kernel.
type accessFacts struct {
	// ownFields is the fields of structs that it always accesses at its own indices.
	ownFields []analysis.FieldTouch

	// These go by parameter, and are set only for the arrays that it both reads and writes.
	readKinds   []readKind
	usesAtomics []bool
}

// knownAccessFacts holds the *accessFacts for each CodeID, for as long as the code is reachable.
var knownAccessFacts sync.Map

func accessFactsOf(c *Code) *accessFacts {
	if known, ok := knownAccessFacts.Load(c.ID); ok {
		return known.(*accessFacts)
	}
	facts := &accessFacts{
		ownFields:   analysis.OwnFields(c.IR),
		readKinds:   make([]readKind, len(c.Accesses)),
		usesAtomics: make([]bool, len(c.Accesses)),
	}
	for param, p := range c.IR.Params {
		if p.Role == ir.Array && c.Accesses[param] == ir.Reads|ir.Writes {
			facts.readKinds[param] = readKindOfUpdate(c, param)
			facts.usesAtomics[param] = analysis.AccessesAtomically(c.IR, param)
		}
	}
	knownAccessFacts.Store(c.ID, facts)
	runtime.AddCleanup(c, func(id CodeID) { knownAccessFacts.Delete(id) }, c.ID)
	return facts
}

// readKindOf returns the kind of a use by a task. A use that does not both read and write counts as using its values.
func readKindOf(t Task, use Use) readKind {
	if use.Access != ir.Reads|ir.Writes {
		return usesValues
	}
	switch t := t.(type) {
	case *Launch:
		return accessFactsOf(t.Code).readKinds[use.param]
	case *Foreign:
		if writesElsewhere(t, use.View.Buffer) {
			return readsOwnWrites // as a library does with its workspace
		}
		return accumulates
	}
	return usesValues
}

// writesElsewhere reports whether a task itself writes another buffer than b.
func writesElsewhere(t Task, b *Buffer) (found bool) {
	OwnUses(t, func(use Use) { found = found || use.View.Buffer != b && use.Writes() })
	return found
}

// readKindOfUpdate returns the kind for a parameter that a kernel both reads and writes.
func readKindOfUpdate(c *Code, param int) readKind {
	switch {
	case storesFirst(c.IR, param):
		return readsOwnWrites
	case hasOtherResults(c, param) && valuesEscape(c.IR, param):
		return usesValues
	}
	return accumulates
}

// accessesParam reports whether an instruction reads or writes the memory of a parameter.
func accessesParam(v *ir.Value, param int) bool {
	return v.Param == param && (v.Op == ir.Load || v.Op == ir.Store || v.Op == ir.Atomic)
}

// storesFirst reports whether the first access to a parameter, in the order of the code, is a store.
func storesFirst(k *ir.Kernel, param int) bool {
	for v := range k.Instrs() {
		if accessesParam(v, param) {
			return v.Op == ir.Store
		}
	}
	return false
}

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
	derived := make([]bool, k.Values) // from what was read
	isDerived := func(v *ir.Value) bool { return derived[v.ID] }
	for v := range k.Instrs() {
		if accessesParam(v, param) {
			derived[v.ID] = true
			continue
		}
		if !slices.ContainsFunc(v.Args, isDerived) {
			continue
		}
		if actsOrSteers := v.Type == ir.Void || v.Op == ir.Atomic; actsOrSteers {
			return true
		}
		derived[v.ID] = true
	}
	return false
}
