package plan

// This file checks that a plan is well formed. Tests have the optimiser do so after each of its passes.

import (
	"errors"
	"fmt"
	"slices"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/errs"
)

// Verify is [Graph.Verify] for a whole plan, which must also list every temporary that it uses.
func (p *Plan) Verify() error {
	if err := p.Graph.Verify(); err != nil {
		return err
	}
	listed := make(map[*Buffer]bool, len(p.Temps))
	for _, b := range p.Temps {
		listed[b] = true
	}
	for _, b := range Temps(p.Graph) {
		if !listed[b] {
			return fmt.Errorf("%v is a temporary that the plan does not list", b)
		}
	}
	return nil
}

// Verify returns an error unless a lowered graph and its bodies are well formed: each edge comes from an
// earlier node, each task is of a kind that may stand where it does, and each view lies within its buffer.
func (g *Graph) Verify() error {
	for i, n := range g.Nodes {
		if err := verifyNode(n, i); err != nil {
			return fmt.Errorf("node %d, a %T at %v: %w", i, n.Task, n.Site, err)
		}
	}
	return nil
}

// VerifyOrder returns an error unless edges order every two tasks of a lowered graph that may use one element, if either writes it.
func (g *Graph) VerifyOrder() (err error) {
	scope{accesses: accessesAsWritten, bodies: Bodies}.search(g, func(missing *errs.MissingEdge) bool {
		err = missing
		return false
	})
	return err
}

// accessesAsWritten visits the accesses that a task's edges were made for. The footprint of
// a kernel that the optimiser has made may be coarser than those of the kernels that it stands for.
func accessesAsWritten(t Task, visit accessVisitor) {
	l, isLaunch := t.(*Launch)
	switch {
	case isLaunch && l.Parts != nil:
		for _, part := range l.Parts {
			accessesAsWritten(part.Launch, visit)
		}
	case isLaunch && l.Code.parts != nil: // it recomputes others
		certainAccesses(l, visit)
	default:
		for _, s := range stagesOf(t) {
			accessesAsWritten(s.Launch, visit)
		}
		if b, isBanded := t.(*Banded); isBanded {
			for step := range b.tasks() {
				accessesAsWritten(step, visit)
			}
		}
		possibleAccesses(t, visit)
	}
}

func verifyNode(n Node, position int) error {
	for _, d := range n.Deps {
		if d < 0 || d >= position {
			return fmt.Errorf("it follows node %d, which is not an earlier one", d)
		}
	}
	switch t := n.Task.(type) {
	case Seq, *Named, *Graph:
		return fmt.Errorf("a %T has not been lowered", t)
	case *Persistent, *Blocked:
		return errors.New("it is not the whole body of a loop")
	case *Launch:
		return t.verify()
	case *Folded:
		return t.verify()
	case *Banded:
		return t.verify()
	case *Loop:
		if len(t.Body.Nodes) == 1 {
			if p, isPersistent := t.Body.Nodes[0].Task.(*Persistent); isPersistent {
				return errors.Join(verifyViews(t), p.verify())
			}
			if b, isBlocked := t.Body.Nodes[0].Task.(*Blocked); isBlocked {
				return errors.Join(verifyViews(t), verifyViews(b), b.verify())
			}
		}
	}
	for _, body := range Bodies(n.Task) {
		if Contains[*Signal](body) {
			return errors.New("a body holds an event")
		}
		if err := body.Verify(); err != nil {
			return err
		}
	}
	return verifyViews(n.Task)
}

// verifyViews checks the views that a task itself accesses.
func verifyViews(t Task) (err error) {
	OwnUses(t, func(u Use) {
		v := u.View
		if u.Access != 0 && v.Span() > 0 && (v.Offset < 0 || v.Offset+v.Span() > v.Buffer.Bytes) {
			err = fmt.Errorf("%v has %d bytes, but is used from %d to %d", u, v.Buffer.Bytes, v.Offset, v.Offset+v.Span())
		}
	})
	return err
}

func (l *Launch) verify() error {
	params := l.Code.IR.Passed()
	if len(l.Args) != len(params) {
		return fmt.Errorf("it has %d arguments for %d parameters", len(l.Args), len(params))
	}
	for i, p := range params {
		if isValue := p.Role == ir.Scalar; isValue != (l.Args[i].View == nil) {
			return fmt.Errorf("argument %d is of the wrong kind", i)
		}
	}
	for _, part := range l.Parts {
		if !l.coversPart(part) {
			return fmt.Errorf("it is over %s, and a part of it over %s", l.Prefix.Spell(l.Range), part.Prefix.Spell(part.Range))
		}
	}
	return verifyViews(l)
}

func verifyStages(stages []Stage) error {
	for i, s := range stages {
		if s.Code.IR.Threaded || s.Code.Prints || s.Range.Size() == 0 {
			return fmt.Errorf("%s cannot be a stage", Title(s.Launch))
		}
		if err := s.verify(); err != nil {
			return fmt.Errorf("stage %d: %w", i, err)
		}
	}
	return nil
}

func (f *Folded) verify() error {
	isHeadAndTail := len(f.Stages) == 2 && f.Stages[0].Range.Rank > 0 && f.Stages[1].Range.Rank == 0
	if len(f.Stages) != 1 && !isHeadAndTail {
		return errors.New("it is neither one launch, nor one that has indices and one that runs once")
	}
	return verifyStages(f.Stages)
}

func (p *Persistent) verify() error {
	if len(p.Phases) == 0 || len(p.Steps) != len(p.Phases[0]) {
		return errors.New("it does not have a step for each stage")
	}
	if p.Nest != nil {
		if err := p.verifyNest(); err != nil {
			return err
		}
	} else if !p.EndBarrier && !slices.ContainsFunc(p.Steps, func(s Step) bool { return s.AfterBarrier }) {
		return errors.New("a pass has no barrier")
	}
	for _, scalar := range []int{p.Cond, p.Passes, p.Phase} {
		if scalar < 0 || scalar >= len(p.Scalars) {
			return errors.New("its condition, its count or its phase is no scalar")
		}
	}
	for _, stages := range p.Phases {
		if !DifferOnlyInBuffers(stages, p.Phases[0]) {
			return errors.New("its phases differ in more than their buffers")
		}
		if err := errors.Join(verifyStages(stages), p.verifyScalarWrites(stages)); err != nil {
			return err
		}
	}
	return nil
}

// verifyScalarWrites checks that the blocks' copies of each scalar stay alike, and that every reduction is into one.
func (p *Persistent) verifyScalarWrites(stages []Stage) (err error) {
	for i, s := range stages {
		OwnUses(s.Launch, func(u Use) {
			isScalar := p.Scalar(u.View) >= 0
			switch {
			case u.Reduces && !isScalar:
				err = fmt.Errorf("%v is a reduction, but no scalar", u)
			case isScalar && u.Writes() && !u.Reduces && !p.Steps[i].Replicated && !p.Adds(s.Launch, u.param):
				err = fmt.Errorf("%v is a scalar that not every block writes", u)
			}
		})
	}
	return err
}
