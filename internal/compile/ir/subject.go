package ir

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

import "slices"

// A Subject is a dimension of an array parameter, by the name that it has in the user's function.
type Subject struct {
	Argument  string // empty if it is not known, or is a local or shared array
	Dimension int
}

// FindSubjects sets the Subject of each check of an index or a slice bound.
// Passes keep them, so it is for a kernel that has not been specialised or fused.
func (k *Kernel) FindSubjects() {
	t := tracer{kernel: k, slicings: map[*Value][]*Value{}, merged: map[*Value][]*Value{}, byLine: map[Pos][]*Value{}}
	for v := range k.Instrs() {
		t.note(v)
	}
	traced := map[*Value][]Subject{}
	for v := range k.Instrs() {
		if v.Op != CheckIndex && v.Op != CheckSlice {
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
	kernel   *Kernel
	slicings map[*Value][]*Value // for a value that, give or take a constant, ends a slice: the limits that it was checked against
	merged   map[*Value][]*Value // the values passed to each block parameter
	byLine   map[Pos][]*Value    // the index checks and the accesses to arrays
}

func (t *tracer) note(v *Value) {
	switch {
	case v.Op == Jump:
		for i, phi := range v.Targets[0].Params {
			t.merged[phi] = append(t.merged[phi], v.Args[i])
		}
	case v.Op == CheckSlice && v.Text != "low" && v.Text != "low3" && v.Text != "array":
		end := withoutOffset(v.Args[0])
		t.slicings[end] = append(t.slicings[end], v.Args[1])
	case v.Op == CheckIndex, t.accessesArray(v):
		t.byLine[v.Pos] = append(t.byLine[v.Pos], v)
	}
}

func (t *tracer) accessesArray(v *Value) bool {
	return (v.Op == Load || v.Op == Store || v.Op == Atomic) && t.kernel.Params[v.Param].Role == Array
}

// withoutOffset returns what is left of a bound without its conversion to int and its constant term.
func withoutOffset(v *Value) *Value {
	v, _ = v.SplitOffset()
	if v.Op == Convert && v.Args[0].Type == U64 {
		v, _ = v.Args[0].SplitOffset()
	}
	return v
}

// subjectsOf returns all that a value could be the length or the capacity of, or of a part of.
// The empty subject stands for anything else.
func (t *tracer) subjectsOf(limit *Value) (subjects []Subject) {
	add := func(s Subject) {
		if !slices.Contains(subjects, s) {
			subjects = append(subjects, s)
		}
	}
	seen := map[*Value]bool{}
	var trace func(v *Value)
	traceAll := func(values []*Value) {
		for _, v := range values {
			trace(v)
		}
	}
	trace = func(v *Value) {
		v = withoutOffset(v)
		if seen[v] {
			return
		}
		seen[v] = true
		traceAll(t.slicings[v])
		switch {
		case v.Op == Extent:
			add(Subject{t.kernel.Params[v.Param].Name, int(v.Imm)})
		case v.Op == Const: // which every array of that length shares
			add(Subject{})
		case v.Op == Sub:
			trace(v.Args[0])
		case v.Op == Select:
			traceAll(v.Args[1:])
		case v.Op == Phi:
			traceAll(t.merged[v])
		case len(t.slicings[v]) == 0:
			add(Subject{})
		}
	}
	trace(limit)
	return subjects
}

// accessedAfter returns those of some subjects that the line of a check accesses at the checked index.
// It returns none if the line checks that index again, since the accesses could then belong to either.
func (t *tracer) accessedAfter(check *Value, subjects []Subject) (accessed []Subject) {
	index, limit := check.Args[0], check.Args[1]
	if check.Op != CheckIndex || t.isChosen(limit) {
		return nil
	}
	for _, v := range t.byLine[check.Pos] {
		if v.Op == CheckIndex {
			if v != check && v.Args[0] == index {
				return nil
			}
			continue
		}
		p := t.kernel.Params[v.Param]
		for dim, operand := range v.Args[:p.Rank] {
			if s := (Subject{p.Name, dim}); operand == index && slices.Contains(subjects, s) {
				accessed = append(accessed, s)
			}
		}
	}
	return accessed
}

// isChosen reports whether a limit belongs to a slice that is picked at run time.
func (t *tracer) isChosen(limit *Value) bool {
	limit = withoutOffset(limit)
	return limit.Op == Phi || limit.Op == Select || limit.Op == Sub && t.isChosen(limit.Args[0])
}
