package core

import (
	"cmp"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/internal/errs"
	"github.com/braid-gpu/braid/internal/plan"
)

// Op is the inside of braid.Op. One that has an error keeps its valid parts,
// so that the events it would have recorded can pass the error on.
type Op struct {
	_          [0]func() // so that == does not become part of the API
	task       plan.Task
	err        error
	shown      plan.Task // the part of the task that the user asked for, if Braid has put others around it
	measure    measure
	usesTemps  bool // the task uses a temporary
	hasSignals bool // the task records or waits for an event
	hasChoices bool // the task holds a plan.Choice
}

// NewOp returns the op for a task that is built from the tasks of parts. It does not look inside those.
func NewOp(t plan.Task, parts ...Op) Op {
	if err := plan.CheckBools(t); err != nil {
		return Failed(plan.SiteOf(t, 0), err)
	}
	op := Op{task: t}
	_, op.hasSignals = t.(*plan.Signal)
	_, op.hasChoices = t.(*plan.Choice)
	op.usesTemps = plan.UsesAny(t, (*plan.Buffer).IsTemp)
	for _, part := range parts {
		op.err = cmp.Or(op.err, part.err)
		op.measure = op.measure.with(part.measure)
		op.usesTemps = op.usesTemps || part.usesTemps
		op.hasSignals = op.hasSignals || part.hasSignals
		op.hasChoices = op.hasChoices || part.hasChoices
	}
	op.measure = op.measure.around(t)
	return op.limited()
}

// OpOf returns the op for a task whose parts have no ops of their own, and no choices. It walks all of the task.
func OpOf(t plan.Task) Op {
	op := Op{task: t, measure: measureOf(t), hasSignals: plan.Contains[*plan.Signal](t)}
	plan.Uses(t, func(u plan.Use) {
		if u.View.Buffer.Storage == nil {
			op.usesTemps = true
		}
	})
	return op.limited()
}

// Failed returns an op that fails with err.
func Failed(site errs.Site, err error) Op { return Op{err: site.Wrap(err)} }

// Seq returns the op that runs ops as if in order.
func Seq(ops ...Op) Op {
	if len(ops) == 1 {
		return ops[0]
	}
	seq := make(plan.Seq, len(ops))
	for i, op := range ops {
		seq[i] = op.task
	}
	return NewOp(seq, ops...)
}

// Task returns the op's task, which must not run if there is an error.
func (op Op) Task() (plan.Task, error) { return op.task, op.err }

// Err returns the error that the op fails with instead of running.
func (op Op) Err() error { return op.err }

// UsesTemps reports whether the op uses a temporary.
func (op Op) UsesTemps() bool { return op.usesTemps }

// HasSignals reports whether the op records or waits for an event.
func (op Op) HasSignals() bool { return op.hasSignals }

// MayWrite reports whether running the op could change a view. A host function could change any, through another stream.
func (op Op) MayWrite(v *plan.View) (writes bool) {
	plan.Uses(op.task, func(u plan.Use) {
		writes = writes || u.Writes() && u.View.Overlaps(v)
	})
	return writes || plan.Contains[*plan.Host](op.task)
}

// Body returns the op's task as the body of a branch or loop.
func (op Op) Body() *plan.Graph { return plan.GraphOf(op.task) }

// Named returns the op with a name for its errors.
func (op Op) Named(name string) Op {
	if name == "" || op.measure.check() != nil {
		return op
	}
	op.err = errs.Within(name, op.err)
	op.measure = measure{}.with(op.measure).nested()
	switch {
	case op.task != nil && op.hasSignals:
		op.task = nameBetweenSignals(name, op.task)
	case op.task != nil:
		op.task = &plan.Named{Name: name, Task: op.task}
	}
	return op.limited()
}

// nameBetweenSignals names each part of a sequence but its records and waits, which
// stay where SplitAtSignals finds them.
func nameBetweenSignals(name string, t plan.Task) plan.Task {
	var seq plan.Seq
	plan.WalkSeq(t, name, func(part plan.Task, fullName string) {
		if _, isSignal := part.(*plan.Signal); !isSignal {
			part = &plan.Named{Name: fullName, Task: part}
		}
		seq = append(seq, part)
	})
	return seq
}

// Skipped returns an op that does nothing, but still counts as writing the temporaries that op writes.
func (op Op) Skipped() Op {
	if !op.usesTemps {
		return Op{}
	}
	var touches []Op
	seen := map[*plan.Buffer]bool{}
	plan.Uses(op.task, func(u plan.Use) {
		b := u.View.Buffer
		writesTemp := b.Storage == nil && u.Access&ir.Writes != 0
		if writesTemp && !seen[b] {
			seen[b] = true
			touches = append(touches, NewOp(plan.Touch(b)))
		}
	})
	if touches == nil {
		return Op{}
	}
	return Seq(touches...)
}

// SplitAtSignals returns parts of op that, run in order, do the same, and in which
// each record or wait of a sequence stands alone:
//
//	Seq(a, b, Seq(Record(e), c))  becomes  Seq(a, b), Record(e), c
func (op Op) SplitAtSignals() []Op {
	_, isSeq := op.task.(plan.Seq)
	if !isSeq || !op.hasSignals || op.err != nil {
		return []Op{op}
	}
	var s splitter
	s.add(op.task)
	s.endRun()
	return s.parts
}

// A splitter is the state of SplitAtSignals.
type splitter struct {
	parts []Op
	run   []Op // the ops without signals since the last part
}

func (s *splitter) add(t plan.Task) {
	if t == nil {
		return
	}
	if seq, isSeq := t.(plan.Seq); isSeq {
		for _, part := range seq {
			s.add(part)
		}
		return
	}
	op := OpOf(t)
	if op.hasSignals {
		s.endRun()
		s.parts = append(s.parts, op)
	} else {
		s.run = append(s.run, op)
	}
}

func (s *splitter) endRun() {
	if len(s.run) > 0 {
		s.parts = append(s.parts, Seq(s.run...))
		s.run = nil
	}
}
