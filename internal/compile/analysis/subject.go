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

// FindSubjects sets the Subject of each check of an index or a slice bound.
// Passes keep them, so it is for a kernel that has not been specialised or fused.
func FindSubjects(k *ir.Kernel) {
	t := tracer{kernel: k, slicings: map[*ir.Value][]*ir.Value{}, merged: map[*ir.Value][]*ir.Value{}, byLine: map[ir.Pos][]*ir.Value{}}
	for v := range k.Instrs() {
		t.note(v)
	}
	traced := map[*ir.Value][]ir.Subject{}
	for v := range k.Instrs() {
		if v.Op != ir.CheckIndex && v.Op != ir.CheckSlice {
			continue
		}
		limit := v.Args[1]
		if traced[limit] == nil {
			traced[limit] = t.subjectsOf(limit)
		}
		subjects := traced[limit]
		if len(subjects) > 1 {
			subjects = t.accessedAfter(v, subjects)
		}
		if len(subjects) > 0 {
			v.Subject = subjects[0]
		}
	}
}

type tracer struct {
	kernel   *ir.Kernel
	slicings map[*ir.Value][]*ir.Value // for a value that, give or take a constant, ends a slice: the limits that it was checked against
	merged   map[*ir.Value][]*ir.Value // the values passed to each block parameter
	byLine   map[ir.Pos][]*ir.Value    // the index checks and the accesses to arrays
}

func (t *tracer) note(v *ir.Value) {
	switch {
	case v.Op == ir.Jump:
		for i, phi := range v.Targets[0].Params {
			t.merged[phi] = append(t.merged[phi], v.Args[i])
		}
	case v.Op == ir.CheckSlice && v.Text != "low" && v.Text != "low3" && v.Text != "array":
		end := withoutOffset(v.Args[0])
		t.slicings[end] = append(t.slicings[end], v.Args[1])
	case v.Op == ir.CheckIndex, t.accessesArray(v):
		t.byLine[v.Pos] = append(t.byLine[v.Pos], v)
	}
}

func (t *tracer) accessesArray(v *ir.Value) bool {
	return (v.Op == ir.Load || v.Op == ir.Store || v.Op == ir.Atomic) && t.kernel.Params[v.Param].Role == ir.Array
}

// withoutOffset returns what is left of a bound without its conversion to int and its constant term.
func withoutOffset(v *ir.Value) *ir.Value {
	v, _ = v.SplitOffset()
	if v.Op == ir.Convert && v.Args[0].Type == ir.U64 {
		v, _ = v.Args[0].SplitOffset()
	}
	return v
}

// subjectsOf returns all that a value could be the length or the capacity of, or of a part of.
// The empty subject stands for anything else.
func (t *tracer) subjectsOf(limit *ir.Value) (subjects []ir.Subject) {
	add := func(s ir.Subject) {
		if !slices.Contains(subjects, s) {
			subjects = append(subjects, s)
		}
	}
	seen := map[*ir.Value]bool{}
	var trace func(v *ir.Value)
	traceAll := func(values []*ir.Value) {
		for _, v := range values {
			trace(v)
		}
	}
	trace = func(v *ir.Value) {
		v = withoutOffset(v)
		if seen[v] {
			return
		}
		seen[v] = true
		traceAll(t.slicings[v])
		switch {
		case v.Op == ir.Extent:
			add(ir.Subject{Argument: t.kernel.Params[v.Param].Name, Dimension: int(v.Imm)})
		case v.Op == ir.Const: // which every array of that length shares
			add(ir.Subject{})
		case v.Op == ir.Sub:
			trace(v.Args[0])
		case v.Op == ir.Select:
			traceAll(v.Args[1:])
		case v.Op == ir.Phi:
			traceAll(t.merged[v])
		case len(t.slicings[v]) == 0:
			add(ir.Subject{})
		}
	}
	trace(limit)
	return subjects
}

// accessedAfter returns those of some subjects that the line of a check accesses at the checked index.
// It returns none if the line checks that index again, since the accesses could then belong to either.
func (t *tracer) accessedAfter(check *ir.Value, subjects []ir.Subject) (accessed []ir.Subject) {
	index, limit := check.Args[0], check.Args[1]
	if check.Op != ir.CheckIndex || t.isChosen(limit) {
		return nil
	}
	for _, v := range t.byLine[check.Pos] {
		if v.Op == ir.CheckIndex {
			if v != check && v.Args[0] == index {
				return nil
			}
			continue
		}
		p := t.kernel.Params[v.Param]
		for dim, operand := range v.Args[:p.Rank] {
			if s := (ir.Subject{Argument: p.Name, Dimension: dim}); operand == index && slices.Contains(subjects, s) {
				accessed = append(accessed, s)
			}
		}
	}
	return accessed
}

// isChosen reports whether a limit belongs to a slice that is picked at run time.
func (t *tracer) isChosen(limit *ir.Value) bool {
	limit = withoutOffset(limit)
	return limit.Op == ir.Phi || limit.Op == ir.Select || limit.Op == ir.Sub && t.isChosen(limit.Args[0])
}
