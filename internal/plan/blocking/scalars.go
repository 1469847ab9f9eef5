package blocking

// This file deals with the loop's scalars: what it writes at fixed places, such as a count of steps or a residual.
//
// A reduction is complete only after a pass, so the steps on scalars are then replayed for each of its sweeps.
// A scalar that depends on a reduction is late, and no cell may read it. Any other, such as the time, can be
// computed as the sweeps go, and each thread does that for itself.

import (
	"errors"
	"fmt"
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/plan"
)

// A scalar is a number or bool in a buffer that the loop writes, and that is no field.
type scalar struct {
	view   *plan.View
	number int // its position among the loop's
	typ    ir.Type

	isWritten    bool
	isSurelyUsed bool // by every sweep, so that other work may not write it
	isLate       bool
}

// scalarAt returns the scalar of some type at an offset in a buffer, and adds it if it is new.
func (l *Loop) scalarAt(b *plan.Buffer, offset int, t ir.Type) (*scalar, error) {
	if l.fieldOf(b) != nil {
		return nil, fmt.Errorf("%s is a grid, and also holds a condition or the target of a reduction; keep that in an array of its own", l.Name(b))
	}
	view := &plan.View{Buffer: b, Offset: offset, Elem: t.Size()}
	for _, s := range l.scalars {
		if s.view.SameElement(view) {
			s.typ = commonType(s.typ, t)
			return s, nil
		}
		if s.view.Overlaps(view) {
			return nil, fmt.Errorf("%s is used as types of different sizes", l.Name(b))
		}
	}
	if len(l.scalars) == l.limits.MaxScalars {
		return nil, fmt.Errorf("it has more than %d scalars", l.limits.MaxScalars)
	}
	s := &scalar{view: view, number: len(l.scalars), typ: t}
	l.scalars = append(l.scalars, s)
	return s, nil
}

// addScalarUse notes a step's access to a buffer that the loop writes, and that is no field.
func (l *Loop) addScalarUse(s *step, a access) error {
	name := l.Name(a.view.Buffer)
	if a.Instr.Op == ir.Store && s.launch.Range.Rank > 0 {
		return fmt.Errorf("%v has indices, yet sets one fixed element of %s%s; use a reduction, such as a kernel.Any, or a kernel that has no index",
			s, name, where(a.Instr))
	}
	offset, isFixed := a.fixedOffset()
	if !isFixed {
		return l.strays(s.task, a)
	}
	used, err := l.scalarAt(a.view.Buffer, offset, a.Instr.Accessed())
	if err != nil {
		return err
	}
	if other := s.scalarOf[a.Instr]; other != nil && other != used {
		return l.strays(s.task, a)
	}
	s.scalarOf[a.Instr] = used
	used.isWritten = used.isWritten || a.Instr.Op == ir.Store
	used.isSurelyUsed = used.isSurelyUsed || a.Sure
	return nil
}

// findTargets notes the scalars into which a step reduces.
func (l *Loop) findTargets(s *step) error {
	s.targets = map[int][]*scalar{}
	for param, p := range s.launch.Code.IR.Params {
		if p.Role != ir.Reduction {
			continue
		}
		view := s.launch.Args[param].View
		for _, part := range p.Parts() {
			target, err := l.scalarAt(view.Buffer, view.Offset+part.Offset, part.Type)
			if err != nil {
				return err
			}
			target.isWritten = true
			target.isSurelyUsed = true
			target.isLate = true
			s.targets[param] = append(s.targets[param], target)
		}
	}
	return nil
}

// checkScalars finds the loop's condition, and returns an error unless the steps on scalars can be replayed.
func (l *Loop) checkScalars() (err error) {
	if cond := l.original.Cond; cond != nil {
		l.cond, err = l.scalarAt(cond.Buffer, cond.Offset, ir.Bool)
		if err != nil {
			return err
		}
		if !l.cond.isWritten {
			return errors.New("nothing in it writes its condition")
		}
		l.cond.isSurelyUsed = true
	}
	for _, s := range l.scalars {
		// It is stored when the loop ends, changed or not, which could undo a write by other work.
		if s.isWritten && !s.isSurelyUsed && !l.IsPrivate(s.view.Buffer) {
			return fmt.Errorf("it may or may not write %s, so other work could be using that; write it in every pass", l.Name(s.view.Buffer))
		}
	}

	for hasSpread := true; hasSpread; {
		hasSpread = slices.ContainsFunc(l.steps, (*step).spreadLateness)
	}
	for _, s := range l.steps {
		for v := range s.launch.Code.IR.Instrs() {
			if used := s.scalarOf[v]; !s.onScalars && v.Op == ir.Load && used != nil && used.isLate {
				return fmt.Errorf("%v reads %s, which depends on a reduction, and that is complete only after several sweeps", s, l.Name(used.view.Buffer))
			}
		}
	}
	return nil
}

// spreadLateness marks the scalars to which a step stores something that depends on a late one. It reports whether any was new.
func (s *step) spreadLateness() (changed bool) {
	if !s.onScalars {
		return false
	}
	k := s.launch.Code.IR
	isLate := make([]bool, k.Values)
	pathIsLate := false // some branch so far has tested a late value
	incoming := k.Incoming()
	for _, b := range k.Blocks {
		for v := range b.Values() {
			used := s.scalarOf[v]
			usesLate := slices.ContainsFunc(slices.Concat(v.Args, incoming[v]), func(arg *ir.Value) bool { return isLate[arg.ID] })
			switch {
			case v.Op == ir.Branch:
				pathIsLate = pathIsLate || usesLate
			case v.Op == ir.Phi:
				isLate[v.ID] = usesLate || pathIsLate
			case v.Op == ir.Store && used != nil:
				if !used.isLate && (usesLate || pathIsLate) {
					used.isLate = true
					changed = true
				}
			default:
				isLate[v.ID] = usesLate || used != nil && used.isLate
			}
		}
	}
	return changed
}
