package analysis

// This file finds which argument each bounds check is about, for the message of its fault.
//
// A check holds only an index and a limit, so the limit is traced back to an extent:
//
//	x[i]          the limit is x's extent
//	x[a:b][i]     the limit is b-a, and b was checked against x's extent
//	y[:len(x)][i] the limit is x's extent, but it was also checked against y's
//
// Where several arguments remain, as in the last, the accesses at that line decide.
// A subject is left empty rather than guessed.

import (
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
)

// FindSubjects sets the Subject of each check of an index or a slice bound, so nothing may share k yet.
// Passes keep subjects, so it is for a kernel that has not been specialised or fused.
func FindSubjects(k *ir.Kernel) {
	f := newSubjectFinder(k)
	candidatesOf := map[*ir.Value][]ir.Subject{} // by limit, which many checks have in common
	for v := range k.Instrs() {
		if v.Op != ir.CheckIndex && v.Op != ir.CheckSlice {
			continue
		}
		limit := v.Args[1]
		if candidatesOf[limit] == nil {
			candidatesOf[limit] = f.candidates(limit)
		}
		candidates := candidatesOf[limit]
		if len(candidates) > 1 {
			candidates = f.accessedAtLine(v, candidates)
		}
		if len(candidates) > 0 {
			v.Subject = candidates[0]
		}
	}
}

// A subjectFinder has a kernel's instructions sorted for tracing limits.
type subjectFinder struct {
	kernel    *ir.Kernel
	incoming  map[*ir.Value][]*ir.Value // the values that are passed to each block parameter
	endLimits map[*ir.Value][]*ir.Value // for the base of a bound that ends a slice, the limits that it was checked against
	byLine    map[ir.Pos][]*ir.Value    // the index checks and the accesses to arrays at each line
}

func newSubjectFinder(k *ir.Kernel) *subjectFinder {
	f := &subjectFinder{
		kernel:    k,
		incoming:  k.Incoming(),
		endLimits: map[*ir.Value][]*ir.Value{},
		byLine:    map[ir.Pos][]*ir.Value{},
	}
	for v := range k.Instrs() {
		switch {
		case v.ChecksEndOfSlice():
			end := baseOf(v.Args[0])
			f.endLimits[end] = append(f.endLimits[end], v.Args[1])
		case v.Op == ir.CheckIndex, accessesArray(k, v):
			f.byLine[v.Pos] = append(f.byLine[v.Pos], v)
		}
	}
	return f
}

// baseOf returns what is left of a bound without its conversion to int and its constant term.
func baseOf(bound *ir.Value) *ir.Value {
	base, _ := bound.SplitOffset()
	if base.Op == ir.Convert && base.Args[0].Type == ir.U64 {
		base, _ = base.Args[0].SplitOffset()
	}
	return base
}

// candidates returns all that a limit could be the length or the capacity of, or of a part of.
// The empty subject stands for anything that is not an argument.
func (f *subjectFinder) candidates(limit *ir.Value) (subjects []ir.Subject) {
	add := func(s ir.Subject) {
		if !slices.Contains(subjects, s) {
			subjects = append(subjects, s)
		}
	}
	seen := map[*ir.Value]bool{}
	pending := []*ir.Value{limit}
	for len(pending) > 0 {
		v := baseOf(pending[0])
		pending = pending[1:]
		if seen[v] {
			continue
		}
		seen[v] = true
		pending = append(pending, f.endLimits[v]...)

		switch v.Op {
		case ir.Extent:
			add(ir.Subject{Argument: f.kernel.Params[v.Param].Name, Dimension: int(v.Imm)})
		case ir.Const: // every array of that length has the same one
			add(ir.Subject{})
		case ir.Sub: // the length of a slice is its end minus its start
			pending = append(pending, v.Args[0])
		case ir.Select:
			pending = append(pending, v.Args[1:]...)
		case ir.Phi:
			pending = append(pending, f.incoming[v]...)
		default:
			if len(f.endLimits[v]) == 0 {
				add(ir.Subject{})
			}
		}
	}
	return subjects
}

// accessedAtLine returns those of some candidates that the line of a check accesses at the checked index.
// It returns none if the line checks that index again, since the accesses could then belong to either.
func (f *subjectFinder) accessedAtLine(check *ir.Value, candidates []ir.Subject) (accessed []ir.Subject) {
	index, limit := check.Args[0], check.Args[1]
	if check.Op != ir.CheckIndex || isChosenAtRunTime(limit) {
		return nil
	}
	for _, v := range f.byLine[check.Pos] {
		if v.Op == ir.CheckIndex {
			if v != check && v.Args[0] == index {
				return nil
			}
			continue
		}
		array := f.kernel.Params[v.Param]
		for dim, operand := range v.Args[:array.Rank] {
			subject := ir.Subject{Argument: array.Name, Dimension: dim}
			if operand == index && slices.Contains(candidates, subject) {
				accessed = append(accessed, subject)
			}
		}
	}
	return accessed
}

// isChosenAtRunTime reports whether a limit belongs to one of several slices, depending on the path taken.
func isChosenAtRunTime(limit *ir.Value) bool {
	base := baseOf(limit)
	if base.Op == ir.Sub {
		return isChosenAtRunTime(base.Args[0])
	}
	return base.Op == ir.Phi || base.Op == ir.Select
}
