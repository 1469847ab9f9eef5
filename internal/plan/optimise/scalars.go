package optimise

// This file chooses the scalars of a persistent loop: the single elements that each block
// keeps a copy of. A block loads its copies when the kernel starts. If any stage may write
// one, the first block stores it when the kernel returns, whether it has changed or not.
// Other work therefore neither sees nor affects a scalar in between.
//
// Any other element stays in memory, which is always right, and costs barriers.

import (
	"slices"

	"github.com/braid-gpu/braid/internal/compile/analysis"
	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/plan"
)

// scalars returns the elements that the blocks of a loop can keep copies of.
func (o *optimiser) scalars(phases [][]plan.Stage, cond *plan.View) []*plan.View {
	candidates := []*plan.View{cond}
	var inMemory []*plan.View
	for at, s := range slices.Concat(phases...) {
		compares := comparesAddresses(s.Launch)
		for i, a := range s.Args {
			switch {
			case a.View == nil, s.Code.Accesses[i] == 0 && !compares:
			case plan.Rotates(phases, at%len(phases[0]), i), !o.servedByCopy(s.Launch, i, compares):
				inMemory = append(inMemory, a.View)
			default:
				candidates = append(candidates, a.View)
			}
		}
	}
	var found []*plan.View
	for _, v := range candidates {
		straddles := func(w *plan.View) bool { return v.Overlaps(w) && !v.SameElement(w) }
		if slices.ContainsFunc(found, v.SameElement) || slices.ContainsFunc(inMemory, v.Overlaps) || slices.ContainsFunc(candidates, straddles) {
			continue
		}
		if v.SameElement(cond) || canStoreBack(phases[0], v) { // each pass reads the condition
			found = append(found, v)
		}
	}
	return withoutUnrepeatable(phases, found)
}

// servedByCopy reports whether a launch could be given a block's copy of an argument.
func (o *optimiser) servedByCopy(l *plan.Launch, param int, comparesAddresses bool) bool {
	p := &l.Code.IR.Params[param]
	switch {
	case l.Args[param].View.Elem > o.Persistence.MaxScalarBytes:
		return false
	case p.Role == ir.Reduction:
		return true
	case p.Rank > 0, comparesAddresses, analysis.AccessesAtomically(l.Code.IR, param):
		return false
	}
	// Every block can repeat a launch that runs once, but each has only some of the indices of another.
	return l.Range.Rank == 0 || l.Code.Accesses[param] == ir.Reads
}

// canStoreBack reports whether storing a copy of an element cannot undo a write by other work.
// Either no stage writes it, so that it is not stored, or each pass is sure to use all of
// it, so that other work may not write it. A flag that is set only on some condition fails both.
func canStoreBack(stages []plan.Stage, v *plan.View) bool {
	written := false
	for _, s := range stages {
		for i, a := range s.Args {
			if a.View == nil || !a.View.SameElement(v) {
				continue
			}
			if surelyUses(s.Launch, i) {
				return true
			}
			written = written || s.Code.Accesses[i]&ir.Writes != 0
		}
	}
	return !written
}

// surelyUses reports whether a launch always reads or writes all of an argument's element.
// The argument must have only one, or only one for each index.
func surelyUses(l *plan.Launch, param int) bool {
	if l.Code.IR.Params[param].Role == ir.Reduction || l.Code.Patterns()[param]&analysis.Total != 0 {
		return true
	}
	return slices.ContainsFunc(analysis.Footprint(l.Code.IR, l.Facts(nil)), func(t analysis.Touch) bool { return t.Param == param && t.Certain })
}

// withoutUnrepeatable drops the scalars that are written by a launch that must run only once,
// as every block would have to repeat it to keep its copies up to date. Each scalar
// that goes back to memory can make more launches unrepeatable.
func withoutUnrepeatable(phases [][]plan.Stage, scalars []*plan.View) []*plan.View {
	for before := -1; len(scalars) != before; {
		before = len(scalars)
		for _, s := range slices.Concat(phases...) {
			if s.Range.Rank > 0 || repeatable(s.Launch, scalars) {
				continue
			}
			plan.OwnUses(s.Launch, func(u plan.Use) {
				if u.Access&ir.Writes != 0 {
					scalars = slices.DeleteFunc(scalars, u.View.SameElement)
				}
			})
		}
	}
	return scalars
}

// repeatable reports whether all blocks get the same result from a launch that runs once.
// They do not if it has atomics, or reads memory that the first block's run of it writes.
func repeatable(l *plan.Launch, scalars []*plan.View) bool {
	var read, written []*plan.View
	plan.OwnUses(l, func(u plan.Use) {
		if slices.ContainsFunc(scalars, u.View.SameElement) {
			return
		}
		if u.Access&ir.Reads != 0 {
			read = append(read, u.View)
		}
		if u.Access&ir.Writes != 0 {
			written = append(written, u.View)
		}
	})
	updates := slices.ContainsFunc(written, func(v *plan.View) bool { return slices.ContainsFunc(read, v.Overlaps) })
	return !updates && l.Code.IR.Count(ir.Atomic) == 0
}
